"""Searching the index by words and paths, and the form that text takes on its way in."""

import json
import re
from collections.abc import Iterable

from gitevolve.memory.index.database import Index

TABLES = """
-- The owner of each row of `search`: a change's key, or the id of a lesson that comes from none.
CREATE TABLE documents (n INTEGER PRIMARY KEY, owner TEXT);
CREATE INDEX documents_by_owner ON documents (owner);
CREATE VIRTUAL TABLE search USING fts5 (
    title, body, paths, code, content='', tokenize='porter unicode61 remove_diacritics 2'
);
"""

# Scripts that put no spaces between words: Thai, kana, Han and Hangul.
UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+"
COMPOUND = r"\b[^\W_]*(?:_|[a-z][A-Z])\w*"
CAMEL_HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
# How well a document matches, the lower the better. The weights are of title, body, paths and code.
RANK = "bm25(search, 4, 1, 1, 1)"


def searchable(text: str) -> str:
    """Return text with identifiers both whole and in parts, and unspaced scripts as overlapping pairs."""
    if not text.isascii():
        text = re.sub(UNSPACED, _split_into_pairs, text)
    return re.sub(COMPOUND, _split_identifier, text)


def one_word(name: str) -> str:
    """Return an identifier as the index has it whole."""
    return name.replace("_", "")


def add_document(index: Index, owner: str, title: str, body: str, paths: Iterable[str], code: Iterable[str]) -> None:
    """Let these texts find their `owner`: a change's key, or the id of a lesson that comes from none."""
    number = index.execute("INSERT INTO documents VALUES (NULL, ?)", (owner,)).lastrowid
    columns = map(searchable, (title, body, " ".join(paths), " ".join(code)))
    index.execute("INSERT INTO search (rowid, title, body, paths, code) VALUES (?, ?, ?, ?, ?)", (number, *columns))


def count_documents(index: Index) -> int:
    return int(index.value("SELECT max(n) FROM documents") or 0)


def count_documents_with(index: Index, term: str) -> int:
    return int(index.value("SELECT count() FROM search WHERE search MATCH ?", _quote_term(term)))


def find_documents(index: Index, terms: list[str], limit: int, owners: Iterable[str]) -> dict[int, str]:
    """Return the owner of each of the best `limit` documents for any of the terms, and of all those of `owners`."""
    best = f"SELECT rowid FROM search WHERE search MATCH ?1 ORDER BY {RANK} LIMIT {limit}"
    query = f"SELECT n, owner FROM documents WHERE n IN ({best}) OR owner IN (SELECT value FROM json_each(?2))"
    return dict(index.execute(query, (_quote_any(terms), json.dumps(list(owners)))))


def find_documents_titled(index: Index, terms: list[str]) -> list[int]:
    """Return the documents that have any of these terms in their title."""
    if not terms:
        return []
    return index.column("SELECT rowid FROM search WHERE search MATCH ?", f"title : ({_quote_any(terms)})")


def score_documents(index: Index, term: str, numbers: Iterable[int]) -> dict[int, float]:
    """Return the BM25 score of each of these documents that has the term."""
    query = f"SELECT rowid, -{RANK} FROM search WHERE search MATCH ? AND +rowid IN (SELECT value FROM json_each(?))"
    return dict(index.execute(query, (_quote_term(term), json.dumps(list(numbers)))))


def is_known_path(index: Index, path: str) -> bool:
    return index.value("SELECT n FROM paths WHERE path = ?", path) is not None


def find_paths_ending(index: Index, ending: str, limit: int) -> list[str]:
    return index.column("SELECT path FROM paths WHERE substr(path, ?) = ? LIMIT ?", -len(ending), ending, limit)


def find_files_in(index: Index, folder: str, limit: int) -> list[int]:
    """Return the numbers of the known paths below a folder."""
    # "0" is the character after "/".
    return index.column("SELECT n FROM paths WHERE path > ?1 || '/' AND path < ?1 || '0' LIMIT ?2", folder, limit)


def find_changes_touching(index: Index, files: list[int], before_number: int) -> list[str]:
    """Return the keys of the significant changes to these files, newest first, of those learned before a change."""
    query = """
        SELECT changes.key FROM json_each(?) CROSS JOIN touches ON touches.path = value CROSS JOIN changes ON n = change
        WHERE n < ? GROUP BY n ORDER BY changes.time DESC, n DESC"""
    return index.column(query, json.dumps(files), before_number)


def count_changes(index: Index) -> int:
    return int(index.value("SELECT max(n) FROM changes") or 0)


def find_newest_time(index: Index, before_number: int) -> int:
    """Return the time of the newest change, of those learned before a change."""
    return int(index.value("SELECT time FROM changes WHERE n < ? ORDER BY time DESC LIMIT 1", before_number) or 0)


def _quote_any(terms: list[str]) -> str:
    return " OR ".join(map(_quote_term, terms))


def _quote_term(term: str) -> str:
    """Return a term, which holds only letters and digits, as an FTS phrase."""
    # Unspaced scripts are indexed in pairs, so one character is a prefix.
    if len(term) == 1 and not term.isascii():
        return f'"{term}"*'
    return f'"{term}"'


def _split_identifier(found: re.Match[str]) -> str:
    name = found[0]
    # The tokenizer splits at underscores by itself.
    is_one_case = name.islower() or name.isupper()
    parts = name if is_one_case else re.sub(CAMEL_HUMP, " ", name)
    return f"{one_word(name)} {parts}"


def _split_into_pairs(found: re.Match[str]) -> str:
    run = found[0]
    pairs = [run[start : start + 2] for start in range(max(1, len(run) - 1))]
    return f" {' '.join(pairs)} "
