"""Proposals and the decisions on them. A proposal stays in its clone; a decision travels, and names it by id alone."""

from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import one_line
from gitevolve.memory.events.base import content_id, next_revision, of_type, pick_latest
from gitevolve.memory.events.fields import Json
from gitevolve.memory.events.lesson_events import DecisionEvent, ProposalEvent
from gitevolve.memory.index.database import MIN_ABBREVIATION, Index
from gitevolve.memory.index.journal_rows import find_ids, list_ids_by_arrival
from gitevolve.memory.redact import redact
from gitevolve.memory.store import Memory

SKILL = "skill"
ROUTING = "routing"
GUARD = "guard"
ASSET = "asset"
TYPES = (SKILL, ROUTING, GUARD, ASSET)

PENDING = "pending"
ACCEPTED = "accepted"
# Accepted, and its draft has been committed.
APPLIED = "applied"
REJECTED = "rejected"
STATUSES = (PENDING, ACCEPTED, APPLIED, REJECTED)

MAX_NOTE_LENGTH = 1_000
AMBIGUOUS_IDS_SHOWN = 5


class Proposal(NamedTuple):
    """A proposal's latest revision, with the decision in force."""

    id: str
    type: str
    status: str
    # The file that accepting writes, or the scope of a guard rule.
    target: str
    title: str
    # Its keys depend on the type, and on the tool that made an imported one.
    evidence: Json
    draft: str
    timestamp: str
    # The timestamp of the decision in force; empty while there is none.
    decided: str
    note: str
    # The lesson that accepting recorded, or that a skill was drawn from.
    lesson: str | None

    @property
    def is_lesson(self) -> bool:
        """Whether accepting it records a lesson, and writes no file."""
        return self.type == GUARD or isinstance(self.evidence.get("lesson"), dict)

    @property
    def is_accepted(self) -> bool:
        return self.status in (ACCEPTED, APPLIED)

    def as_json(self) -> Json:
        return self._asdict()


def proposal_id(kind: str, subject: str) -> str:
    """Return the id of the proposal about a subject.

    The evidence plays no part, so a decision holds as evidence grows, and in every clone.
    """
    return content_id("proposal", kind, subject)


def make_lesson_id(accepted_id: str) -> str:
    """Return the id of the lesson that accepting a proposal records. It is the same in every clone."""
    return content_id("accepted", accepted_id)


def proposals(index: Index) -> list[Proposal]:
    """Return the proposals in every status: pending ones first, then in the order that they were first made."""
    found = []
    for event_id in list_ids_by_arrival(index, ProposalEvent):
        proposal = read_proposal(index, event_id)
        if proposal:
            found.append(proposal)
    return sorted(found, key=lambda proposal: proposal.status != PENDING)


def read_proposal(index: Index, event_id: str) -> Proposal | None:
    """Return the proposal with this full id, unless there is none or it was withdrawn before any decision."""
    revisions = _read_revisions(index, event_id)
    if not revisions:
        return None
    event = pick_latest(revisions)
    proposal = Proposal(
        id=event_id,
        type=event.kind,
        status=PENDING,
        target=event.path,
        title=event.title,
        evidence=event.evidence,
        draft=event.draft,
        timestamp=min(revision.timestamp for revision in revisions),
        decided="",
        note="",
        lesson=_find_lesson_id(index, event),
    )
    decision = _pick_decision(_read_decisions(index, event_id))
    if decision:
        proposal = proposal._replace(status=decision.status, decided=decision.timestamp, note=decision.note)
    if event.withdrawn and proposal.status == PENDING:
        return None
    return proposal


def find_proposal(index: Index, name: str) -> Proposal | None:
    """Return the proposal whose id starts with `name`. Raises if several do."""
    if len(name) < MIN_ABBREVIATION:
        return None
    ids = find_ids(index, ProposalEvent, name)
    if not ids:
        return None
    if len(ids) > 1:
        choices = ", ".join(event_id[:12] for event_id in ids[:AMBIGUOUS_IDS_SHOWN])
        raise EvolveError(f"{name} is ambiguous", f"it could be {choices}")
    return read_proposal(index, ids[0])


def propose(memory: Memory, kind: str, subject: str, title: str, path: str, draft: str, evidence: Json) -> str:
    """Record a proposal and return its id. A pending one takes newer evidence; a decided one stays as it was."""
    event_id = proposal_id(kind, subject)
    with memory.writing():
        revisions = _read_revisions(memory.index, event_id)
        event = ProposalEvent.create(event_id)
        event.revision = next_revision(revisions)
        event.kind = kind
        event.title = one_line(title)
        event.path = path
        event.draft = draft
        event.evidence = evidence

        known = read_proposal(memory.index, event_id)
        if not known or _is_outdated_by(known, event):
            memory.record(event)
    return event_id


def withdraw(memory: Memory, proposal: Proposal) -> None:
    """Take back a pending proposal whose evidence is gone. This is no decision: new evidence brings it back."""
    revisions = _read_revisions(memory.index, proposal.id)
    event = pick_latest(revisions).copy()
    event.revision = next_revision(revisions)
    event.withdrawn = True
    memory.record(event)


def decide(memory: Memory, proposal_id: str, status: str, note: str = "") -> None:
    """Record a decision. Decisions are only ever added, and repeating the one in force adds nothing."""
    if status not in STATUSES:
        raise EvolveError(f"{status} is not a status", f"use one of {', '.join(STATUSES)}")
    if len(note) > MAX_NOTE_LENGTH:
        raise EvolveError(f"a note holds at most {MAX_NOTE_LENGTH:,} characters", "shorten it")
    note = one_line(redact(note), MAX_NOTE_LENGTH)

    with memory.writing():
        earlier = _read_decisions(memory.index, proposal_id)
        if _repeats_decision(_pick_decision(earlier), status, note):
            return
        revision = next_revision(earlier)
        decision_id = content_id("decision", proposal_id, status, revision, note)
        decision = DecisionEvent.create(decision_id)
        decision.target = proposal_id
        decision.status = status
        decision.revision = revision
        decision.note = note
        memory.record(decision)


def _is_outdated_by(known: Proposal, event: ProposalEvent) -> bool:
    """Return whether a proposal is still pending, and a new revision says something else."""
    if known.status != PENDING:
        return False
    old = (known.type, known.title, known.target, known.draft, known.evidence)
    new = (event.kind, event.title, event.path, event.draft, event.evidence)
    return old != new


def _repeats_decision(in_force: DecisionEvent | None, status: str, note: str) -> bool:
    if in_force is None:
        return status == PENDING and not note
    return status == in_force.status and note in ("", in_force.note)


def _find_lesson_id(index: Index, event: ProposalEvent) -> str | None:
    """Return the id of the lesson that accepting recorded, or else of the one that a skill was drawn from."""
    recorded_id = make_lesson_id(event.id)
    source_id = str(event.evidence.get("lesson_id"))
    for lesson_id in (recorded_id, source_id):
        if index.with_id(lesson_id):
            return lesson_id
    return None


def _read_revisions(index: Index, event_id: str) -> list[ProposalEvent]:
    return of_type(index.with_id(event_id), ProposalEvent)


def _read_decisions(index: Index, event_id: str) -> list[DecisionEvent]:
    decisions = of_type(index.about(event_id), DecisionEvent)
    return [decision for decision in decisions if decision.target == event_id]


def _pick_decision(decisions: list[DecisionEvent]) -> DecisionEvent | None:
    """Return the decision in force. One whose status only a later release knows is passed over."""
    understood = [decision for decision in decisions if decision.status in STATUSES]
    if not understood:
        return None
    return pick_latest(understood)
