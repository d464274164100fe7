"""Searching, fetching and publishing assets."""

import hmac
import re
from collections.abc import Iterator, Sequence
from typing import Any

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import counted, one_line
from gitevolve.exchange.genes import ASSET_ID
from gitevolve.exchange.gep import Asset
from gitevolve.exchange.hub.client import Hub, Request, envelope, listed
from gitevolve.exchange.hub.gates import bundle_faults, command_faults
from gitevolve.exchange.records import Record
from gitevolve.memory.redact import redact

SCOPES = {"purchased": "/a2a/assets/purchased", "published": "/a2a/assets/published-by-me"}
PAGE_SIZE = 200
MAX_PAGES = 50
MAX_REUSED = 50
MAX_SIGNALS = 32


def asset_ids(typed: Sequence[str]) -> list[str]:
    ids = [f"sha256:{name.strip().lower().removeprefix('sha256:')}" for name in typed]
    for name, full in zip(typed, ids, strict=True):
        if not re.fullmatch(ASSET_ID, full):
            raise EvolveError(f"{one_line(name, 80)} is not an asset id", "give all of it: sha256: and 64 hex digits")
    return list(dict.fromkeys(ids))


def search(hub: Hub, words: str, signals: Sequence[str], limit: int) -> list[dict[str, Any]]:
    words, signals = redact(words), [redact(signal) for signal in signals]
    if hub.proxy_status:
        query = {"query": words} if words else {"signals": signals}
        reply = hub.via_proxy(Request("POST", "/asset/search", {**query, "limit": limit}))
    elif words:
        reply = hub.direct(Request("GET", "/a2a/assets/semantic-search", {"q": words, "limit": limit}))
    else:
        reply = hub.direct(Request("GET", "/a2a/assets/search", {"signals": ",".join(signals), "limit": limit}))
    return [_summary(found) for found in listed(reply, "assets", "results")[:limit]]


def fetch(hub: Hub, ids: Sequence[str]) -> list[Record]:
    question, payload = f"Fetch {counted(len(ids), 'asset')}? This may spend credits.", {"asset_ids": ids}
    if hub.proxy_status:
        reply = hub.via_proxy(Request("POST", "/asset/fetch", payload), question)
    else:
        reply = hub.direct(Request("POST", "/a2a/fetch", envelope("fetch", hub.node_id, payload)), question)
    return listed(reply, "results", "assets")


def owned(hub: Hub, scope: str) -> list[Record]:
    """The account's assets, each once. The Proxy has no route for this."""
    paths = [path for name, path in SCOPES.items() if scope in (name, "all")]
    return list({row.plain("asset_id") or repr(row): row for path in paths for row in _pages(hub, path)}.values())


def in_full(hub: Hub, row: Record) -> Record:
    """A listing may leave out an asset's body."""
    if isinstance(row.get("payload"), dict) or not re.fullmatch(ASSET_ID, row.plain("asset_id")):
        return row
    return hub.direct(Request("GET", f"/a2a/assets/{row.plain('asset_id')}", {"detailed": "true"}))


def publish(hub: Hub, assets: list[Asset]) -> dict[str, Any]:
    """Never through the Proxy, which would rebuild the bundle with other ids, scores and commands."""
    gene, capsule, _ = assets
    if faults := bundle_faults(gene, capsule):
        raise EvolveError(f"this gene cannot be published: {'; '.join(faults)}")
    payload: dict[str, Any] = {"assets": assets}
    if secret := hub.credentials.node_secret:
        signed = "|".join(sorted([gene["asset_id"], capsule["asset_id"]]))
        payload["signature"] = hmac.new(secret.encode(), signed.encode(), "sha256").hexdigest()
    request = Request("POST", "/a2a/publish", envelope("publish", hub.node_id, payload))
    reply = hub.direct(request, "Publish this to the Hub, for anyone to read?")
    ids = [asset["asset_id"] for asset in assets]
    return {"decision": reply.text("decision", 40), "reason": reply.text("reason", 300), "asset_ids": ids}


def report_reuse(hub: Hub, ids: Sequence[str], status: str, signals: Sequence[str], score: float | None) -> Record:
    if len(ids) > MAX_REUSED or len(signals) > MAX_SIGNALS:
        raise EvolveError(f"a report holds at most {MAX_REUSED} assets and {MAX_SIGNALS} signals")
    report: dict[str, Any] = {"used_asset_ids": ids, "status": status, "signals": [redact(name) for name in signals]}
    report |= {} if score is None else {"score": score}
    if hub.proxy_status:
        return hub.via_proxy(Request("POST", "/asset/report-reuse", report))
    return hub.direct(Request("POST", "/a2a/memory/record", {"sender_id": hub.node_id, **report}))


def update_validation(hub: Hub, asset_id: str, commands: Sequence[str]) -> Record:
    if fault := next(command_faults(commands), None):
        raise EvolveError(fault)
    body = {"sender_id": hub.node_id, "payload": {"asset_id": asset_id, "validation": [*map(redact, commands)]}}
    return hub.direct(Request("POST", "/a2a/asset/validation-update", body), "Replace this gene's public validation?")


def _pages(hub: Hub, path: str) -> Iterator[Record]:
    query: dict[str, Any] = {"node_id": hub.node_id, "limit": PAGE_SIZE}
    query |= {"status": "all"} if path == SCOPES["published"] else {}
    cursors = {""}
    while len(cursors) <= MAX_PAGES:
        reply = hub.direct(Request("GET", path, query))
        yield from listed(reply, "assets")
        if not reply.get("has_more"):
            return
        if (cursor := reply.plain("next_cursor")) in cursors:
            break
        cursors.add(cursor)
        query = query | {"cursor": cursor}
    hub.notify(f"The Hub's list does not end; only its first {counted(len(cursors), 'page')} were read.")


def _summary(found: Record) -> dict[str, Any]:
    def first(*keys: str) -> str:
        return next((text for key in keys for place in (key, f"payload.{key}") if (text := found.text(place, 300))), "")

    keys = ("signals", "signals_match", "trigger", "payload.signals_match", "payload.trigger")
    return {
        "asset_id": one_line(found.plain("asset_id"), 100),
        "type": first("asset_type", "type"),
        "status": first("status"),
        "summary": first("summary", "title", "short_title"),
        "signals": next((signals for key in keys if (signals := found.texts(key))), []),
    }
