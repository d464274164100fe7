"""The journal's lines in the index, asked for by something other than an event's id."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitevolve.memory.events.base import Event, list_known_types, wrap_event
from gitevolve.memory.index.database import DamagedIndex, Index, check_abbreviation

TABLES = """
-- Every distinct journal line. One that this version cannot fold has no type; a damaged one has a problem.
CREATE TABLE events (
    seq INTEGER PRIMARY KEY, digest BLOB UNIQUE, type TEXT, id TEXT, sha TEXT, target TEXT, problem TEXT, line BLOB
);
CREATE INDEX events_by_id ON events (id);
CREATE INDEX events_by_commit ON events (sha) WHERE sha IS NOT NULL;
CREATE INDEX events_by_target ON events (target) WHERE target IS NOT NULL;
CREATE INDEX events_by_type ON events (type);
"""

IS_PURGE = "json_extract(CAST(line AS TEXT), '$.purge')"
TIMESTAMP = "json_extract(CAST(line AS TEXT), '$.timestamp')"
RELATION = "json_extract(CAST(line AS TEXT), '$.rel')"
ORIGIN = "json_extract(CAST(line AS TEXT), '$.origin')"
# Of a damaged line the index keeps only the start.
DAMAGED_START_BYTES = 200
# Each remote's sync ledger is kept in `meta`, under the name of its tracking ref.
LEDGER_NAMES = "refs/evolve/remotes/*"
INSERT = "INSERT OR IGNORE INTO events (digest, type, id, sha, target, problem, line) VALUES (?, ?, ?, ?, ?, ?, ?)"


class Row(NamedTuple):
    """A sound line. Rows are numbered in the order that this index took them."""

    number: int
    line: bytes

    @property
    def event(self) -> Event:
        return wrap_event(json.loads(self.line))


class RowKeys(NamedTuple):
    """What a row is found by. A line of an unknown type has only its number."""

    number: int
    event_id: str | None
    commit: str | None


class DamagedRow(NamedTuple):
    problem: str
    start: bytes
    digest: bytes


def digest_line(line: bytes) -> bytes:
    # Slow to import, and a hook that only reads needs no digest.
    import hashlib

    return hashlib.sha256(line).digest()[:12]


def insert_row(index: Index, event: Event, line: bytes) -> bool:
    """Keep a sound line. Return False if it was here already."""
    # No id of an unknown event can be trusted, so it is found by its digest alone.
    keys: tuple[str | None, ...] = (None, None, None, None)
    if event.TYPE:
        keys = (event.TYPE, event.id, event.commit, event.target or None)
    return bool(index.execute(INSERT, (digest_line(line), *keys, None, line)).rowcount)


def insert_damaged_row(index: Index, line: bytes, problem: str) -> None:
    index.execute(INSERT, (digest_line(line), None, None, None, None, problem, line[:DAMAGED_START_BYTES]))


def find_row(index: Index, line: bytes) -> Row | None:
    number = index.value("SELECT seq FROM events WHERE digest = ? AND problem IS NULL", digest_line(line))
    return Row(number, line) if number else None


def find_row_keys(index: Index, line: bytes) -> RowKeys | None:
    """Return the keys of a line's row, without parsing the line."""
    row = index.execute("SELECT seq, id, sha FROM events WHERE digest = ?", (digest_line(line),)).fetchone()
    return RowKeys(*row) if row else None


def count_rows(index: Index) -> int:
    return int(index.value("SELECT count(*) FROM events"))


def last_row_number(index: Index) -> int:
    return int(index.value("SELECT max(seq) FROM events") or 0)


def list_row_numbers(index: Index, after: int) -> list[int]:
    """Return the numbers of the sound rows that came after this one."""
    return index.column("SELECT seq FROM events WHERE seq > ? AND problem IS NULL", after)


def read_rows(index: Index, numbers: Iterable[int]) -> list[Row]:
    """Return these rows, each checked against its digest, since SQLite keeps no checksums."""
    query = "SELECT seq, digest, line FROM json_each(?) CROSS JOIN events ON seq = value"
    rows = []
    for number, digest, line in index.execute(query, (json.dumps(list(numbers)),)):
        if digest != digest_line(line):
            raise DamagedIndex("a line in the index does not match its digest")
        rows.append(Row(number, line))
    return rows


def read_rows_with_id(index: Index, event_id: str) -> list[Row]:
    return list(map(Row._make, index.execute("SELECT seq, line FROM events WHERE id = ?", (event_id,))))


def read_all_rows(index: Index) -> Iterator[Row]:
    return map(Row._make, index.execute("SELECT seq, line FROM events WHERE problem IS NULL"))


def read_lines_by_time(index: Index) -> Iterator[bytes]:
    """Yield every sound line, oldest first. Those of an unknown type come first, in the order they arrived."""
    order = f"CASE WHEN type IS NOT NULL THEN {TIMESTAMP} END, seq"
    for (line,) in index.execute(f"SELECT line FROM events WHERE problem IS NULL ORDER BY {order}"):
        yield line


