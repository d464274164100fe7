"""Counts over time, in few enough periods to draw."""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple

from gitevolve.memory.evidence import seconds
from gitevolve.memory.outcomes import Outcome, verdict_words

MAX_PERIODS = 120
MONTHS = {"month": 1, "quarter": 3, "year": 12, "decade": 120}
DAYS = {"day": 1, "week": 7}


class Change(NamedTuple):
    """As much of an outcome as the page counts."""

    day: date
    # "trivial" for any change that is not significant.
    kind: str
    verdict: str
    signals: list[str]
    paths: list[str]


def as_change(outcome: Outcome) -> Change:
    line = outcome.line
    day = datetime.fromtimestamp(max(seconds(line), 0), UTC).date()
    if not line["significant"]:
        return Change(day, "trivial", verdict_words(outcome), [], [])
    paths = line["paths"] if line["kind"] == "fix" and not outcome.failed else []
    return Change(day, line["kind"], verdict_words(outcome), line["signals"], paths)


def timeline(changes: list[Change]) -> dict[str, Any]:
    """Each series has a count for each of `periods`, which are given by their first days."""
    if not changes:
        return {"unit": "day", "periods": [], "kinds": {}, "verdicts": {}, "signals": {}}
    first, last = min(change.day for change in changes), max(change.day for change in changes)
    units = [*DAYS, *MONTHS]
    unit = next((unit for unit in units if _number(last, unit) - _number(first, unit) < MAX_PERIODS), units[-1])
    numbers = range(_number(first, unit), _number(last, unit) + 1)
    counts: dict[str, defaultdict[str, Counter[int]]] = {
        n: defaultdict(Counter) for n in ("kinds", "verdicts", "signals")
    }
    for change in changes:
        number = _number(change.day, unit)
        counts["kinds"][change.kind][number] += 1
        counts["verdicts"][change.verdict][number] += 1
        for signal in change.signals:
            counts["signals"][signal][number] += 1
    series = {
        group: {name: [count[number] for number in numbers] for name, count in named.items()}
        for group, named in counts.items()
    }
    return {"unit": unit, "periods": [_first_day(number, unit).isoformat() for number in numbers], **series}


def _number(day: date, unit: str) -> int:
    return (day - date.min).days // DAYS[unit] if unit in DAYS else (day.year * 12 + day.month - 1) // MONTHS[unit]


def _first_day(number: int, unit: str) -> date:
    if unit in DAYS:
        # The calendar's first day was a Monday, so weeks start on one.
        return date.min + timedelta(number * DAYS[unit])
    year, month = divmod(number * MONTHS[unit], 12)
    return date(year, month + 1, 1)
