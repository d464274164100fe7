"""The fold from events to a change's present state. It depends on the set of events, never on their order."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from gitevolve.memory.events.base import E, Event, of_type, pick_latest
from gitevolve.memory.events.change_events import (
    FAILURES,
    UNVERIFIED,
    Evidence,
    How,
    LinkEvent,
    OutcomeEvent,
    Relation,
    RewoundEvent,
    VerdictEvent,
)
from gitevolve.memory.events.lesson_events import LessonEvent
from gitevolve.memory.index.changes import ChangeRow, is_merged, read_changes_by_page
from gitevolve.memory.index.database import Index

SAME_CHANGE = (Relation.REWRITES, Relation.DUPLICATE_OF)
# The id of work that was never committed is shorter.
COMMIT_ID_LENGTH = 40

# For each commit that has carried one change, all the events that name that commit.
EventsByCarrier = dict[str, list[Event]]


class Outcome(NamedTuple):
    """One change, through all the commits that have carried it."""

    # Its current commit, or the id of work that was never committed.
    key: str
    # An outcome event with the current verdict and commit.
    line: OutcomeEvent
    events: EventsByCarrier

    @property
    def commit(self) -> str | None:
        return self.line.commit

    @property
    def note(self) -> str:
        return self.line.note

    @property
    def failed(self) -> bool:
        return self.line.evidence in FAILURES

    @property
    def rewound(self) -> bool:
        return self.line.rewound

    def note_on(self, key: str) -> str:
        """Return the note as one commit has it, for quoting: the current commit may be a copy that is never pushed."""
        own_outcome = find_own_outcome(key, self.events[key])
        return own_outcome.note if own_outcome else ""

    def of_type(self, event_type: type[E]) -> list[E]:
        return of_type(_flatten(self.events), event_type)

    def links_in(self, relation: str) -> list[LinkEvent]:
        """Return the links from other changes to this one, oldest first."""
        return _find_links_in(self.events, relation)

    def links_out(self, relation: str) -> list[LinkEvent]:
        """Return the links from this change to others, oldest first."""
        return _find_links_out(self.events, relation)


class Verdict(NamedTuple):
    evidence: str
    reason: str = ""


def outcome_of(index: Index, key: str) -> Outcome | None:
    """Return the present state of the change that a commit carries, or of a piece of uncommitted work."""
    events = _read_change(index, key)
    return _fold_untouched(index, key, events) or _fold(index, events)


def outcomes(index: Index) -> Iterator[Outcome]:
    """Yield one outcome for each change, newest first."""

    def fold_if_current(key: str) -> Outcome | None:
        outcome = outcome_of(index, key)
        if outcome and outcome.key == key:
            return outcome
        return None

    return filter(None, index.each(fold_if_current, sort_newest_first(read_changes_by_page(index))))


def sort_newest_first(rows: Iterable[ChangeRow]) -> Iterator[str]:
    """Yield the keys of rows that are in order of time already, with children before parents within each second."""
    for _, same_second in groupby(rows, key=lambda row: row.time):
        parents = {row.key: row.parent for row in same_second}
        yield from _sort_children_first(parents)


def describe_verdict(outcome: Outcome) -> str:
    """Return how a change went, in the words that a user sees."""
    evidence = outcome.line.evidence
    if outcome.rewound and not outcome.failed:
        return "rewound"
    if evidence == Evidence.COMMITTED:
        return "unverified"
    if evidence == Evidence.FIXED:
        return "fixed later"
    return evidence.replace("_", " ")


def drop_rewound(index: Index, links: list[LinkEvent]) -> list[LinkEvent]:
    """Return the links whose commit still counts: it has not been reset away."""
    return [link for link in links if not _is_all_rewound(_read_change(index, link.commit))]


def find_reverts_in_force(index: Index, outcome: Outcome) -> list[LinkEvent]:
    """Return the reverts of this change that have not themselves been reverted."""
    in_force = []
    for revert in drop_rewound(index, outcome.links_in(Relation.REVERTS)):
        undoings = links_to(index, revert.commit, Relation.REVERTS)
        if not drop_rewound(index, undoings):
            in_force.append(revert)
    return in_force


def carriers_of(index: Index, key: str) -> list[str]:
    """Return every commit that has carried a change, starting with `key` if that is one."""
    return [carrier for carrier in _read_change(index, key) if len(carrier) >= COMMIT_ID_LENGTH]


def links_to(index: Index, key: str, relation: str) -> list[LinkEvent]:
    """Return the links of one kind from other changes to this one, which need not have an outcome."""
    return _find_links_in(_read_change(index, key), relation)


def find_own_outcome(key: str, about: list[Event]) -> OutcomeEvent | None:
    """Return how one commit was classified: by its outcome, or by the link that joined it to an earlier one."""
    recorded = []
    carried = []
    for event in about:
        if (event.commit or event.id) != key:
            continue
        if isinstance(event, OutcomeEvent):
            recorded.append(event)
        elif isinstance(event, LinkEvent) and event.own_outcome:
            carried.append(event.own_outcome)
    versions = recorded or carried
    return pick_latest(versions) if versions else None


def is_rewound(about: list[Event]) -> bool:
    """Return whether the events that name a commit say that no branch or tag reaches it any more."""
    marks = of_type(about, RewoundEvent)
    return bool(marks) and pick_latest(marks).rewound


def _read_change(index: Index, key: str) -> EventsByCarrier:
    """Return the events of a commit, and of all the commits that rewrites and duplicates join it to."""
    events: EventsByCarrier = {}
    waiting = [key]
    while waiting:
        carrier = waiting.pop()
        if carrier in events:
            continue
        events[carrier] = index.about(carrier)
        for event in events[carrier]:
            if isinstance(event, LinkEvent) and event.relation in SAME_CHANGE:
                waiting += [event.commit, event.target]
    return events


def _fold_untouched(index: Index, key: str, events: EventsByCarrier) -> Outcome | None:
    """Return sooner what `_fold` gives for most commits: those that nothing has rewritten, judged, cited or undone."""
    if len(events) > 1:
        return None
    bearing = [event for event in events[key] if _bears_on_verdict(event, key)]
    if len(bearing) != 1:
        return None
    recorded = bearing[0]
    if not isinstance(recorded, OutcomeEvent) or recorded.evidence != Evidence.COMMITTED:
        return None
    if recorded.commit != key or recorded.id == key:
        return None
    evidence = Evidence.MERGED if is_merged(index, key) else Evidence.COMMITTED
    line = recorded.with_evidence(evidence)
    line.rewound = False
    return Outcome(key, line, events)


def _bears_on_verdict(event: Event, key: str) -> bool:
    """Return False for lessons, the commit's own links, and mere suspicions of it."""
    if isinstance(event, LinkEvent):
        is_suspicion = event.relation == Relation.FIXES and event.how != How.CITED
        return event.target == key and not is_suspicion
    return not isinstance(event, LessonEvent)


