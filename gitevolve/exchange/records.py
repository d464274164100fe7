"""One object from another tool's store or from the Hub, read leniently. Its text comes out redacted and bounded."""

import math
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import one_line
from gitevolve.memory.events.fields import Json
from gitevolve.memory.redact import redact

MAX_ITEMS = 20
TEXT_WIDTH = 200
# Read past the width that is kept, so that a secret on the edge is seen whole.
REDACTION_MARGIN = 4_000


class ImportProblem(NamedTuple):
    """Why the record at a line of a file was not imported."""

    file: str
    line: int
    problem: str


class ForeignRecord(NamedTuple):
    """A JSON object that someone else wrote. A field of the wrong type reads as an absent one.

    Keys are dotted paths, such as `outcome.status`. What is to be stored comes from `text`, `texts` or `required`.
    """

    data: Json
    file: str = ""
    line: int = 0
    # Its own text, where that is one line of a JSONL file or a whole rule file.
    raw: str = ""
    # Where its project lived. Paths under these are made relative.
    folders: Sequence[str] = ()

    def has(self, name: str) -> bool:
        """Return whether it has a top-level key, whatever the value."""
        return name in self.data

    def get(self, key: str) -> Any:
        value: Any = self.data
        for name in key.split("."):
            if not isinstance(value, dict):
                return None
            value = value.get(name)
        return value

    def nested(self, key: str) -> "ForeignRecord | None":
        """Return the object under a key, if there is one."""
        value = self.get(key)
        return ForeignRecord(value) if isinstance(value, dict) else None

    def plain(self, *keys: str) -> str:
        """Return the first of these values that is set, as written. For comparing and for ids, never to be stored."""
        for key in keys:
            value = self.get(key)
            if type(value) is int:
                return str(value)
            if isinstance(value, str) and value.strip():
                return value.strip()
        return ""

    def word(self, key: str) -> str:
        """Return a value in lower case, to compare with the known ones."""
        return self.plain(key).lower()

    def items(self, key: str) -> list[str]:
        """Return a list's strings as written. A lone string counts as a list of one."""
        value = self.get(key)
        if not isinstance(value, list):
            value = [value]
        return _keep_strings(value)

    def text(self, key: str, width: int = TEXT_WIDTH) -> str:
        return clean_text(self.plain(key), width, self.folders)

    def texts(self, key: str, width: int = TEXT_WIDTH, limit: int = MAX_ITEMS) -> list[str]:
        return clean_texts(self.items(key), width, limit, self.folders)

    def required(self, key: str, width: int = TEXT_WIDTH) -> str:
        """Return a text without which the record is of no use."""
        text = self.text(key, width)
        if not text:
            raise EvolveError(f'its "{key}" is missing or empty')
        return text

    def number(self, key: str) -> float | None:
        """Return a finite number, which may be written as text."""
        try:
            value = float(str(self.get(key)))
        except ValueError:
            return None
        return value if math.isfinite(value) else None

    def fraction(self, key: str) -> float | None:
        """Return a number from 0 to 1."""
        value = self.number(key)
        if value is None or not 0 <= value <= 1:
            return None
        return value

    def time(self, *keys: str) -> int | None:
        """Return the first of these dates that is set, in seconds since the epoch. One with no zone is UTC."""
        for key in keys:
            written = self.plain(key)
            if not written:
                continue
            try:
                moment = datetime.fromisoformat(written)
                if moment.tzinfo is None:
                    moment = moment.replace(tzinfo=UTC)
                return int(moment.timestamp())
            except (ValueError, OverflowError):
                raise EvolveError(f"its {key} is not an ISO date: {self.text(key, width=40)}") from None
        return None


def clean_lines(text: str, width: int, folders: Sequence[str] = ()) -> str:
    """Return the start of a text, redacted, and with the paths under `folders` made relative."""
    text = text[: width + REDACTION_MARGIN]
    for folder in folders:
        if folder in text:
            text = _make_paths_relative(text, folder)
    return redact(text)[:width]


def clean_text(text: str, width: int = TEXT_WIDTH, folders: Sequence[str] = ()) -> str:
    """Return a text as `clean_lines` does, but on one line."""
    lines = clean_lines(text, width + REDACTION_MARGIN, folders)
    return one_line(lines, width)


def clean_texts(
    texts: Iterable[str], width: int = TEXT_WIDTH, limit: int = MAX_ITEMS, folders: Sequence[str] = ()
) -> list[str]:
    """Return the first texts of a list, each cleaned, without blanks or repeats."""
    first_texts = _keep_strings(texts)[:limit]
    return keep_distinct(clean_text(text, width, folders) for text in first_texts)


def keep_distinct(texts: Iterable[str]) -> list[str]:
    """Return the texts that are not empty, each once, in their order."""
    return [text for text in dict.fromkeys(texts) if text]


def join_present(separator: str, *parts: str) -> str:
    """Join the parts that are not empty."""
    return separator.join(part for part in parts if part)


def _keep_strings(items: Iterable[object]) -> list[str]:
    strings = []
    for item in items:
        if isinstance(item, str) and item.strip():
            strings.append(item.strip())
    return strings


def _make_paths_relative(text: str, folder: str) -> str:
    def shorten(match: re.Match[str]) -> str:
        # With nothing after it, the path is the project's own folder.
        return "" if match["separator"] else "."

    pattern = rf"(?<![\w.]){re.escape(folder)}(?:(?P<separator>[/\\])(?=\S)|(?![\w-]))"
    return re.sub(pattern, shorten, text)