def list_damaged_rows(index: Index) -> list[DamagedRow]:
    query = "SELECT problem, line, digest FROM events WHERE type IS NULL AND problem IS NOT NULL"
    return list(map(DamagedRow._make, index.execute(query)))


def take_out_unknown_rows(index: Index) -> list[bytes]:
    """Remove and return the lines that were kept as unknown, and whose type this release knows."""
    known_types = list_known_types()
    if index.meta("types") == known_types:
        return []
    index.set_meta("types", known_types)
    unknown = index.execute("SELECT seq, line FROM events WHERE type IS NULL AND problem IS NULL").fetchall()
    now_known = [row for row in map(Row._make, unknown) if row.event.TYPE]
    for row in now_known:
        index.execute("DELETE FROM events WHERE seq = ?", (row.number,))
    if now_known:
        # A ledger goes by row numbers, which SQLite may now give to other lines.
        index.execute("DELETE FROM meta WHERE name GLOB ?", (LEDGER_NAMES,))
    return [row.line for row in now_known]


def is_purged(index: Index, target: str) -> bool:
    return bool(index.value(f"SELECT 1 FROM events WHERE target = ? AND +type = 'tombstone' AND {IS_PURGE}", target))


def find_purged_targets(index: Index, after: int = 0) -> set[str]:
    """Return the targets of the purge tombstones that came after the row with this number."""
    return set(index.column(f"SELECT target FROM events WHERE type = 'tombstone' AND seq > ? AND {IS_PURGE}", after))


def read_purge_lines(index: Index, targets: Iterable[str]) -> list[bytes]:
    """Return one purge tombstone's line for each of these targets."""
    query = f"""
        SELECT min(line) FROM events WHERE target IN (SELECT value FROM json_each(?))
        AND +type = 'tombstone' AND {IS_PURGE} GROUP BY target"""
    return index.column(query, json.dumps(list(targets)))


def read_last_purge_line(index: Index) -> bytes | None:
    query = f"SELECT line FROM events WHERE type = 'tombstone' AND {IS_PURGE} ORDER BY seq DESC LIMIT 1"
    line: bytes | None = index.value(query)
    return line


def find_commits_of(index: Index, event_id: str) -> list[str]:
    """Return the commits that the versions of an event name."""
    return index.column("SELECT sha FROM events WHERE id = ? AND sha IS NOT NULL", event_id)


def find_ids(index: Index, event_type: type[Event], prefix: str) -> list[str]:
    """Return the ids of this type's events that start with a prefix."""
    query = "SELECT DISTINCT id FROM events WHERE id >= ?1 AND id < ?1 || '~' AND +type = ?2"
    return index.column(query, check_abbreviation(prefix), event_type.TYPE)


def find_lessons_of_commit(index: Index, prefix: str) -> list[str]:
    """Return the ids of the lessons whose commit starts with a prefix, whether or not that commit has an outcome."""
    query = "SELECT DISTINCT id FROM events WHERE sha >= ?1 AND sha < ?1 || '~' AND +type = 'lesson'"
    return index.column(query, check_abbreviation(prefix))


def list_ids_by_arrival(index: Index, event_type: type[Event]) -> list[str]:
    return index.column("SELECT id FROM events WHERE type = ? GROUP BY id ORDER BY min(seq)", event_type.TYPE)


def list_ids_newest_first(index: Index, event_type: type[Event]) -> list[str]:
    query = f"SELECT id FROM events WHERE type = ? GROUP BY id ORDER BY max({TIMESTAMP}) DESC, max(seq) DESC"
    return index.column(query, event_type.TYPE)


def list_proposed_or_decided(index: Index) -> list[str]:
    """Return the ids of the proposals that were ever made here, or decided anywhere."""
    return index.column("SELECT coalesce(target, id) FROM events WHERE type IN ('proposal', 'decision')")


def list_standalone_lessons(index: Index, origins: Iterable[str], limit: int) -> list[str]:
    """Return the ids of the newest lessons of these origins that come from no change."""
    query = f"""
        SELECT id FROM documents CROSS JOIN events ON id = owner
        WHERE length(owner) < 40 AND +type = 'lesson' AND sha IS NULL AND {ORIGIN} IN (SELECT value FROM json_each(?))
        GROUP BY id ORDER BY max(seq) DESC LIMIT ?"""
    return index.column(query, json.dumps(list(origins)), limit)


def list_lesson_citations(index: Index) -> list[tuple[str, str]]:
    """Return a lesson's id and the commit that cites it, for each citation."""
    query = f"""
        SELECT target, sha FROM events
        WHERE type = 'link' AND target IN (SELECT id FROM events WHERE type = 'lesson') AND {RELATION} = 'cites'"""
    return index.execute(query).fetchall()


def list_judged_since(index: Index, since: int) -> list[str]:
    """Return the keys of the changes that were reverted, or got a verdict, since a time."""
    query = f"""
        SELECT target FROM changes CROSS JOIN events ON sha = key
        WHERE time >= ?1 AND kind = 'revert' AND +type = 'link' AND {RELATION} = 'reverts'
        UNION
        SELECT target FROM events WHERE type = 'verdict' AND strftime('%s', {TIMESTAMP}) + 0 >= ?1"""
    return index.column(query, since)
