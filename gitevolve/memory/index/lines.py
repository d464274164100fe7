"""The index's line fingerprints and names: which changes added or removed a line, and which names each brought."""

from collections.abc import Iterable
from typing import NamedTuple

from gitevolve.memory.index.database import Index
from gitevolve.memory.index.places import FINGERPRINT_MASK, encode_places, make_places, path_number
from gitevolve.syntax.fingerprints import HashedEdit

TABLES = """
-- Hashes of the names in the code that a change added.
CREATE TABLE vocabularies (change INTEGER PRIMARY KEY, names BLOB);
CREATE TABLE touches (path INT, time INT, change INT, PRIMARY KEY (path, time, change)) WITHOUT ROWID;
-- A place is a path's number and a line's fingerprint in one integer.
CREATE TABLE lines (place INT, change INT, added INT, PRIMARY KEY (place, change, added)) WITHOUT ROWID;
"""


class Sighting(NamedTuple):
    """A change that added or removed a line."""

    fingerprint: int
    added: bool
    key: str
    time: int
    kind: str
    # How many lines the change added.
    size: int
    # The order of learning, which settles equal times.
    number: int


def add_lines(index: Index, change_number: int, edits: list[HashedEdit], symbols: list[tuple[str, int]]) -> None:
    """Enter the lines that a change added and removed. A symbol that it edits counts as an added line."""
    removed: set[int] = set()
    added: set[int] = set()
    for edit in edits:
        file = path_number(index, edit.path)
        removed.update(make_places(file, edit.removed))
        added.update(make_places(file, edit.added))
    edited_symbols: set[int] = set()
    for path, symbol in symbols:
        edited_symbols.update(make_places(path_number(index, path), [symbol]))

    # A line that the change only moves or re-indents keeps its earlier author.
    gone = removed - added
    new = added - removed
    query = f"INSERT OR IGNORE INTO lines SELECT value, {change_number}, ? FROM json_each(?)"
    index.execute(query, (False, str(sorted(gone))))
    index.execute(query, (True, str(sorted(new | edited_symbols))))
    index.execute("UPDATE changes SET size = ? WHERE n = ?", (len(new), change_number))


def find_sightings(index: Index, files: Iterable[int], fingerprints: Iterable[int], until: int) -> list[Sighting]:
    """Return the changes up to a time that added or removed these lines in these files, newest first."""
    query = f"""
        SELECT place & {FINGERPRINT_MASK}, added, changes.key, time, kind, size, n
        FROM json_each(?) CROSS JOIN lines ON place = value CROSS JOIN changes ON n = change
        WHERE time <= ? ORDER BY time DESC, n DESC"""
    rows = index.execute(query, (encode_places(files, fingerprints), until))
    return list(map(Sighting._make, rows))


def find_latest_changes(index: Index, files: Iterable[int], until: int, count: int) -> list[Sighting]:
    """Return the last significant changes to these files up to a time, newest first."""
    query = """
        SELECT 0, 1, key, touches.time, kind, size, n FROM touches CROSS JOIN changes ON n = change
        WHERE path = ? AND touches.time <= ? ORDER BY touches.time DESC, change DESC LIMIT ?"""
    found: list[Sighting] = []
    for file in files:
        found += map(Sighting._make, index.execute(query, (file, until, count)))
    found.sort(key=lambda sighting: (sighting.time, sighting.number), reverse=True)
    return found[:count]


def add_vocabulary(index: Index, change_number: int, vocabulary: bytes) -> None:
    """Keep the packed hashes of the names that a change brought."""
    index.execute("REPLACE INTO vocabularies VALUES (?, ?)", (change_number, vocabulary))


def read_vocabularies(index: Index, change_numbers: list[int]) -> dict[int, bytes]:
    query = "SELECT change, names FROM vocabularies WHERE change IN (SELECT value FROM json_each(?))"
    return dict(index.execute(query, (str(change_numbers),)))
