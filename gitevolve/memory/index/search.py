"""Searching the index by words and paths, and the form that text takes on its way in."""

import json
import math
import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from functools import lru_cache
from typing import NamedTuple

from gitevolve.memory.index.database import Index

TOKENIZER = "tokenize='porter unicode61 remove_diacritics 2'"
TABLES = f"""
-- The owner of each row of `search`: a change's key, or the id of a lesson that comes from none.
CREATE TABLE documents (n INTEGER PRIMARY KEY, owner TEXT);
CREATE INDEX documents_by_owner ON documents (owner);
-- The owners that add to the tests.
CREATE TABLE tested (owner TEXT PRIMARY KEY) WITHOUT ROWID;
-- The first four columns are in the previous release's order, since the hooks may read its index.
CREATE VIRTUAL TABLE search USING fts5 (title, body, places, code, changelog, tests, content='', {TOKENIZER});
"""

# Scripts that put no spaces between words: Thai, kana, Han and Hangul.
UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+"
COMPOUND = r"\b[^\W_]*(?:_|[a-z][A-Z])\w*"
CAMEL_HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])"
# How well a document matches, the lower the better. There is a weight for each column.
RANK = "bm25(search, 2.5, 1, 1, 0.5, 3, 0.8)"
# What FTS5 takes as the rarity of a term that half of the documents have.
LEAST_RARITY = 1e-6


class Document(NamedTuple):
    """The redacted texts by which something is found, as the columns of `search`."""

    title: str
    body: str
    # Paths, and the names of functions.
    places: str
    code: str
    changelog: str = ""
    tests: str = ""


def searchable(text: str) -> str:
    """Return text with identifiers both whole and in parts, and unspaced scripts as overlapping pairs."""
    if not text.isascii():
        text = re.sub(UNSPACED, _split_into_pairs, text)
    return re.sub(COMPOUND, lambda found: _split_identifier(found[0]), text)


def one_word(name: str) -> str:
    """Return an identifier as the index has it whole."""
    return name.replace("_", "")


def add_document(index: Index, owner: str, title: str, body: str, paths: Iterable[str], code: Iterable[str]) -> None:
    """Let these texts find their `owner`: a change's key, or the id of a lesson that comes from none."""
    insert_document(index, owner, Document(title, body, " ".join(paths), " ".join(code)))


def insert_document(index: Index, owner: str, document: Document) -> None:
    """Let a document find its owner, which may have several."""
    number = index.execute("INSERT INTO documents VALUES (NULL, ?)", (owner,)).lastrowid
    insert = "INSERT INTO search (rowid, title, body, places, code, changelog, tests) VALUES (?, ?, ?, ?, ?, ?, ?)"
    index.execute(insert, (number, *map(searchable, document)))
    if document.tests:
        index.execute("INSERT OR IGNORE INTO tested VALUES (?)", (owner,))


def find_stems(words: list[str]) -> dict[str, str]:
    """Return the form in which the index has each word. It is the same for "leak", "leaks" and "leaking"."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE VIRTUAL TABLE words USING fts5 (word, content='', columnsize=0, {TOKENIZER})")
        database.execute("CREATE VIRTUAL TABLE stems USING fts5vocab (words, instance)")
        database.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", enumerate(words))
        rows = database.execute("SELECT doc, group_concat(term) FROM stems GROUP BY doc")
        return {words[number]: stem for number, stem in rows}


def count_documents(index: Index) -> int:
    return int(index.value("SELECT max(n) FROM documents") or 0)


def count_documents_with(index: Index, term: str) -> int:
    return int(index.value("SELECT count() FROM search WHERE search MATCH ?", _quote_term(term)))


def measure_term(index: Index, term: str, count: int) -> dict[str, float]:
    """Return how strongly each owner has a term that `count` documents have: 1 for once in an average message."""
    # BM25 is this strength times a rarity. FTS5's rarity falls to nothing in a small index, so it is divided out.
    rarity = math.log((count_documents(index) - count + 0.5) / (count + 0.5))
    query = f"SELECT owner, -{RANK} / ? FROM search CROSS JOIN documents ON n = search.rowid WHERE search MATCH ?"
    # Of an owner's documents the strongest comes last, and so counts.
    return dict(index.execute(f"{query} ORDER BY 2", (max(rarity, LEAST_RARITY), _quote_term(term))))


def find_with_phrase(index: Index, words: Iterable[str]) -> list[str]:
    """Return the owners that have these words next to each other."""
    query = "SELECT DISTINCT owner FROM search CROSS JOIN documents ON n = search.rowid WHERE search MATCH ?"
    return index.column(query, _quote_term(" ".join(words)))


def select_tested(index: Index, owners: Iterable[str]) -> set[str]:
    """Return those of the owners that add to the tests."""
    query = "SELECT owner FROM json_each(?) CROSS JOIN tested ON owner = value"
    return set(index.column(query, json.dumps(list(owners))))


def select_with_lesson(index: Index, keys: Iterable[str]) -> set[str]:
    """Return those of the keys that are a lesson's id, or a change that has a lesson. It may be in any state."""
    query = """
        SELECT value FROM json_each(?) WHERE EXISTS (
            SELECT 1 FROM events WHERE (sha = value OR target = value OR events.id = value) AND +events.type = 'lesson'
        )"""
    return set(index.column(query, json.dumps(list(keys))))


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


def _quote_term(term: str) -> str:
    """Return a term, which holds only letters and digits, as an FTS phrase."""
    # Unspaced scripts are indexed in pairs, so one character is a prefix.
    if len(term) == 1 and not term.isascii():
        return f'"{term}"*'
    return f'"{term}"'


@lru_cache(maxsize=8192)
def _split_identifier(name: str) -> str:
    # The tokenizer splits at underscores by itself.
    is_one_case = name.islower() or name.isupper()
    parts = name if is_one_case else re.sub(CAMEL_HUMP, " ", name)
    return f"{one_word(name)} {parts}"


def _split_into_pairs(found: re.Match[str]) -> str:
    run = found[0]
    pairs = [run[start : start + 2] for start in range(max(1, len(run) - 1))]
    return f" {' '.join(pairs)} "
