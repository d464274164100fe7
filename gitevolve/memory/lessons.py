"""The fold from events to a lesson's present state.

Whoever shows or enforces a lesson passes a `BranchHistory`, and then only commits in it can retire the lesson. Without
one every branch counts, which is for what is stored and shared: that must not depend on what is checked out.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.legacy_evidence import FAILURES, Event, latest
from gitevolve.memory.index.database import Index
from gitevolve.memory.outcomes import Outcome, carriers_of, outcome_of, reverts_in_force, standing

ACTIVE, FORGOTTEN, SUPERSEDED, RETIRED = "active", "forgotten", "superseded", "retired"
RETIRED_BECAUSE = {
    "acknowledges": "{commit} went against it on purpose",
    "reverts": "its commit was reverted in {commit}",
    "relands": "the change was landed again in {commit}",
}
RETIRING_COMMITS = """
    SELECT sha FROM events WHERE type = 'link'
    AND json_extract(CAST(line AS TEXT), '$.rel') IN ('acknowledges', 'reverts', 'relands')"""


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
    # The commits that retire it: acknowledgements, reverts of its fix, and relands of what it warns of.
    retired_by: tuple[str, ...] = ()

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


def lesson_of(
    index: Index, lesson_id: str, source: Outcome | None = None, history: BranchHistory | None = None
) -> Lesson | None:
    """Return a lesson in its present state. A caller that has folded its `source` already may pass it."""
    about = index.about(lesson_id)
    revisions = [event for event in about if event["type"] == "lesson" and event["id"] == lesson_id]
    if not revisions:
        return None
    event = latest(revisions) | restoration_of(revisions)
    key = event.get("commit") or event.get("target")
    if key and not (source and key in source.events):
        source = outcome_of(index, key)
    acks = [link for link in about if link["type"] == "link" and link["rel"] == "acknowledges"]
    confirmations = {link["commit"] for link in standing(index, acks) if link.get("how") == "keep"}
    strength = 1 + len(event.get("earlier", [])) + len(confirmations)
    objections = _find_objections(index, event, acks, source, history)
    state, why = _find_state(index, event, about, source, objections)
    return Lesson(event, state, why, source, strength, tuple(link["commit"] for link in objections))


def lessons(index: Index, history: BranchHistory | None = None) -> Iterator[Lesson]:
    """Yield the lessons in every state, newest first."""
    newest = "max(json_extract(CAST(line AS TEXT), '$.timestamp')) DESC, max(seq) DESC"
    ids = index.column(f"SELECT id FROM events WHERE type = 'lesson' GROUP BY id ORDER BY {newest}")
    if history and ids:
        history.look_up(index.column(RETIRING_COMMITS))
    return filter(None, index.each(lambda lesson_id: lesson_of(index, lesson_id, history=history), ids))


def lessons_from(index: Index, outcome: Outcome, history: BranchHistory | None = None) -> list[Lesson]:
    """Return the lessons of one change in every state, the active ones first."""
    ids = sorted({event["id"] for event in outcome.of_type("lesson")})
    found = filter(None, (lesson_of(index, lesson_id, outcome, history) for lesson_id in ids))
    return sorted(found, key=lambda lesson: lesson.state != ACTIVE)


def restoration_of(revisions: list[Event]) -> Event:
    """Return the fields that `restore` wrote, from all revisions: a later one may not have known of them."""
    fields: Event = {}
    restored = max((event.get("restored", 0) for event in revisions), default=0)
    if restored:
        fields["restored"] = restored
    overruled = {sha for event in revisions for sha in event.get("overrules", [])}
    if overruled:
        fields["overrules"] = sorted(overruled)
    return fields


def drop_overruled(index: Index, links: list[Event], overruled: Collection[str]) -> list[Event]:
    """Return the links that `restore` has not set aside. It sets a change aside through its rebases too."""
    if not overruled:
        return links
    return [link for link in links if set(carriers_of(index, link["commit"])).isdisjoint(overruled)]


def _find_state(
    index: Index, event: Event, about: list[Event], source: Outcome | None, objections: list[Event]
) -> tuple[str, str]:
    """Return the state, and why the lesson is not active."""
    # A tombstone covers the revisions that its author had seen; restoring the lesson lifts it.
    if any(e["type"] == "tombstone" and e.get("revision", 0) >= event.get("restored", 0) for e in about):
        return FORGOTTEN, "it was forgotten"
    for link in sorted((e for e in about if e["type"] == "link" and e["rel"] == "supersedes"), key=repr):
        heir = outcome_of(index, link["commit"])
        if heir and (_is_same(heir, source) or not (heir.rewound or heir.failed)):
            return SUPERSEDED, f"the lesson of {link['commit'][:10]} replaces it"
    if objections:
        first = objections[0]
        return RETIRED, RETIRED_BECAUSE[first["rel"]].format(commit=first["commit"][:10])
    why = _explain_lapse(event, source) if source else ""
    return (RETIRED if why else ACTIVE), why


def _is_same(one: Outcome, other: Outcome | None) -> bool:
    return bool(other and one.key == other.key)


def _explain_lapse(event: Event, source: Outcome) -> str:
    """Return why the lesson's own evidence no longer holds, or nothing if it does."""
    if event["origin"] == "revert" and source.rewound:
        return "the revert was undone"
    if event["origin"] != "rollback":
        return "its commit was rolled back" if source.line["evidence"] == "rolled_back" else ""
    if not source.failed:
        return "the change no longer counts as failed"
    verdicts = [one for one in source.of_type("verdict") if one["target"] == event.get("target")]
    if verdicts and latest(verdicts)["evidence"] not in FAILURES:
        return "the rollback was undone"
    return ""


def _find_objections(
    index: Index, event: Event, acks: list[Event], source: Outcome | None, history: BranchHistory | None
) -> list[Event]:
    """Return the links of the commits that retire a lesson."""
    retiring = sorted((link for link in acks if link.get("how") == "retire"), key=lambda link: link["commit"])
    objections = history.keep_unreverted(retiring) if history else standing(index, retiring)
    if source:
        objections += _find_undoings(index, event, source, history)
    return drop_overruled(index, objections, event.get("overrules", []))


def _find_undoings(index: Index, event: Event, source: Outcome, history: BranchHistory | None) -> list[Event]:
    """Return the reverts of the lesson's commit, and the relands of the failure that it warns of."""
    is_rollback = event["origin"] == "rollback"
    if is_rollback:
        failures = [source]
    else:
        failures = list(filter(None, (outcome_of(index, link["target"]) for link in source.links_out("reverts"))))
    relands = [link for failure in failures for link in failure.links_in("relands")]
    has_reverts = not is_rollback and bool(source.links_in("reverts"))
    if not (has_reverts or relands):
        return []
    if history and (is_rollback or history.find_carrier(source.key)):
        reverts = history.find_reverts(source.key) if has_reverts else []
        return reverts + history.keep_unreverted(relands)
    # A commit of another branch, or from before a shallow clone's edge, is judged by what became of it anywhere.
    reverts = reverts_in_force(index, source) if has_reverts else []
    return reverts + [link for link in standing(index, relands) if _has_succeeded(index, link["commit"])]


def _has_succeeded(index: Index, commit: str) -> bool:
    outcome = outcome_of(index, commit)
    return bool(outcome and not outcome.failed)
