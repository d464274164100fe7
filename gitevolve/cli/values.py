"""Types for the values of options and arguments, so that a command gets only what it can work with."""

import locale
import os
import re
import sys
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

import click

# More than any memory holds, and few enough for SQLite, git and `islice` on every platform.
LARGEST_COUNT = 2**31 - 1
DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}
NAMED_SPANS = {"today": "0 days", "yesterday": "1 day"}
SPAN = rf"(\d+)[ .]?({'|'.join(DAYS)})s?(?:[ .]ago)?"
DAY_ALONE = r"[\d-]{8,10}"


class Count(click.types.IntParamType):
    """A whole number from 1. A huge one means "all", as its user does."""

    name = "count"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        count = int(click.IntRange(min=1).convert(value, param, ctx))
        return min(count, LARGEST_COUNT)


class Text(click.types.StringParamType):
    """Words to keep or to search for. What is not UTF-8 was typed in the locale's own encoding."""

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> str:
        text = str(value)
        if sys.platform == "win32" or not re.search("[\udc80-\udcff]", text):
            return text
        return os.fsencode(text).decode(locale.getencoding(), errors="replace")


class PlainChoice(click.Choice[str]):
    """A choice that may also be typed as the output names it, in any letter case."""

    def __init__(self, choices: Iterable[str], plain_names: Mapping[str, str]) -> None:
        super().__init__(list(choices), case_sensitive=False)
        self._by_plain_name = {name.lower(): choice for choice, name in plain_names.items()}

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return super().convert(self._by_plain_name.get(str(value).lower(), value), param, ctx)


COUNT = Count()
TEXT = Text()


def spell_as_stored(path: str) -> str:
    """Return a path as memory has it, with each byte that is not UTF-8 written as an escape."""
    return path.encode(errors="surrogateescape").decode(errors="backslashreplace")


def read_moment(context: click.Context, parameter: click.Parameter, typed: str | None) -> int | None:
    """Return a date or a span such as `2 weeks ago` in seconds since the epoch. A day given to --until counts whole."""
    if typed is None:
        return None
    try:
        moment = _parse_moment(typed)
        if typed.lower() in NAMED_SPANS or re.fullmatch(DAY_ALONE, typed):
            moment = moment.replace(hour=0, minute=0, second=0)
            if parameter.name == "until":
                moment = moment.replace(hour=23, minute=59, second=59)
    except (ValueError, OverflowError):
        raise click.BadParameter(f"{typed} is neither a date like 2026-03-01 nor a span like '2 weeks ago'.") from None
    # The system cannot place far-off local times (on Windows, any before 1970), and no commit is that old or new.
    if moment.year <= 1970 or moment.year >= 3000:
        return int((moment.replace(tzinfo=None) - datetime(1970, 1, 1)).total_seconds())
    return int(moment.timestamp())


def _parse_moment(typed: str) -> datetime:
    # Not git's date parser, which reads any nonsense as "now".
    span = re.fullmatch(SPAN, NAMED_SPANS.get(typed.lower(), typed.lower()))
    if span:
        return datetime.now() - timedelta(days=int(span[1]) * DAYS[span[2]])
    return datetime.fromisoformat(typed)
