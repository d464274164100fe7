"""Assets from the Hub wait as proposals: none is recalled, or shown to an agent, until someone accepts it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from gitevolve.core.errors import EvolveError
from gitevolve.exchange.genes import CAPSULE, GENE, asset_id_of, gene_fields, genes_used, uses_in, weighed
from gitevolve.exchange.gep import asset_id
from gitevolve.exchange.hub import assets
from gitevolve.exchange.hub.client import Hub
from gitevolve.exchange.intake import STATUSES
from gitevolve.exchange.records import Record
from gitevolve.memory.events.legacy_evidence import Event
from gitevolve.memory.store import Memory
from gitevolve.proposals.decisions import ASSET, Proposal, proposal_id, proposal_of, propose


def fetch_as_proposals(hub: Hub, memory: Memory, ids: Sequence[str]) -> list[dict[str, Any]]:
    """An asset that is already here is not paid for again."""
    held = [_result(name, proposal, new=False) for name in ids if (proposal := _held(memory, name))]
    wanted = [name for name in ids if not _held(memory, name)]
    results = held + (_propose_all(memory, assets.fetch(hub, wanted)) if wanted else [])
    missing = [name for name in wanted if all(result["asset_id"] != name for result in results)]
    return results + [{"asset_id": name, "problem": "the Hub did not send it"} for name in missing]


def sync_as_proposals(hub: Hub, memory: Memory, scope: str) -> list[dict[str, Any]]:
    results, arrived = [], []
    for row in assets.owned(hub, scope):
        name = asset_id_of(row)
        if proposal := _held(memory, name):
            results.append(_result(name, proposal, new=False))
            continue
        try:
            arrived.append(assets.in_full(hub, row))
        except EvolveError as error:
            results.append({"asset_id": name, "problem": f"{error}; the sync stopped there"})
            break
    return _propose_all(memory, arrived) + results


def _held(memory: Memory, name: str) -> Proposal | None:
    return proposal_of(memory.index, proposal_id(ASSET, name))


def _propose_all(memory: Memory, rows: list[Record]) -> list[dict[str, Any]]:
    bodies = [_body(row) for row in rows]
    uses = defaultdict(list)
    for use in {name: record for record, name in reversed(uses_in(bodies))}.values():
        for gene in genes_used(use):
            uses[gene].append(use)
    results = []
    with memory.writing():
        for row, body in zip(rows, bodies, strict=True):
            name = asset_id_of(row) or asset_id_of(body) or _computed_id(body)
            if body.word("type") != "evolutionevent":
                try:
                    results.append(_propose(memory, name, body, uses))
                except EvolveError as error:
                    results.append({"asset_id": name, "problem": error.cause})
    return results


def _body(row: Record) -> Record:
    if not isinstance(row.get("payload"), dict):
        return row if row.get("type") else Record(row.data | {"type": row.get("asset_type")})
    return Record({"type": row.get("asset_type"), "asset_id": row.get("asset_id")} | row.get("payload"))


def _propose(memory: Memory, name: str, body: Record, uses: Mapping[str, list[Record]]) -> dict[str, Any]:
    if body.word("type") not in (GENE, CAPSULE) or not name:
        raise EvolveError("it is neither a Gene nor a Capsule with an asset id")
    lesson = gene_fields(body)
    own = [body] if body.word("type") == CAPSULE else uses.get(name, []) + uses.get(body.text("id"), [])
    lesson |= weighed(lesson["gene"], [STATUSES.get(use.word("outcome.status"), "") for use in own])
    evidence = {"asset_id": name, "hash_matches": _computed_id(body) == name, "lesson": lesson}
    is_new = not _held(memory, name)
    propose(memory, ASSET, name, lesson["title"], "", _draft(lesson), evidence)
    proposal = _held(memory, name)
    if not proposal:
        raise EvolveError("it was purged from this memory")
    return _result(name, proposal, is_new)


def _computed_id(body: Record) -> str:
    with suppress(ValueError):
        return asset_id(body.data)
    return ""


def _draft(lesson: Event) -> str:
    gene = lesson["gene"]
    lines = [lesson["title"], "", f"Signals: {', '.join(gene['signals'])}", "Strategy:"]
    lines += [f"  {number}. {step}" for number, step in enumerate(gene["strategy"], 1)]
    return "\n".join([*lines, *(f"Validation: {command}" for command in lesson["tests"])]) + "\n"


def _result(name: str, proposal: Proposal, new: bool) -> dict[str, Any]:
    facts = {"id": proposal.id, "status": proposal.status, "title": proposal.title, "new": new}
    return {"asset_id": name, **facts, "hash_matches": proposal.evidence.get("hash_matches")}
