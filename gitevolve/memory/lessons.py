"""The fold from events to a lesson's present state.

Whoever shows or enforces a lesson passes a `BranchHistory`, and then only commits in it can retire the lesson. Without
one every branch counts, which is for what is stored and shared: that must not depend on what is checked out.
"""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.base import Event, of_type, pick_latest
from gitevolve.memory.events.change_events import FAILURES, Evidence, How, LinkEvent, Relation, VerdictEvent
from gitevolve.memory.events.fields import Json
from gitevolve.memory.events.lesson_events import LessonEvent, Origin, TombstoneEvent
from gitevolve.memory.index.database import Index
from gitevolve.memory.outcomes import Outcome, carriers_of, drop_rewound, find_reverts_in_force, links_to, outcome_of

ACTIVE = "active"
FORGOTTEN = "forgotten"
SUPERSEDED = "superseded"
RETIRED = "retired"
RETIRED_BECAUSE: dict[str, str] = {
    Relation.ACKNOWLEDGES: "{commit} went against it on purpose",
    Relation.REVERTS: "its commit was reverted in {commit}",
    Relation.RELANDS: "the change was landed again in {commit}",
}


class Lesson(NamedTuple):
    # Its latest revision.
    event: LessonEvent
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
        return self.event.id

    @property
    def title(self) -> str:
        return self.event.title

    @property
    def commit(self) -> str | None:
        if self.source:
            return self.source.commit
        return self.event.commit

    def list_evidence(self) -> list[str]:
        """Return its own commit, and then the changes which that commit reverts or fixes."""
        keys = []
        if self.commit:
            keys.append(self.commit)
        if self.source:
            for relation in (Relation.REVERTS, Relation.FIXES):
                keys += [link.target for link in self.source.links_out(relation)]
        return list(dict.fromkeys(keys))

    def as_json(self) -> Json:
        return {
            **self.event.data,
            "commit": self.commit,
            "state": self.state,
            "why": self.why,
            "strength": self.strength,
            "evidence": self.list_evidence(),
            "rewound": bool(self.source and self.source.rewound),
        }


def revisions_of(index: Index, lesson_id: str) -> list[LessonEvent]:
    return of_type(index.with_id(lesson_id), LessonEvent)


def lesson_of(
    index: Index, lesson_id: str, source: Outcome | None = None, history: BranchHistory | None = None
) -> Lesson | None:
    """Return a lesson in its present state. A caller that has folded its `source` already may pass it."""
    about = index.about(lesson_id)
    revisions = [event for event in of_type(about, LessonEvent) if event.id == lesson_id]
    if not revisions:
        return None
    event = with_restorations(pick_latest(revisions), revisions)

    key = event.change_key
    has_source = source is not None and key in source.events
    if key and not has_source:
        source = outcome_of(index, key)

    is_untouched = len(about) == len(revisions) and not (source and _may_have_lapsed(event, source))
    if is_untouched:
        return Lesson(event, ACTIVE, "", source, 1 + len(event.earlier))

    acknowledgements = _keep_relation(about, Relation.ACKNOWLEDGES)
    confirmations = {link.commit for link in drop_rewound(index, acknowledgements) if link.how == How.KEEP}
    strength = 1 + len(event.earlier) + len(confirmations)

    objections = _find_objections(index, event, acknowledgements, source, history)
    state, why = _find_state(index, event, about, source, objections)
    retired_by = tuple(link.commit for link in objections)
    return Lesson(event, state, why, source, strength, retired_by)


def lessons(index: Index, history: BranchHistory | None = None) -> Iterator[Lesson]:
    """Yield the lessons in every state, newest first."""
    # A hook folds single lessons, and need not load this.
    from gitevolve.memory.index.journal_rows import list_ids_newest_first

    def fold(lesson_id: str) -> Lesson | None:
        return lesson_of(index, lesson_id, history=history)

    lesson_ids = list_ids_newest_first(index, LessonEvent)
    if history and lesson_ids:
        history.look_up(index.list_linking_commits(RETIRED_BECAUSE))
    return filter(None, index.each(fold, lesson_ids))


def lessons_from(index: Index, outcome: Outcome, history: BranchHistory | None = None) -> list[Lesson]:
    """Return the lessons of one change in every state, the active ones first."""
    lesson_ids = {event.id for event in outcome.of_type(LessonEvent)}
    found = []
    for lesson_id in sorted(lesson_ids):
        lesson = lesson_of(index, lesson_id, outcome, history)
        if lesson:
            found.append(lesson)
    return sorted(found, key=lambda lesson: lesson.state != ACTIVE)


def with_restorations(event: LessonEvent, revisions: list[LessonEvent]) -> LessonEvent:
    """Return a copy with what `restore` wrote in any of the revisions: a later one may not have known of it."""
    restored = 0
    overruled: set[str] = set()
    for revision in revisions:
        restored = max(restored, revision.restored)
        overruled.update(revision.overrules)
    merged = event.copy()
    if restored:
        merged.restored = restored
    if overruled:
        merged.overrules = sorted(overruled)
    return merged


def drop_overruled(index: Index, links: list[LinkEvent], overruled: Collection[str]) -> list[LinkEvent]:
    """Return the links that `restore` has not set aside. It sets a change aside through its rebases too."""
    if not overruled:
        return links
    kept = []
    for link in links:
        carriers = set(carriers_of(index, link.commit))
        if carriers.isdisjoint(overruled):
            kept.append(link)
    return kept


