"""Results of folding all of memory, kept so that the next command folds only what has changed since.

They live in the index, so whatever discards it, such as a purge, discards them too.
"""

import json
import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from gitevolve import __version__
from gitevolve.memory.index.database import BUSY_WAIT_SECONDS, Index


class Summary(NamedTuple):
    # The last of the index's rows that it took into account.
    row: int
    # Any JSON.
    content: Any


def read_summary(index: Index, name: str, basis: list[Any]) -> Summary | None:
    """Return a summary, unless it is damaged, or was made by another version or on another `basis`."""
    try:
        stamp, row, content = json.loads(zlib.decompress(index.meta(f"summary of {name}")))
    except (TypeError, ValueError, zlib.error):
        return None
    if stamp != _make_stamp(index, basis):
        return None
    return Summary(row, content)


def save_summary(index: Index, name: str, basis: list[Any], summary: Summary) -> None:
    """Keep a summary, if the index can be written without waiting. `basis` is what no update can make up for."""
    text = json.dumps([_make_stamp(index, basis), *summary])
    index.execute("PRAGMA busy_timeout = 0")
    try:
        with suppress(sqlite3.OperationalError):
            # Level 0 adds only a checksum, which SQLite does not keep.
            index.set_meta(f"summary of {name}", zlib.compress(text.encode(), level=0))
    finally:
        index.execute(f"PRAGMA busy_timeout = {BUSY_WAIT_SECONDS * 1000}")


def find_affected(index: Index, after_row: int, keys: Iterable[str]) -> set[str]:
    """Return every commit and id whose fold may be changed by the rows after `after_row`, or by news of `keys`.

    A fold gets from one key to another only through an event that names both, so this follows all such events.
    """
    waiting = set(keys)
    for row in index.execute("SELECT id, sha, target FROM events WHERE seq > ?", (after_row,)):
        waiting.update(row)

    query = """
        SELECT id, sha, target FROM events WHERE id IN (SELECT value FROM json_each(?1))
        OR sha IN (SELECT value FROM json_each(?1)) OR target IN (SELECT value FROM json_each(?1))"""
    affected: set[str] = set()
    while waiting:
        affected |= waiting
        named: set[str] = set()
        for row in index.execute(query, (json.dumps(list(waiting)),)):
            named.update(row)
        waiting = named - affected
    return set(filter(None, affected))


def count_renames(index: Index) -> int:
    """Return a number that grows with every rename that the index learns."""
    return int(index.value("SELECT count(*) FROM renames"))


def list_lessons_naming(index: Index, keys: Iterable[str]) -> list[str]:
    """Return the ids of the lessons that have one of these keys as their id, or as their commit."""
    query = """
        SELECT DISTINCT id FROM events WHERE +type = 'lesson'
        AND (id IN (SELECT value FROM json_each(?1)) OR sha IN (SELECT value FROM json_each(?1)))"""
    return index.column(query, json.dumps(list(keys)))


def _make_stamp(index: Index, basis: list[Any]) -> list[Any]:
    # Rows are numbered anew when a release knows other types of event.
    return [__version__, index.meta("types"), basis]
