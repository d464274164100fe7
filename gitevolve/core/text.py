"""Making anyone's text safe and short enough to show."""

import re
import time

ESCAPE_SEQUENCE = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
ELLIPSIS = "..."
DAY_SECONDS = 86400
AGE_UNITS = (("year", 365 * DAY_SECONDS), ("month", 30 * DAY_SECONDS), ("day", DAY_SECONDS))


def printable(text: str) -> str:
    """Return the text without terminal escapes, control characters and direction overrides. Tabs and newlines stay."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return re.sub(f"{ESCAPE_SEQUENCE}|{CONTROL}", "", text)


def one_line(text: str, width: int = 200) -> str:
    """Return printable text on one line, cut to a width."""
    folded = " ".join(printable(text).split())
    if len(folded) <= width:
        return folded
    return folded[: width - len(ELLIPSIS)].rstrip() + ELLIPSIS


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return a number with its noun, as in "1 file" and "1,200 files"."""
    if count != 1:
        noun = plural or f"{noun}s"
    return f"{count:,} {noun}"


def age(seconds_since_epoch: float) -> str:
    """Return how long ago a time was, as in "3 months ago"."""
    elapsed = time.time() - seconds_since_epoch
    for unit, unit_seconds in AGE_UNITS:
        count = int(elapsed // unit_seconds)
        if count >= 1:
            return f"{counted(count, unit)} ago"
    return "today"