def find_dismissals(history: BranchHistory, key: str, lessons: Iterable[Lesson] = ()) -> list[LinkEvent]:
    """Return the acknowledgements in this history that switch off the warnings of a precedent with these lessons."""
    acknowledgements = links_to(history.index, key, Relation.ACKNOWLEDGES)
    overruled = {link.commit for link in acknowledgements if link.how == How.OVERRULED}
    for lesson in lessons:
        overruled.update(lesson.event.overrules)
    retiring = [link for link in acknowledgements if link.how == How.RETIRE]
    return drop_overruled(history.index, history.keep_unreverted(retiring), overruled)


def list_precedent_keys(source: Outcome) -> list[str]:
    """Return the changes by which the guard knows a fix or a revert: those that it reverts, or else itself."""
    reverted = [link.target for link in source.links_out(Relation.REVERTS)]
    return reverted or [source.key]


def _may_have_lapsed(event: LessonEvent, source: Outcome) -> bool:
    """Return False for most lessons, which spares the rest of the fold: those of a fix that nothing went against."""
    if event.origin != Origin.FIX or source.failed:
        return True
    return any(link.relation == Relation.REVERTS for link in source.of_type(LinkEvent))


def _keep_relation(events: list[Event], relation: Relation) -> list[LinkEvent]:
    return [link for link in of_type(events, LinkEvent) if link.relation == relation]


def _find_state(
    index: Index, event: LessonEvent, about: list[Event], source: Outcome | None, objections: list[LinkEvent]
) -> tuple[str, str]:
    """Return the state, and why the lesson is not active."""
    # A tombstone covers the revisions that its author had seen; restoring the lesson lifts it.
    for tombstone in of_type(about, TombstoneEvent):
        if tombstone.revision >= event.restored:
            return FORGOTTEN, "it was forgotten"

    successor = _find_successor(index, about, source)
    if successor:
        return SUPERSEDED, f"the lesson of {successor[:10]} replaces it"

    if objections:
        first = objections[0]
        return RETIRED, RETIRED_BECAUSE[first.relation].format(commit=first.commit[:10])

    lapse = _explain_lapse(event, source) if source else ""
    if lapse:
        return RETIRED, lapse
    return ACTIVE, ""


def _find_successor(index: Index, about: list[Event], source: Outcome | None) -> str | None:
    """Return the commit whose lesson replaces this one, unless that commit has since failed or been reset away."""
    links = _keep_relation(about, Relation.SUPERSEDES)
    # The same order in every clone.
    links.sort(key=lambda link: repr(link.data))
    for link in links:
        successor = outcome_of(index, link.commit)
        if successor is None:
            continue
        is_same_change = source is not None and successor.key == source.key
        if is_same_change:
            return link.commit
        # The release 8ac8913 also links fixes that merely share a function. Its links have no `how`.
        if link.how == How.REPLACED and not (successor.rewound or successor.failed):
            return link.commit
    return None


def _explain_lapse(event: LessonEvent, source: Outcome) -> str:
    """Return why the lesson's own evidence no longer holds, or nothing if it does."""
    if event.origin == Origin.ROLLBACK:
        return _explain_rollback_lapse(event, source)
    if event.origin == Origin.REVERT and source.rewound:
        return "the revert was undone"
    if source.line.evidence == Evidence.ROLLED_BACK:
        return "its commit was rolled back"
    return ""


def _explain_rollback_lapse(event: LessonEvent, source: Outcome) -> str:
    if not source.failed:
        return "the change no longer counts as failed"
    verdicts = [verdict for verdict in source.of_type(VerdictEvent) if verdict.target == event.target]
    if verdicts and pick_latest(verdicts).evidence not in FAILURES:
        return "the rollback was undone"
    return ""


def _find_objections(
    index: Index,
    event: LessonEvent,
    acknowledgements: list[LinkEvent],
    source: Outcome | None,
    history: BranchHistory | None,
) -> list[LinkEvent]:
    """Return the links of the commits that retire a lesson."""
    retiring = [link for link in acknowledgements if link.how == How.RETIRE]
    retiring.sort(key=lambda link: link.commit)
    objections = history.keep_unreverted(retiring) if history else drop_rewound(index, retiring)
    if source:
        objections += _find_undoings(index, event, source, history)
    overruled = [link.commit for link in acknowledgements if link.how == How.OVERRULED]
    return drop_overruled(index, objections, event.overrules + overruled)


def _find_undoings(index: Index, event: LessonEvent, source: Outcome, history: BranchHistory | None) -> list[LinkEvent]:
    """Return the reverts of the lesson's commit, and the relands of the failure that it warns of."""
    # The source of a rollback's lesson is the failure itself, so reverting that does not go against the lesson.
    is_rollback = event.origin == Origin.ROLLBACK
    if is_rollback:
        relands = source.links_in(Relation.RELANDS)
        has_reverts = False
    else:
        relands = _find_relands_of_reverted(index, source)
        has_reverts = bool(source.links_in(Relation.REVERTS))
    if not has_reverts and not relands:
        return []

    if history and (is_rollback or history.find_carrier(source.key)):
        reverts = history.find_reverts(source.key) if has_reverts else []
        return reverts + history.keep_unreverted(relands)

    # A commit of another branch, or from before a shallow clone's edge, is judged by what became of it anywhere.
    reverts = find_reverts_in_force(index, source) if has_reverts else []
    good_relands = [link for link in drop_rewound(index, relands) if _has_succeeded(index, link.commit)]
    return reverts + good_relands


def _find_relands_of_reverted(index: Index, revert: Outcome) -> list[LinkEvent]:
    relands = []
    for link in revert.links_out(Relation.REVERTS):
        failure = outcome_of(index, link.target)
        if failure:
            relands += failure.links_in(Relation.RELANDS)
    return relands


def _has_succeeded(index: Index, commit: str) -> bool:
    outcome = outcome_of(index, commit)
    return outcome is not None and not outcome.failed
