"""One object from another tool's store or from the Hub, read leniently. Its text comes out redacted and bounded."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import one_line
from gitevolve.memory.redact import redact

MAX_ITEMS = 20
# Read past the width that is kept, so that a secret on the edge is seen whole.
REDACTION_MARGIN = 4_000


class Record(NamedTuple):
    """A field of the wrong type reads as an absent one. Keys are dotted paths: `outcome.status`."""

    data: dict[str, Any]
    file: str = ""
    line: int = 0
    # Its own text, where that is one line of a JSONL file or a whole rule file.
    raw: str = ""
    # Where its project lived. Paths under these are made relative.
    folders: Sequence[str] = ()

    def get(self, key: str) -> Any:
        value: Any = self.data
        for name in key.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def plain(self, key: str) -> str:
        """As written, for comparing and for ids. Never to be stored."""
        value = self.get(key)
        return value.strip() if isinstance(value, str) else str(value) if type(value) is int else ""

    def word(self, key: str) -> str:
        return self.plain(key).lower()

    def items(self, key: str) -> list[str]:
        """As written. A lone string counts as a list of one."""
        value = self.get(key)
        listed = value if isinstance(value, list) else [value]
        return [item.strip() for item in listed if isinstance(item, str) and item.strip()]

    def text(self, key: str, width: int = 200) -> str:
        return self.clean(self.plain(key), width)

    def texts(self, key: str, width: int = 200, limit: int = MAX_ITEMS) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.clean(item, width) for item in self.items(key)[:limit]))))

    def required(self, key: str, width: int = 200) -> str:
        if text := self.text(key, width):
            return text
        raise EvolveError(f'its "{key}" is missing or empty')

    def clean(self, text: str, width: int) -> str:
        return one_line(self.clean_lines(text, width + REDACTION_MARGIN), width)

    def clean_lines(self, text: str, width: int) -> str:
        text = text[: width + REDACTION_MARGIN]
        for folder in (folder for folder in self.folders if folder in text):
            inside = rf"(?<![\w.]){re.escape(folder)}(?:([/\\])(?=\S)|(?![\w-]))"
            text = re.sub(inside, lambda found: "" if found[1] else ".", text)
        return redact(text)[:width]

    def fraction(self, key: str) -> float | None:
        value = self.number(key)
        return value if value is not None and 0 <= value <= 1 else None

    def number(self, key: str) -> float | None:
        """Finite, and written as a number or as text."""
        try:
            value = float(str(self.get(key)))
        except ValueError:
            return None
        return value if math.isfinite(value) else None

    def time(self, *keys: str) -> int | None:
        """From the first key that is set. A time with no zone is UTC."""
        key = next((key for key in keys if self.plain(key)), None)
        if key is None:
            return None
        try:
            moment = datetime.fromisoformat(self.plain(key))
            return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
        except (ValueError, OverflowError):
            raise EvolveError(f"its {key} is not an ISO date: {self.text(key, 40)}") from None


class Problem(NamedTuple):
    file: str
    line: int
    problem: str
