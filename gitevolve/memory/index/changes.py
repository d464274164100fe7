"""The index's table of changes: each commit, and each piece of uncommitted work."""

import json
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from gitevolve.memory.index.database import Index

TABLES = """
-- Each commit, and each piece of uncommitted work (whose `merged` is NULL). `size` counts the lines that it added.
CREATE TABLE changes (
    n INTEGER PRIMARY KEY, key TEXT UNIQUE, time INT, diff_hash TEXT, kind TEXT, significant INT, scan INT, merged INT,
    files INT, size INT, parent TEXT
);
CREATE INDEX changes_by_hash ON changes (diff_hash);
CREATE INDEX changes_by_time ON changes (time);
CREATE INDEX changes_unscanned ON changes (n) WHERE scan = 0;
CREATE INDEX changes_unmerged ON changes (n) WHERE merged = 0;
"""

PAGE = 200
COLUMNS = "n, changes.key, time, diff_hash, kind, size, files, changes.parent"


class Indexed(IntEnum):
    """How much of a change has reached the index."""

    # Only its outcome: its commit is still to be read.
    PENDING = 0
    # Only its outcome, since this clone lacks the commit.
    WITHOUT_OBJECTS = 1
    # Its lines, renames and words too.
    WHOLE = 2


class ChangeRow(NamedTuple):
    # The order of learning, which settles equal times.
    number: int
    key: str
    time: int
    diff_hash: str | None
    kind: str
    added_lines: int
    file_count: int
    parent: str | None


class IncompleteRow(NamedTuple):
    number: int
    significant: bool


def find_change(index: Index, key: str) -> ChangeRow | None:
    rows = _select(index, "WHERE key = ?", key)
    return rows[0] if rows else None


def find_changes(index: Index, keys: Iterable[str]) -> list[ChangeRow]:
    """Return the rows of those keys that the index knows."""
    query = f"SELECT {COLUMNS} FROM json_each(?) CROSS JOIN changes ON changes.key = value"
    return list(map(ChangeRow._make, index.execute(query, (json.dumps(list(keys)),))))


def list_changes(index: Index) -> list[ChangeRow]:
    """Return every change, newest first."""
    return _select(index, "ORDER BY time DESC, n DESC")


def read_changes_by_page(index: Index) -> Iterator[ChangeRow]:
    """Yield the same as `list_changes`, reading little more than is taken."""
    order = f"ORDER BY time DESC, n DESC LIMIT {PAGE}"
    page = _select(index, order)
    while page:
        yield from page
        page = _select(index, f"WHERE (time, n) < (?, ?) {order}", page[-1].time, page[-1].number)


def list_significant_since(index: Index, since: int, limit: int) -> list[ChangeRow]:
    """Return the newest significant changes since a time."""
    return _select(index, "WHERE time >= ? AND significant ORDER BY time DESC, n DESC LIMIT ?", since, limit)


def list_significant_commits(index: Index) -> list[ChangeRow]:
    """Return the significant changes whose commits this clone has read."""
    return _select(index, "WHERE significant AND scan = ?", Indexed.WHOLE)


def list_with_diff_hash(index: Index, diff_hash: str | None, limit: int = -1) -> list[ChangeRow]:
    """Return the changes with this diff hash, the last learned first."""
    return _select(index, "WHERE diff_hash = ? ORDER BY n DESC LIMIT ?", diff_hash, limit)


def count_commits(index: Index) -> int:
    return int(index.value("SELECT count(*) FROM changes WHERE merged IS NOT NULL"))


def newest_change_time(index: Index) -> int:
    return int(index.value("SELECT max(time) FROM changes") or 0)


def list_pending(index: Index) -> list[str]:
    """Return the keys of the changes that came from the journal and whose commits are still to be read."""
    # A literal, so that SQLite can use its partial index.
    return index.column(f"SELECT key FROM changes WHERE scan = {Indexed.PENDING}")


def has_pending(index: Index) -> bool:
    """Return whether any change came from the journal and has its commit still to be read."""
    return index.value(f"SELECT n FROM changes WHERE scan = {Indexed.PENDING}") is not None


def find_unread_fix(index: Index, paths: list[str]) -> str | None:
    """Return a fix of one of these paths whose commit this clone lacks."""
    query = f"""
        SELECT changes.key FROM json_each(?) CROSS JOIN paths ON paths.path = value
        CROSS JOIN touches ON touches.path = paths.n CROSS JOIN changes ON changes.n = change
        WHERE kind = 'fix' AND scan = {Indexed.WITHOUT_OBJECTS} AND merged NOT NULL"""
    key: str | None = index.value(query, json.dumps(paths))
    return key


def list_uncommitted(index: Index, diff_hash: str | None) -> list[str]:
    """Return the keys of the uncommitted work that has this diff hash."""
    return index.column("SELECT key FROM changes WHERE diff_hash = ? AND merged IS NULL", diff_hash)


def find_incomplete(index: Index, key: str) -> IncompleteRow | None:
    """Return a change that the index knows, unless it has the whole of it."""
    query = f"SELECT n, significant FROM changes WHERE key = ? AND +scan != {Indexed.WHOLE}"
    row = index.execute(query, (key,)).fetchone()
    return IncompleteRow._make(row) if row else None


def read_indexed(index: Index, key: str) -> Indexed | None:
    """Return how much of a change has reached the index; None if nothing has."""
    level = index.value("SELECT scan FROM changes WHERE key = ?", key)
    return None if level is None else Indexed(level)


def mark_indexed(index: Index, key: str, level: Indexed, parent: str | None = None) -> None:
    index.execute("UPDATE changes SET scan = ?, parent = ? WHERE key = ?", (level, parent, key))


def is_merged(index: Index, key: str) -> bool:
    """Return whether the remote's default branch has been seen to reach a commit."""
    return bool(index.value("SELECT merged FROM changes WHERE key = ?", key))


def list_unmerged(index: Index) -> list[str]:
    return index.column("SELECT key FROM changes WHERE merged = 0")


def mark_merged(index: Index, commits: Iterable[str]) -> None:
    index.database.executemany("UPDATE changes SET merged = 1 WHERE key = ?", [(commit,) for commit in commits])


def _select(index: Index, clauses: str, *parameters: object) -> list[ChangeRow]:
    return list(map(ChangeRow._make, index.execute(f"SELECT {COLUMNS} FROM changes {clauses}", parameters)))
