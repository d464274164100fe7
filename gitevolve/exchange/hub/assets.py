"""Searching, fetching and publishing assets."""

import hmac
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import counted, one_line
from gitevolve.exchange.gep import Bundle
from gitevolve.exchange.hub.client import Hub
from gitevolve.exchange.hub.gates import find_bundle_faults, find_command_faults
from gitevolve.exchange.hub.transport import Request, make_envelope, read_list
from gitevolve.exchange.importers.genes import ASSET_ID, read_asset_id
from gitevolve.exchange.records import ForeignRecord, keep_distinct
from gitevolve.memory.events.fields import Json
from gitevolve.memory.redact import redact

SCOPES = {"purchased": "/a2a/assets/purchased", "published": "/a2a/assets/published-by-me"}
ALL_SCOPES = "all"
PAGE_SIZE = 200
MAX_PAGES = 50
MAX_REUSED = 50
MAX_SIGNALS = 32
SIGNAL_KEYS = ("signals", "signals_match", "trigger", "payload.signals_match", "payload.trigger")


class AssetSummary(NamedTuple):
    """The fields are the keys of `hub search --json`."""

    asset_id: str
    type: str
    status: str
    summary: str
    signals: list[str]


class Publication(NamedTuple):
    """The fields are the keys of `hub publish --json`."""

    decision: str
    reason: str
    # Of the gene, the capsule and the event.
    asset_ids: list[str]

    @property
    def is_accepted(self) -> bool:
        return self.decision == "accept"


def parse_asset_id(typed: str) -> str:
    """Return an asset id as the Hub spells it. It may be typed without `sha256:`."""
    digits = typed.strip().lower().removeprefix("sha256:")
    asset_id = f"sha256:{digits}"
    if not re.fullmatch(ASSET_ID, asset_id):
        raise EvolveError(f"{one_line(typed, 80)} is not an asset id", "give all of it: sha256: and 64 hex digits")
    return asset_id


def parse_asset_ids(typed: Sequence[str]) -> list[str]:
    return keep_distinct(parse_asset_id(name) for name in typed)


def search_assets(hub: Hub, words: str, signals: Sequence[str], limit: int) -> list[AssetSummary]:
    """Search by words if there are any, and otherwise by signals."""
    words = redact(words)
    signals = [redact(signal) for signal in signals]
    if hub.has_proxy:
        query: Json = {"query": words} if words else {"signals": signals}
        reply = hub.call_proxy(Request("POST", "/asset/search", {**query, "limit": limit}))
    elif words:
        reply = hub.call_direct(Request("GET", "/a2a/assets/semantic-search", {"q": words, "limit": limit}))
    else:
        reply = hub.call_direct(Request("GET", "/a2a/assets/search", {"signals": ",".join(signals), "limit": limit}))
    rows = read_list(reply, "assets", "results")
    return [_summarise_asset(row) for row in rows[:limit]]


def fetch_assets(hub: Hub, ids: Sequence[str]) -> list[ForeignRecord]:
    question = f"Fetch {counted(len(ids), 'asset')}? This may spend credits."
    payload = {"asset_ids": ids}
    if hub.has_proxy:
        reply = hub.call_proxy(Request("POST", "/asset/fetch", payload), question)
    else:
        envelope = make_envelope("fetch", hub.node_id, payload)
        reply = hub.call_direct(Request("POST", "/a2a/fetch", envelope), question)
    return read_list(reply, "results", "assets")


def list_owned_assets(hub: Hub, scope: str) -> list[ForeignRecord]:
    """Return the account's assets, each once. The Proxy has no route for this."""
    scopes = list(SCOPES) if scope == ALL_SCOPES else [scope]
    rows = {}
    for name in scopes:
        for row in _read_pages(hub, name):
            identity = row.plain("asset_id") or repr(row.data)
            rows[identity] = row
    return list(rows.values())


def fetch_body(hub: Hub, row: ForeignRecord) -> ForeignRecord:
    """Return a listed asset in full, asking for its body if the listing left that out."""
    asset_id = read_asset_id(row)
    if row.nested("payload") is not None or not asset_id:
        return row
    return hub.call_direct(Request("GET", f"/a2a/assets/{asset_id}", {"detailed": "true"}))


