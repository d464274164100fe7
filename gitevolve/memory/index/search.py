"""The full-text part of the index, and the form that text takes on its way in."""

import re
from collections.abc import Iterable

from gitevolve.memory.index.database import Index

# Scripts that put no spaces between words: Thai, kana, Han and Hangul.
UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+"
COMPOUND = r"\b[^\W_]*(?:_|[a-z][A-Z])\w*"
CAMEL_HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"


def searchable(text: str) -> str:
    """Identifiers both whole and in parts, and unspaced scripts as overlapping pairs. The tokenizer does the rest."""
    if not text.isascii():
        text = re.sub(UNSPACED, lambda run: f" {' '.join(_pairs(run[0]))} ", text)
    return re.sub(COMPOUND, lambda name: _whole_and_parts(name[0]), text)


def one_word(name: str) -> str:
    """An identifier as the index has it whole."""
    return name.replace("_", "")


def add_document(index: Index, owner: str, title: str, body: str, paths: Iterable[str], code: Iterable[str]) -> None:
    number = index.execute("INSERT INTO documents VALUES (NULL, ?)", (owner,)).lastrowid
    columns = map(searchable, (title, body, " ".join(paths), " ".join(code)))
    index.execute("INSERT INTO search (rowid, title, body, paths, code) VALUES (?, ?, ?, ?, ?)", (number, *columns))


def _whole_and_parts(name: str) -> str:
    parts = name if name.islower() or name.isupper() else re.sub(CAMEL_HUMP, " ", name)
    return f"{one_word(name)} {parts}"


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(max(1, len(run) - 1))]
