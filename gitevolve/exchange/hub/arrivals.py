"""Assets from the Hub wait as proposals: none is recalled, or shown to an agent, until someone accepts it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.exchange.gep import compute_asset_id
from gitevolve.exchange.hub import assets
from gitevolve.exchange.hub.client import Hub
from gitevolve.exchange.imported_events import LessonFields, read_status
from gitevolve.exchange.importers.genes import (
    AssetType,
    StatusesByGene,
    find_uses,
    read_asset_id,
    read_gene_lesson,
    read_genes_used,
    weigh_gene,
)
from gitevolve.exchange.records import ForeignRecord
from gitevolve.memory.events.fields import Json
from gitevolve.memory.store import Memory
from gitevolve.proposals.decisions import ASSET, Proposal, proposal_id, propose, read_proposal


class Proposed(NamedTuple):
    """An asset that is a proposal here."""

    asset_id: str
    proposal: Proposal
    is_new: bool

    @property
    def hash_matches(self) -> bool:
        return bool(self.proposal.evidence.get("hash_matches"))

    def as_json(self) -> Json:
        return {
            "asset_id": self.asset_id,
            "id": self.proposal.id,
            "status": self.proposal.status,
            "title": self.proposal.title,
            "new": self.is_new,
            "hash_matches": self.hash_matches,
        }


class NotTaken(NamedTuple):
    asset_id: str
    problem: str

    def as_json(self) -> Json:
        return self._asdict()


Arrival = Proposed | NotTaken


def fetch_as_proposals(hub: Hub, memory: Memory, ids: Sequence[str]) -> list[Arrival]:
    """Fetch assets and propose them. One that is already here is not paid for again."""
    arrivals: list[Arrival] = []
    wanted = []
    for asset_id in ids:
        proposal = _find_proposal(memory, asset_id)
        if proposal:
            arrivals.append(Proposed(asset_id, proposal, is_new=False))
        else:
            wanted.append(asset_id)
    if wanted:
        arrivals += _propose_assets(memory, assets.fetch_assets(hub, wanted))

    accounted_for = {arrival.asset_id for arrival in arrivals}
    for asset_id in wanted:
        if asset_id not in accounted_for:
            arrivals.append(NotTaken(asset_id, "the Hub did not send it"))
    return arrivals


def sync_as_proposals(hub: Hub, memory: Memory, scope: str) -> list[Arrival]:
    """Propose the account's assets. If the Hub stops answering, those that have come are kept."""
    fetched = []
    others: list[Arrival] = []
    for row in assets.list_owned_assets(hub, scope):
        asset_id = read_asset_id(row)
        proposal = _find_proposal(memory, asset_id)
        if proposal:
            others.append(Proposed(asset_id, proposal, is_new=False))
            continue
        try:
            fetched.append(assets.fetch_body(hub, row))
        except EvolveError as error:
            others.append(NotTaken(asset_id, f"{error}; the sync stopped there"))
            break
    return _propose_assets(memory, fetched) + others


def _find_proposal(memory: Memory, asset_id: str) -> Proposal | None:
    return read_proposal(memory.index, proposal_id(ASSET, asset_id))


def _propose_assets(memory: Memory, rows: list[ForeignRecord]) -> list[Arrival]:
    bodies = [_unwrap_asset(row) for row in rows]
    statuses = _collect_statuses(bodies)
    arrivals: list[Arrival] = []
    with memory.writing():
        for row, body in zip(rows, bodies, strict=True):
            # An event only adds to its gene's weight.
            if body.word("type") == AssetType.EVENT:
                continue
            asset_id = read_asset_id(row) or read_asset_id(body) or _hash_body(body)
            try:
                arrivals.append(_propose_asset(memory, asset_id, body, statuses))
            except EvolveError as error:
                arrivals.append(NotTaken(asset_id, error.cause))
    return arrivals


def _unwrap_asset(row: ForeignRecord) -> ForeignRecord:
    """Return the asset in one of the Hub's rows, which has it as a payload or is the asset itself."""
    payload = row.nested("payload")
    if payload is not None:
        return ForeignRecord({"type": row.get("asset_type"), "asset_id": row.get("asset_id"), **payload.data})
    if row.get("type"):
        return row
    return ForeignRecord({**row.data, "type": row.get("asset_type")})


def _collect_statuses(bodies: list[ForeignRecord]) -> StatusesByGene:
    """Return the status of each use of each gene. A capsule and its event count once."""
    statuses = defaultdict(list)
    counted = set()
    for use in find_uses(bodies):
        if use.name in counted:
            continue
        counted.add(use.name)
        for gene_name in read_genes_used(use.record):
            statuses[gene_name].append(read_status(use.record))
    return statuses


def _propose_asset(memory: Memory, asset_id: str, body: ForeignRecord, statuses: StatusesByGene) -> Proposed:
    asset_type = body.word("type")
    if asset_type not in (AssetType.GENE, AssetType.CAPSULE) or not asset_id:
        raise EvolveError("it is neither a Gene nor a Capsule with an asset id")
    lesson = read_gene_lesson(body)
    if asset_type == AssetType.CAPSULE:
        own_statuses = [read_status(body)]
    else:
        own_statuses = statuses.get(asset_id, []) + statuses.get(body.text("id"), [])
    tally = weigh_gene(lesson.gene, own_statuses)
    evidence = {
        "asset_id": asset_id,
        "hash_matches": _hash_body(body) == asset_id,
        "lesson": {**lesson.data, **tally.data},
    }

    is_new = _find_proposal(memory, asset_id) is None
    propose(memory, ASSET, asset_id, lesson.title, "", _write_draft(lesson), evidence)
    proposal = _find_proposal(memory, asset_id)
    if not proposal:
        raise EvolveError("it was purged from this memory")
    return Proposed(asset_id, proposal, is_new)


def _hash_body(body: ForeignRecord) -> str:
    """Return the asset id that a body should have, or nothing if canonical JSON cannot hold it."""
    try:
        return compute_asset_id(body.data)
    except ValueError:
        return ""


def _write_draft(lesson: LessonFields) -> str:
    lines = [lesson.title, "", f"Signals: {', '.join(lesson.gene.signals)}", "Strategy:"]
    for number, step in enumerate(lesson.gene.strategy, 1):
        lines.append(f"  {number}. {step}")
    for command in lesson.tests:
        lines.append(f"Validation: {command}")
    return "\n".join(lines) + "\n"
