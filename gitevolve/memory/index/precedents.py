"""The index's precedents: for each fix and each failure, the edits that would go back on it."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitevolve.memory.index.database import Index
from gitevolve.memory.index.places import FINGERPRINT_BITS, FINGERPRINT_MASK, encode_places, make_places, path_number
from gitevolve.syntax.fingerprints import HashedEdit, only_reorders

TABLES = """
-- What the guard looks for: the edits of an undone fix, or of a failure.
CREATE TABLE precedents (n INTEGER PRIMARY KEY, type TEXT, key TEXT, size INT, edits TEXT);
CREATE TABLE precedent_lines (place INT, precedent INT, PRIMARY KEY (place, precedent)) WITHOUT ROWID;
"""

UNDOES_FIX = "undoes_fix"
REPEATS_FAILURE = "repeats_failure"


class Precedent(NamedTuple):
    """A fix or a failure that the guard knows."""

    # UNDOES_FIX or REPEATS_FAILURE.
    type: str
    # The fix, or the change that failed.
    key: str
    # What undoing the fix, or repeating the failure, would look like.
    edits: Sequence[HashedEdit]


def add_precedent(index: Index, precedent_type: str, key: str, edits: Sequence[HashedEdit]) -> None:
    """Let the guard find these edits, which have been through `limit_edits`."""
    if not edits:
        return
    # Not at the top: a hook that meets no precedent should not pay for importing the events.
    from gitevolve.memory.events.stored_edits import EDITS

    places = _collect_places(index, edits)
    if not places:
        return
    stored = json.dumps(EDITS.write(edits), separators=(",", ":"))
    row = (precedent_type, key, len(places), stored)
    number = index.execute("INSERT INTO precedents VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
    index.database.executemany("INSERT INTO precedent_lines VALUES (?, ?)", [(place, number) for place in places])


def find_precedent_shares(index: Index, files: Iterable[int], fingerprints: Iterable[int]) -> dict[int, float]:
    """Return, by each precedent's number, the share of its lines that are among these."""
    query = """
        SELECT n, count() * 1.0 / size
        FROM json_each(?) CROSS JOIN precedent_lines ON place = value CROSS JOIN precedents ON n = precedent
        GROUP BY n"""
    return dict(index.execute(query, (encode_places(files, fingerprints),)))


def find_fix_lines(index: Index, files: Iterable[int], fingerprints: Iterable[int]) -> dict[str, set[int]]:
    """Return those of the lines that each fix changed in these files, by its key, the last learned first."""
    query = f"""
        SELECT precedents.key, place & {FINGERPRINT_MASK}
        FROM json_each(?) CROSS JOIN precedent_lines ON place = value CROSS JOIN precedents ON n = precedent
        WHERE precedents.type = ? ORDER BY n DESC"""
    lines: dict[str, set[int]] = {}
    for key, fingerprint in index.execute(query, (encode_places(files, fingerprints), UNDOES_FIX)):
        lines.setdefault(key, set()).add(fingerprint)
    return lines


def read_precedent(index: Index, number: int) -> Precedent:
    query = "SELECT type, key, edits FROM precedents WHERE n = ?"
    precedent_type, key, stored = index.execute(query, (number,)).fetchone()
    return Precedent(precedent_type, key, [HashedEdit(**edit) for edit in json.loads(stored)])


def list_guarded_paths(index: Index) -> set[str]:
    """Return the paths in which some precedent has a line."""
    query = f"""
        SELECT path FROM paths WHERE EXISTS (
            SELECT 1 FROM precedent_lines
            WHERE place >= n << {FINGERPRINT_BITS} AND place < (n + 1) << {FINGERPRINT_BITS}
        )"""
    return set(index.column(query))


def _collect_places(index: Index, edits: Sequence[HashedEdit]) -> set[int]:
    """Return the places by which a precedent is found."""
    # When two lines swap, a diff may name either of them.
    include_neighbours = only_reorders(list(edits))
    places: set[int] = set()
    for edit in edits:
        lines = [*edit.removed, *edit.added]
        lines += [wrap[0] for wrap in edit.wraps if wrap]
        if include_neighbours:
            lines += edit.before[:1]
            lines += edit.after[:1]
        if lines:
            places.update(make_places(path_number(index, edit.path), lines))
    return places
