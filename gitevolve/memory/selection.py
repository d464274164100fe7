"""Choosing outcomes for the log."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitevolve.core.patterns import matches, translate
from gitevolve.memory.events.legacy_evidence import EVIDENCE, UNVERIFIED, seconds
from gitevolve.memory.index.database import Index
from gitevolve.memory.outcomes import Outcome, outcomes

STATUSES = ("success", "failed", "unverified", "significant", "trivial", "rewound", *EVIDENCE)


class Selection(NamedTuple):
    """An outcome must fit every field that is set, and any one of a field's values."""

    signals: Sequence[str] = ()
    kinds: Sequence[str] = ()
    statuses: Sequence[str] = ()
    paths: Sequence[str] = ()
    since: int | None = None
    until: int | None = None
    rewound: bool = False


def selected(index: Index, wanted: Selection) -> Iterator[Outcome]:
    """Newest first. Work that was reset away is left out unless it failed or is asked for."""
    patterns = translate(path for path in wanted.paths if path != ".")
    for outcome in outcomes(index):
        line, when = outcome.line, seconds(outcome.line)
        if wanted.since is not None and when < wanted.since:
            return
        if outcome.rewound and not (wanted.rewound or outcome.failed or "rewound" in wanted.statuses):
            continue
        choices = (
            (wanted.signals, line["signals"]),
            (wanted.kinds, [line["kind"]]),
            (wanted.statuses, _statuses(outcome)),
        )
        in_paths = not patterns or any(path in wanted.paths or matches(patterns, path) for path in line["paths"])
        in_time = wanted.until is None or when <= wanted.until
        if in_paths and in_time and all(not asked or set(asked) & set(held) for asked, held in choices):
            yield outcome


def _statuses(outcome: Outcome) -> list[str]:
    line = outcome.line
    flags = {"unverified": line["evidence"] in UNVERIFIED, "rewound": outcome.rewound}
    flags |= {"significant": line["significant"], "trivial": not line["significant"]}
    return [line["outcome"]["status"], line["evidence"], *(name for name, holds in flags.items() if holds)]