def _fold(index: Index, events: EventsByCarrier) -> Outcome | None:
    own_outcomes = {}
    for carrier, about in events.items():
        own_outcome = find_own_outcome(carrier, about)
        if own_outcome:
            own_outcomes[carrier] = own_outcome
    if not own_outcomes:
        return None

    key = _pick_current_key(events, own_outcomes)
    current = own_outcomes[key]
    is_commit = key != current.id
    verdict = _find_verdict(index, events, own_outcomes, key)
    # A change keeps the id of its first outcome through every rewrite.
    recorded = of_type(_flatten(events), OutcomeEvent) or [current]
    first = min(recorded, key=lambda event: (event.timestamp, event.id))

    line = current.with_evidence(verdict.evidence)
    # An outcome that a link carries has no type of its own.
    line.data["type"] = OutcomeEvent.TYPE
    line.id = first.id
    line.commit = key if is_commit else None
    line.rewound = is_commit and _is_all_rewound(events)
    if verdict.reason:
        line.verdict_reason = verdict.reason
    return Outcome(key, line, events)


def _pick_current_key(events: EventsByCarrier, own_outcomes: dict[str, OutcomeEvent]) -> str:
    """Return the carrier that best stands for the change today."""

    def rank(key: str) -> tuple[bool, bool, bool, str, bool, str]:
        links = of_type(events[key], LinkEvent)
        relations_in = {link.relation for link in links if link.target == key}
        is_commit = own_outcomes[key].id != key
        return (
            is_commit,
            not is_rewound(events[key]),
            Relation.REWRITES not in relations_in,
            own_outcomes[key].timestamp,
            Relation.DUPLICATE_OF not in relations_in,
            key,
        )

    return max(own_outcomes, key=rank)


