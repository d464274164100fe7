"""Making anyone's text safe and short enough to show."""

import re
import time

ESCAPE_SEQUENCE = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
AGE_UNITS = (("year", 365 * 86400), ("month", 30 * 86400), ("day", 86400))


def printable(text: str) -> str:
    """Without terminal escapes, control characters and direction overrides; tabs and newlines stay."""
    return text if text.isprintable() else re.sub(f"{ESCAPE_SEQUENCE}|{CONTROL}", "", text)


def one_line(text: str, width: int = 200) -> str:
    folded = " ".join(printable(text).split())
    return folded if len(folded) <= width else folded[: width - 3].rstrip() + "..."


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def age(seconds_since_epoch: float) -> str:
    elapsed = time.time() - seconds_since_epoch
    return next((f"{counted(int(elapsed // span), unit)} ago" for unit, span in AGE_UNITS if elapsed >= span), "today")
