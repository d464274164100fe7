"""Proposals and the decisions on them. A proposal stays in its clone; a decision travels, and names it by id alone."""

from typing import Any, NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import one_line
from gitevolve.memory.events.legacy import content_id, new_event
from gitevolve.memory.events.legacy_evidence import Event, latest, next_revision
from gitevolve.memory.index.database import MIN_ABBREVIATION, Index
from gitevolve.memory.redact import redact
from gitevolve.memory.store import Memory

SKILL, ROUTING, GUARD, ASSET = TYPES = ("skill", "routing", "guard", "asset")
PENDING, ACCEPTED, APPLIED, REJECTED = STATUSES = ("pending", "accepted", "applied", "rejected")
MAX_NOTE_LENGTH = 1_000


class Proposal(NamedTuple):
    id: str
    type: str
    status: str
    # The file that accepting writes, or the scope of a guard rule.
    target: str
    title: str
    evidence: dict[str, Any]
    draft: str
    timestamp: str
    # Of the decision in force; empty while there is none.
    decided: str
    note: str
    # The lesson that accepting recorded, or that a skill was drawn from.
    lesson: str | None

    @property
    def is_lesson(self) -> bool:
        """Whether accepting it records a lesson, and writes no file."""
        return self.type == GUARD or isinstance(self.evidence.get("lesson"), dict)

    def as_json(self) -> dict[str, Any]:
        return self._asdict()


def proposal_id(kind: str, subject: str) -> str:
    """The evidence plays no part, so a decision holds as evidence grows, and in every clone."""
    return content_id("proposal", kind, subject)


def lesson_id_for(proposal: str) -> str:
    """Two clones that accept one proposal record one lesson."""
    return content_id("accepted", proposal)


def proposals(index: Index) -> list[Proposal]:
    """In every status: pending ones first, then in the order that they were first made."""
    ids = index.column("SELECT id FROM events WHERE type = 'proposal' GROUP BY id ORDER BY min(seq)")
    return sorted(filter(None, (proposal_of(index, one) for one in ids)), key=lambda one: one.status != PENDING)


def proposal_of(index: Index, wanted: str) -> Proposal | None:
    versions = _versions(index, wanted)
    if not versions:
        return None
    event, decision = latest(versions), _decision(index, wanted)
    if event.get("withdrawn") and decision.get("status", PENDING) == PENDING:
        return None
    lessons = (lesson_id_for(wanted), str(event["evidence"].get("lesson_id")))
    return Proposal(
        id=wanted,
        type=event["kind"],
        status=decision.get("status", PENDING),
        target=event["path"],
        title=event["title"],
        evidence=event["evidence"],
        draft=event["draft"],
        timestamp=min(version["timestamp"] for version in versions),
        decided=decision.get("timestamp", ""),
        note=str(decision.get("note", "")),
        lesson=next((lesson for lesson in lessons if index.with_id(lesson)), None),
    )


def find_proposal(index: Index, name: str) -> Proposal | None:
    """By its id, or the start of it."""
    query = "SELECT DISTINCT id FROM events WHERE id >= ?1 AND id < ?1 || '~' AND +type = 'proposal'"
    ids = index.column(query, name.lower().encode(errors="replace").decode()) if len(name) >= MIN_ABBREVIATION else []
    if len(ids) > 1:
        raise EvolveError(f"{name} is ambiguous", f"it could be {', '.join(one[:12] for one in ids[:5])}")
    return proposal_of(index, ids[0]) if ids else None


def propose(memory: Memory, kind: str, subject: str, title: str, path: str, draft: str, evidence: Event) -> str:
    """Gives the id. A pending proposal takes newer evidence; a decided one stays as it was decided."""
    wanted = proposal_id(kind, subject)
    content: Event = {"kind": kind, "title": one_line(title), "path": path, "draft": draft, "evidence": evidence}
    with memory.writing():
        versions = _versions(memory.index, wanted)
        known = proposal_of(memory.index, wanted)
        changed = versions and any(latest(versions)[key] != value for key, value in content.items())
        if not known or (changed and known.status == PENDING):
            memory.record(new_event("proposal", wanted, revision=next_revision(versions), **content))
    return wanted


def withdraw(memory: Memory, proposal: Proposal) -> None:
    """For a pending one whose evidence is gone. It is no decision: new evidence brings the proposal back."""
    versions = _versions(memory.index, proposal.id)
    memory.record(latest(versions) | {"revision": next_revision(versions), "withdrawn": True})


def decide(memory: Memory, proposal_id: str, status: str, note: str = "") -> None:
    """Decisions are only ever added. Repeating the one in force adds nothing."""
    if status not in STATUSES:
        raise EvolveError(f"{status} is not a status", f"use one of {', '.join(STATUSES)}")
    if len(note) > MAX_NOTE_LENGTH:
        raise EvolveError(f"a note holds at most {MAX_NOTE_LENGTH:,} characters", "shorten it")
    note = one_line(redact(note), MAX_NOTE_LENGTH)
    with memory.writing():
        standing = _decision(memory.index, proposal_id)
        if standing.get("status", PENDING) == status and note in ("", standing.get("note")):
            return
        revision = next_revision(_decisions(memory.index, proposal_id))
        decision_id = content_id("decision", proposal_id, status, revision, note)
        memory.record(
            new_event("decision", decision_id, target=proposal_id, status=status, revision=revision, note=note)
        )


def _versions(index: Index, wanted: str) -> list[Event]:
    return [event for event in index.with_id(wanted) if event["type"] == "proposal"]


def _decisions(index: Index, wanted: str) -> list[Event]:
    return [event for event in index.about(wanted) if event["type"] == "decision" and event["target"] == wanted]


def _decision(index: Index, wanted: str) -> Event:
    known = [event for event in _decisions(index, wanted) if event["status"] in STATUSES]
    return latest(known) if known else {}
