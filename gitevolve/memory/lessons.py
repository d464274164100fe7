"""The fold from events to a lesson's present state."""

from collections.abc import Iterator
from typing import NamedTuple

from gitevolve.memory.evidence import FAILURES, Event, latest
from gitevolve.memory.index import Index
from gitevolve.memory.outcomes import Outcome, outcome_of, reverts_in_force, standing

ACTIVE, FORGOTTEN, SUPERSEDED, RETIRED = "active", "forgotten", "superseded", "retired"


class Lesson(NamedTuple):
    # Its latest revision.
    event: Event
    state: str
    # Why it is not active.
    why: str
    # The change that it was drawn from, if any.
    source: Outcome | None
    # How many fixes and confirmations stand behind it.
    strength: int

    @property
    def id(self) -> str:
        return str(self.event["id"])

    @property
    def title(self) -> str:
        return str(self.event["title"])

    @property
    def commit(self) -> str | None:
        return self.source.commit if self.source else self.event.get("commit")

    def as_json(self) -> Event:
        related = [link["target"] for rel in ("reverts", "fixes") for link in self._links_out(rel)]
        evidence = list(dict.fromkeys(filter(None, [self.commit, *related])))
        present = {"commit": self.commit, "state": self.state, "why": self.why, "strength": self.strength}
        return self.event | present | {"evidence": evidence, "rewound": bool(self.source and self.source.rewound)}

    def _links_out(self, rel: str) -> list[Event]:
        return self.source.links_out(rel) if self.source else []


def revisions_of(index: Index, lesson_id: str) -> list[Event]:
    return [event for event in index.with_id(lesson_id) if event["type"] == "lesson"]


def lesson_of(index: Index, lesson_id: str, source: Outcome | None = None) -> Lesson | None:
    about = index.about(lesson_id)
    revisions = [event for event in about if event["type"] == "lesson" and event["id"] == lesson_id]
    if not revisions:
        return None
    event = latest(revisions)
    key = event.get("commit") or event.get("target")
    if key and not (source and key in source.events):
        source = outcome_of(index, key)
    links = [link for link in about if link["type"] == "link"]
    acks = standing(index, [link for link in links if link["rel"] == "acknowledges"])
    state, why = _state(index, event, about, acks, source)
    confirmations = {link["commit"] for link in acks if link.get("how") == "keep"}
    return Lesson(event, state, why, source, 1 + len(event.get("earlier", [])) + len(confirmations))


def lessons(index: Index) -> Iterator[Lesson]:
    """In every state, newest first."""
    newest = "max(json_extract(CAST(line AS TEXT), '$.timestamp')) DESC, max(seq) DESC"
    ids = index.column(f"SELECT id FROM events WHERE type = 'lesson' GROUP BY id ORDER BY {newest}")
    return filter(None, index.each(lambda lesson_id: lesson_of(index, lesson_id), ids))


def lessons_from(index: Index, outcome: Outcome) -> list[Lesson]:
    """In every state; the active ones first."""
    ids = sorted({event["id"] for event in outcome.of_type("lesson")})
    found = [lesson for lesson_id in ids if (lesson := lesson_of(index, lesson_id, outcome))]
    return sorted(found, key=lambda lesson: lesson.state != ACTIVE)


def _state(
    index: Index, event: Event, about: list[Event], acks: list[Event], source: Outcome | None
) -> tuple[str, str]:
    # A tombstone covers the revisions that its author had seen; remembering the same text again lifts it.
    if any(e["type"] == "tombstone" and e.get("revision", 0) >= event.get("restored", 0) for e in about):
        return FORGOTTEN, "it was forgotten"
    for link in sorted((e for e in about if e["type"] == "link" and e["rel"] == "supersedes"), key=repr):
        heir = outcome_of(index, link["commit"])
        if heir and (_is_same(heir, source) or not (heir.rewound or heir.failed)):
            return SUPERSEDED, f"the lesson of {link['commit'][:10]} replaces it"
    if retiring := sorted(link["commit"] for link in acks if link.get("how") == "retire"):
        return RETIRED, f"{retiring[0][:10]} went against it on purpose"
    why = _overtaken(index, event, source) if source else ""
    return (RETIRED if why else ACTIVE), why


def _is_same(one: Outcome, other: Outcome | None) -> bool:
    return bool(other and one.key == other.key)


def _overtaken(index: Index, event: Event, source: Outcome) -> str:
    origin = event["origin"]
    if origin == "revert" and source.rewound:
        return "the revert was undone"
    if origin == "rollback":
        if not source.failed:
            return "the change no longer counts as failed"
        verdicts = [one for one in source.of_type("verdict") if one["target"] == event.get("target")]
        if verdicts and latest(verdicts)["evidence"] not in FAILURES:
            return "the rollback was undone"
        failures = [source]
    elif reverts := reverts_in_force(index, source):
        return f"its commit was reverted in {reverts[0]['commit'][:10]}"
    elif source.line["evidence"] == "rolled_back":
        return "its commit was rolled back"
    else:
        failures = [found for link in source.links_out("reverts") if (found := outcome_of(index, link["target"]))]
    relands = [link for failure in failures for link in standing(index, failure.links_in("relands"))]
    landed = [link for link in relands if (again := outcome_of(index, link["commit"])) and not again.failed]
    return f"the change was landed again in {landed[0]['commit'][:10]}" if landed else ""