def _find_verdict(index: Index, events: EventsByCarrier, own_outcomes: dict[str, OutcomeEvent], key: str) -> Verdict:
    """Return the strongest evidence: a revert, a failure, a fix that cites it, a validation, and last a merge."""
    if drop_rewound(index, _find_links_in(events, Relation.REVERTS)):
        return Verdict(Evidence.REVERTED)

    stated = _find_stated_verdict(events, own_outcomes, key)
    if stated.evidence in FAILURES:
        return stated

    fixes = _find_links_in(events, Relation.FIXES)
    if drop_rewound(index, [link for link in fixes if link.how == How.CITED]):
        return Verdict(Evidence.FIXED)

    is_commit = own_outcomes[key].id != key
    if stated.evidence not in UNVERIFIED or not is_commit:
        return stated
    if any(is_merged(index, carrier) for carrier in events):
        return Verdict(Evidence.MERGED)
    return Verdict(Evidence.COMMITTED)


def _find_stated_verdict(events: EventsByCarrier, own_outcomes: dict[str, OutcomeEvent], key: str) -> Verdict:
    """Return the latest validation or rollback or, if there is none, what the outcome itself says."""
    current = own_outcomes[key]
    verdicts = []
    for carrier, own_outcome in own_outcomes.items():
        # A run of the tests speaks only for the content that it ran on.
        if own_outcome.diff_hash != current.diff_hash:
            continue
        for verdict in of_type(events[carrier], VerdictEvent):
            if verdict.target == carrier:
                verdicts.append(verdict)
    if not verdicts:
        return Verdict(current.evidence)
    latest = pick_latest(verdicts)
    return Verdict(latest.evidence, latest.reason)


def _find_links_in(events: EventsByCarrier, relation: str) -> list[LinkEvent]:
    links = []
    for carrier, about in events.items():
        for link in of_type(about, LinkEvent):
            # A link within one change, such as from a fixup that was squashed in, says nothing of it.
            if link.relation == relation and link.target == carrier and link.commit not in events:
                links.append(link)
    return _sort_distinct(links)


def _find_links_out(events: EventsByCarrier, relation: str) -> list[LinkEvent]:
    links = []
    for carrier, about in events.items():
        for link in of_type(about, LinkEvent):
            if link.relation == relation and link.commit == carrier and link.target not in events:
                links.append(link)
    return _sort_distinct(links)


def _sort_distinct(links: list[LinkEvent]) -> list[LinkEvent]:
    """Return the links oldest first, with one of each that several clones wrote."""
    by_order = {(link.timestamp, link.commit, link.target, link.how): link for link in links}
    return [by_order[order] for order in sorted(by_order)]


def _is_all_rewound(events: EventsByCarrier) -> bool:
    """Return whether a change was committed, and every commit that carried it has been reset away."""
    has_commit = False
    for carrier, about in events.items():
        is_commit = any(event.commit == carrier for event in about)
        if not is_commit:
            continue
        if not is_rewound(about):
            return False
        has_commit = True
    return has_commit


def _flatten(events: EventsByCarrier) -> list[Event]:
    flat = []
    for about in events.values():
        flat += about
    return flat


def _sort_children_first(parents: dict[str, str | None]) -> list[str]:
    """Order the commits of one second. Scripts and rebases make many, and they need not have been learned in order."""
    if len(parents) == 1:
        return list(parents)
    oldest_first: dict[str, None] = {}
    for newest in reversed(parents):
        lineage: list[str] = []
        key: str | None = newest
        while key is not None and key in parents and key not in oldest_first:
            # A replaced or grafted commit can be its own ancestor.
            if len(lineage) == len(parents):
                break
            lineage.append(key)
            key = parents[key]
        oldest_first |= dict.fromkeys(reversed(lineage))
    return list(reversed(oldest_first))
