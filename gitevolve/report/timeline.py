"""Counts of changes over time, in few enough periods to draw."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from gitevolve.core.plain_words import name_signal
from gitevolve.core.text import one_line
from gitevolve.memory.outcomes import Outcome, describe_verdict

MAX_PERIODS = 120
DAYS_IN = {"day": 1, "week": 7}
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12, "decade": 120}
TRIVIAL = "trivial"


class Tally(NamedTuple):
    """What one change adds to the counts."""

    day: date
    # TRIVIAL for any change that is not significant.
    kind: str
    verdict: str
    signals: list[str]


@dataclass
class Timeline:
    """Each series has a count for each of `periods`, which are given by their first days."""

    unit: str
    periods: list[str]
    kinds: dict[str, list[int]]
    verdicts: dict[str, list[int]]
    signals: dict[str, list[int]]


def find_day(outcome: Outcome) -> date:
    """Return the day of a change, in UTC."""
    return datetime.fromtimestamp(max(outcome.line.time, 0), UTC).date()


def tally_outcome(outcome: Outcome) -> Tally:
    line = outcome.line
    if not line.significant:
        return Tally(find_day(outcome), TRIVIAL, describe_verdict(outcome), [])
    signals = [one_line(name_signal(signal)) for signal in line.signals]
    return Tally(find_day(outcome), line.kind, describe_verdict(outcome), signals)


def build_timeline(tallies: list[Tally]) -> Timeline:
    if not tallies:
        return Timeline("day", [], {}, {}, {})
    first = min(tally.day for tally in tallies)
    last = max(tally.day for tally in tallies)
    unit = _choose_unit(first, last)
    numbers = range(_number_period(first, unit), _number_period(last, unit) + 1)
    periods = [_find_first_day(number, unit).isoformat() for number in numbers]
    timeline = Timeline(unit, periods, {}, {}, {})

    def count(series: dict[str, list[int]], name: str, position: int) -> None:
        if name not in series:
            series[name] = [0] * len(periods)
        series[name][position] += 1

    for tally in tallies:
        position = _number_period(tally.day, unit) - numbers.start
        count(timeline.kinds, tally.kind, position)
        count(timeline.verdicts, tally.verdict, position)
        for signal in tally.signals:
            count(timeline.signals, signal, position)
    return timeline


def _choose_unit(first: date, last: date) -> str:
    """Return the shortest period that gives no more than MAX_PERIODS bars."""
    for unit in (*DAYS_IN, *MONTHS_IN):
        if _number_period(last, unit) - _number_period(first, unit) < MAX_PERIODS:
            return unit
    return "decade"


def _number_period(day: date, unit: str) -> int:
    """Return how many whole periods lie between the calendar's start and a day."""
    if unit in DAYS_IN:
        return (day - date.min).days // DAYS_IN[unit]
    months = day.year * 12 + day.month - 1
    return months // MONTHS_IN[unit]


def _find_first_day(number: int, unit: str) -> date:
    if unit in DAYS_IN:
        # The calendar's first day was a Monday, so weeks start on one.
        return date.min + timedelta(number * DAYS_IN[unit])
    year, month = divmod(number * MONTHS_IN[unit], 12)
    return date(year, month + 1, 1)
