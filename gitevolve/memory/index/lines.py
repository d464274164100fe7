"""Line fingerprints in the index: who added or removed a line, and which mistakes it belongs to."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from gitevolve.memory.events.legacy_evidence import Event
from gitevolve.memory.index.database import Index
from gitevolve.syntax.fingerprints import MAX_WRAPS, HashedEdit, only_reorders

MAX_NAMES = 12
MAX_MISTAKE_LINES = 400
UNDOES_FIX, REPEATS_FAILURE = "undoes_fix", "repeats_failure"
FINGERPRINT_MASK = 2**32 - 1


class Sighting(NamedTuple):
    fingerprint: int
    added: bool
    key: str
    time: int
    kind: str
    size: int
    # The order of learning, which settles equal times.
    n: int


class Precedent(NamedTuple):
    """What doing it again would look like. `key` is the fix, or the change that failed."""

    type: str
    key: str
    spots: list[HashedEdit]


def path_number(index: Index, path: str) -> int:
    if path not in index.path_numbers:
        index.execute("INSERT OR IGNORE INTO paths (path) VALUES (?)", (path,))
        index.path_numbers[path] = index.value("SELECT n FROM paths WHERE path = ?", path)
    return index.path_numbers[path]


def names_of(index: Index, *paths: str) -> dict[int, str]:
    """A file's number under each name that it has had."""
    query = f"""
        WITH RECURSIVE names (n) AS (
            SELECT n FROM paths WHERE path IN (SELECT value FROM json_each(?))
            UNION SELECT other FROM renames JOIN names ON one = n LIMIT {MAX_NAMES}
        ) SELECT n, path FROM names JOIN paths USING (n)"""
    return dict(index.execute(query, (json.dumps(paths),)))


def add_rename(index: Index, old: str, new: str) -> None:
    pair = (path_number(index, old), path_number(index, new))
    index.database.executemany("INSERT OR IGNORE INTO renames VALUES (?, ?)", (pair, pair[::-1]))


def add_lines(index: Index, change: int, spots: list[HashedEdit], symbols: list[tuple[str, int]]) -> None:
    """A line that a change only moves or re-indents keeps its earlier author. A symbol counts as an added line."""
    files = [(path_number(index, spot.path) << 32, spot) for spot in spots]
    removed = {file | line for file, spot in files for line in spot.removed}
    added = {file | line for file, spot in files for line in spot.added}
    touched = {path_number(index, path) << 32 | symbol for path, symbol in symbols}
    query = f"INSERT OR IGNORE INTO lines SELECT value, {change}, ? FROM json_each(?)"
    index.execute(query, (False, str(sorted(removed - added))))
    index.execute(query, (True, str(sorted(added - removed | touched))))
    index.execute("UPDATE changes SET size = ? WHERE n = ?", (len(added - removed), change))


def sightings(index: Index, files: Iterable[int], fingerprints: Iterable[int], until: int) -> list[Sighting]:
    """The changes up to a time that added or removed these lines in these files, newest first."""
    query = f"""
        SELECT place & {FINGERPRINT_MASK}, added, changes.key, time, kind, size, n
        FROM json_each(?) CROSS JOIN lines ON place = value CROSS JOIN changes ON n = change
        WHERE time <= ? ORDER BY time DESC, n DESC"""
    return list(map(Sighting._make, index.execute(query, (_places(files, fingerprints), until))))


def latest_in(index: Index, files: Iterable[int], until: int, count: int) -> list[Sighting]:
    """The last significant changes to these files up to a time, newest first."""
    query = """
        SELECT 0, 1, key, touches.time, kind, size, n FROM touches CROSS JOIN changes ON n = change
        WHERE path = ? AND touches.time <= ? ORDER BY touches.time DESC, change DESC LIMIT ?"""
    rows = [row for file in files for row in index.execute(query, (file, until, count))]
    return sorted(map(Sighting._make, rows), key=lambda one: (one.time, one.n), reverse=True)[:count]


def stored_spots(spots: list[HashedEdit]) -> list[Event]:
    """A capped set of line hashes, as an event carries them so that the guard outlives the commit."""
    kept, room = [], MAX_MISTAKE_LINES
    for spot in spots:
        if room < 2:
            break
        cut = spot._replace(
            removed=spot.removed[: room // 2], added=spot.added[: room // 2], wraps=spot.wraps[:MAX_WRAPS]
        )
        room -= len(cut.removed) + len(cut.added) + len(cut.wraps) + 3 + len(json.dumps(spot.path)) // 50
        kept.append({name: value for name, value in cut._asdict().items() if value or name != "wraps"})
    return kept


def add_mistake(index: Index, mistake_type: str, key: str, stored: list[Event]) -> None:
    spots = _spots(stored)
    # When two lines swap, a diff may name either of them.
    neighbours = 1 if only_reorders(spots) else 0
    places = {
        path_number(index, spot.path) << 32 | line
        for spot in spots
        for lines in (spot.removed, spot.added, spot.before[:neighbours], spot.after[:neighbours])
        for line in (*lines, *(wrap[0] for wrap in spot.wraps))
    }
    if places:
        row = (mistake_type, key, len(places), json.dumps(stored, separators=(",", ":")))
        mistake = index.execute("INSERT INTO mistakes VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
        index.database.executemany("INSERT INTO mistake_lines VALUES (?, ?)", [(place, mistake) for place in places])


def mistakes_sharing(index: Index, files: Iterable[int], fingerprints: Iterable[int]) -> dict[int, float]:
    """The share of each mistake's lines that are among these."""
    query = """
        SELECT n, count() * 1.0 / size
        FROM json_each(?) CROSS JOIN mistake_lines ON place = value CROSS JOIN mistakes ON n = mistake GROUP BY n"""
    return dict(index.execute(query, (_places(files, fingerprints),)))


def read_mistake(index: Index, number: int) -> Precedent:
    mistake_type, key, stored = index.execute("SELECT type, key, spots FROM mistakes WHERE n = ?", (number,)).fetchone()
    return Precedent(mistake_type, key, _spots(json.loads(stored)))


def _spots(stored: list[Event]) -> list[HashedEdit]:
    return [
        HashedEdit(s["path"], s["removed"], s["added"], s["before"], s["after"], list(filter(None, s.get("wraps", ()))))
        for s in stored
    ]


def _places(files: Iterable[int], fingerprints: Iterable[int]) -> str:
    lines = set(fingerprints)
    return str([file << 32 | line for file in files for line in lines])
