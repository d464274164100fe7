"""Choosing outcomes for the log."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gitevolve.core.patterns import Patterns, matches, translate
from gitevolve.memory.events.change_events import GRADES, UNVERIFIED
from gitevolve.memory.index.database import Index
from gitevolve.memory.outcomes import Outcome, outcomes

STATUSES = ("success", "failed", "unverified", "significant", "trivial", "rewound", *map(str, GRADES))


class Selection(NamedTuple):
    """An outcome must fit every field that is set, and any one of a field's values."""

    signals: Sequence[str] = ()
    kinds: Sequence[str] = ()
    statuses: Sequence[str] = ()
    paths: Sequence[str] = ()
    since: int | None = None
    until: int | None = None
    rewound: bool = False


def select_outcomes(index: Index, wanted: Selection) -> Iterator[Outcome]:
    """Yield the outcomes that fit, newest first. Work that was reset away is left out unless it failed or is wanted."""
    patterns = translate(path for path in wanted.paths if path != ".")
    wants_rewound = wanted.rewound or "rewound" in wanted.statuses
    for outcome in outcomes(index):
        when = outcome.line.time
        if wanted.since is not None and when < wanted.since:
            return
        if wanted.until is not None and when > wanted.until:
            continue
        if outcome.rewound and not outcome.failed and not wants_rewound:
            continue
        if patterns and not _touches_paths(outcome, wanted.paths, patterns):
            continue
        if (
            _has_any(wanted.signals, outcome.line.signals)
            and _has_any(wanted.kinds, [outcome.line.kind])
            and _has_any(wanted.statuses, _list_statuses(outcome))
        ):
            yield outcome


def _touches_paths(outcome: Outcome, names: Sequence[str], patterns: Patterns) -> bool:
    # A file whose name has brackets in it does not match that name as a pattern.
    return any(path in names or matches(patterns, path) for path in outcome.line.paths)


def _has_any(wanted: Sequence[str], held: Iterable[str]) -> bool:
    """Return whether nothing is asked for, or one of the values that are is held."""
    return not wanted or not set(wanted).isdisjoint(held)


def _list_statuses(outcome: Outcome) -> list[str]:
    line = outcome.line
    statuses = [line.result.status, line.evidence]
    statuses.append("significant" if line.significant else "trivial")
    if line.evidence in UNVERIFIED:
        statuses.append("unverified")
    if outcome.rewound:
        statuses.append("rewound")
    return statuses
