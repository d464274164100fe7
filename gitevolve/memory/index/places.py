"""How the index names files and lines: a file has a number, and a place is that number joined to a fingerprint."""

import json
from collections.abc import Iterable

from gitevolve.memory.index.database import Index

TABLES = """
CREATE TABLE paths (n INTEGER PRIMARY KEY, path TEXT UNIQUE);
-- Both directions of every rename.
CREATE TABLE renames (one INT, other INT, PRIMARY KEY (one, other)) WITHOUT ROWID;
"""

FINGERPRINT_BITS = 32
FINGERPRINT_MASK = 2**FINGERPRINT_BITS - 1
# Renames are followed until a file has this many names.
MAX_NAMES = 12


def path_number(index: Index, path: str) -> int:
    """Return a path's number, giving it one if it has none."""
    if path not in index.path_numbers:
        index.execute("INSERT OR IGNORE INTO paths (path) VALUES (?)", (path,))
        index.path_numbers[path] = index.value("SELECT n FROM paths WHERE path = ?", path)
    return index.path_numbers[path]


def find_names(index: Index, *paths: str) -> dict[int, str]:
    """Return each name that a file has had, by its number."""
    query = f"""
        WITH RECURSIVE names (n) AS (
            SELECT n FROM paths WHERE path IN (SELECT value FROM json_each(?))
            UNION SELECT other FROM renames JOIN names ON one = n LIMIT {MAX_NAMES}
        ) SELECT n, path FROM names JOIN paths USING (n)"""
    return dict(index.execute(query, (json.dumps(paths),)))


def add_rename(index: Index, old_path: str, new_path: str) -> None:
    old = path_number(index, old_path)
    new = path_number(index, new_path)
    index.database.executemany("INSERT OR IGNORE INTO renames VALUES (?, ?)", [(old, new), (new, old)])


def make_places(file: int, fingerprints: Iterable[int]) -> list[int]:
    """Return the places of some lines in the file with this number."""
    start = file << FINGERPRINT_BITS
    return [start | fingerprint for fingerprint in fingerprints]


def encode_places(files: Iterable[int], fingerprints: Iterable[int]) -> str:
    """Return the place of each line in each file, as a JSON array for a query."""
    lines = set(fingerprints)
    places = []
    for file in files:
        places += make_places(file, lines)
    return str(places)