def publish_bundle(hub: Hub, bundle: Bundle) -> Publication:
    """Publish a bundle, never through the Proxy, which would rebuild it with other ids, scores and commands."""
    faults = find_bundle_faults(bundle)
    if faults:
        raise EvolveError(f"this gene cannot be published: {'; '.join(faults)}")
    payload = bundle.as_json()
    if hub.credentials.node_secret:
        payload["signature"] = _sign_bundle(bundle, hub.credentials.node_secret)
    envelope = make_envelope("publish", hub.node_id, payload)
    reply = hub.call_direct(Request("POST", "/a2a/publish", envelope), "Publish this to the Hub, for anyone to read?")
    return Publication(
        decision=reply.text("decision", width=40),
        reason=reply.text("reason", width=300),
        asset_ids=[asset.asset_id for asset in bundle],
    )


def report_reuse(
    hub: Hub, ids: Sequence[str], status: str, signals: Sequence[str], score: float | None
) -> ForeignRecord:
    if len(ids) > MAX_REUSED or len(signals) > MAX_SIGNALS:
        raise EvolveError(f"a report holds at most {MAX_REUSED} assets and {MAX_SIGNALS} signals")
    report: Json = {
        "used_asset_ids": ids,
        "status": status,
        "signals": [redact(signal) for signal in signals],
    }
    if score is not None:
        report["score"] = score
    if hub.has_proxy:
        return hub.call_proxy(Request("POST", "/asset/report-reuse", report))
    return hub.call_direct(Request("POST", "/a2a/memory/record", {"sender_id": hub.node_id, **report}))


def update_validation(hub: Hub, asset_id: str, commands: Sequence[str]) -> ForeignRecord:
    faults = find_command_faults(commands)
    if faults:
        raise EvolveError(faults[0])
    payload = {"asset_id": asset_id, "validation": [redact(command) for command in commands]}
    request = Request("POST", "/a2a/asset/validation-update", {"sender_id": hub.node_id, "payload": payload})
    return hub.call_direct(request, "Replace this gene's public validation?")


def _sign_bundle(bundle: Bundle, secret: str) -> str:
    asset_ids = sorted([bundle.gene.asset_id, bundle.capsule.asset_id])
    message = "|".join(asset_ids)
    return hmac.new(secret.encode(), message.encode(), "sha256").hexdigest()


def _read_pages(hub: Hub, scope: str) -> Iterator[ForeignRecord]:
    query: Json = {"node_id": hub.node_id, "limit": PAGE_SIZE}
    if scope == "published":
        query["status"] = "all"
    # The first page has no cursor.
    cursors_seen = {""}
    while len(cursors_seen) <= MAX_PAGES:
        reply = hub.call_direct(Request("GET", SCOPES[scope], query))
        yield from read_list(reply, "assets")
        if not reply.get("has_more"):
            return
        cursor = reply.plain("next_cursor")
        if cursor in cursors_seen:
            break
        cursors_seen.add(cursor)
        query["cursor"] = cursor
    hub.notify(f"The Hub's list does not end; only its first {counted(len(cursors_seen), 'page')} were read.")


def _summarise_asset(row: ForeignRecord) -> AssetSummary:
    return AssetSummary(
        asset_id=one_line(row.plain("asset_id"), 100),
        type=_find_text(row, "asset_type", "type"),
        status=_find_text(row, "status"),
        summary=_find_text(row, "summary", "title", "short_title"),
        signals=_find_signals(row),
    )


def _find_text(row: ForeignRecord, *keys: str) -> str:
    """Return the text of the first key that is set, in the row or in its payload."""
    for key in keys:
        text = row.text(key, width=300) or row.text(f"payload.{key}", width=300)
        if text:
            return text
    return ""


def _find_signals(row: ForeignRecord) -> list[str]:
    for key in SIGNAL_KEYS:
        signals = row.texts(key)
        if signals:
            return signals
    return []
