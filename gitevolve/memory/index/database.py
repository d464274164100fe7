"""The disposable SQLite index: opening it, and finding events in it. Hooks read it, so it imports little."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from gitevolve.core.disk import create_file, remove_file
from gitevolve.core.errors import EvolveError

if TYPE_CHECKING:
    from gitevolve.memory.events.base import E, Event

INDEX_FILE = "index.sqlite"
# An index of any other version is rebuilt. Every version keeps what `read_stored_lines` reads.
SCHEMA_VERSION = 9
PREVIOUS_VERSION = 8
MIN_ABBREVIATION = 4
BATCH = 50
BUSY_WAIT_SECONDS = 30
DENIED = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)
DECODER = json.JSONDecoder()
T = TypeVar("T")


class DamagedIndex(EvolveError):
    """The index holds something that cannot be right. `open_memory` answers this by discarding it."""


class Index:
    """An open index. Only the modules of this package use its `database`, `execute`, `value` and `column`."""

    def __init__(self, database: sqlite3.Connection, path: Path) -> None:
        self.database = database
        self.execute = database.execute
        # In KiB, and taken only as pages are read.
        self.execute("PRAGMA cache_size = -64000")
        self.path_numbers: dict[str, int] = {}
        self._path = path
        self._inode = path.stat().st_ino

    def close(self) -> None:
        self.database.close()

    def is_current(self) -> bool:
        """Return False once another process has discarded or replaced the file."""
        return self._path.exists() and self._path.stat().st_ino == self._inode

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Write all of what is done inside, or none of it."""
        self.execute("BEGIN IMMEDIATE")
        try:
            yield
            self.database.commit()
        except BaseException:
            self.database.rollback()
            # Some of them were given out in this transaction.
            self.path_numbers.clear()
            raise

    def showing(self, is_shown: "Callable[[int, Event], bool]") -> "Index":
        """Return a view of this index, for the folds, that hides some events.

        `is_shown` is given each event's row number and the event, anew at every query. It bears on `about`, `with_id`
        and `of_type` alone.
        """
        return _IndexView(self.database, self._path, is_shown)

    def value(self, query: str, *parameters: object) -> Any:
        """Return the first column of the first row; None if there is no row."""
        row = self.execute(query, parameters).fetchone()
        return row[0] if row else None

    def column(self, query: str, *parameters: object) -> list[Any]:
        """Return the first column of every row."""
        return [row[0] for row in self.execute(query, parameters)]

    def meta(self, name: str) -> Any:
        return self.value("SELECT value FROM meta WHERE name = ?", name)

    def set_meta(self, name: str, value: object) -> None:
        self.execute("REPLACE INTO meta VALUES (?, ?)", (name, value))

    def each(self, read: Callable[[str], T], keys: Iterable[str]) -> Iterator[T]:
        """Map `read` over keys, many in one transaction: taking the file's lock is much of a small query's cost."""
        waiting = iter(keys)
        while batch := list(islice(waiting, BATCH)):
            self.execute("SAVEPOINT batch")
            try:
                found = list(map(read, batch))
            finally:
                if self.database.in_transaction:
                    self.execute("RELEASE batch")
            yield from found

    def with_id(self, event_id: str) -> "list[Event]":
        """Return every version of one event."""
        return self._select_events("id = ?", event_id)

    def about(self, key: str) -> "list[Event]":
        """Return the events that name a commit, a piece of uncommitted work, a lesson or a proposal."""
        return self._select_events("sha = ?1 OR target = ?1 OR id = ?1", key)

    def of_type(self, event_type: "type[E]") -> "list[E]":
        return cast("list[E]", self._select_events("type = ?", event_type.TYPE))

    def knows(self, key: str) -> bool:
        """Return whether a commit, or a piece of uncommitted work, has been recorded."""
        return self.value("SELECT n FROM changes WHERE key = ?", key) is not None

    def starting_with(self, prefix: str) -> list[str]:
        """Return the ids of lessons and outcomes, and the keys of changes, that an abbreviation may stand for."""
        return self.column(
            "SELECT key FROM changes WHERE key >= ?1 AND key < ?1 || '~' UNION "
            "SELECT id FROM events WHERE id >= ?1 AND id < ?1 || '~' AND +type IN ('lesson', 'outcome')",
            check_abbreviation(prefix),
        )

    def list_linking_commits(self, relations: Iterable[str]) -> list[str]:
        """Return the commit of each link that has one of these relations."""
        query = """
            SELECT sha FROM events WHERE type = 'link'
            AND json_extract(CAST(line AS TEXT), '$.rel') IN (SELECT value FROM json_each(?))"""
        return self.column(query, json.dumps(list(relations)))

    def find_commit_of_outcome(self, outcome_id: str) -> str | None:
        commit: str | None = self.value("SELECT sha FROM events WHERE id = ? AND +type = 'outcome'", outcome_id)
        return commit

    def _select_events(self, condition: str, parameter: str) -> "list[Event]":
        # As one array, which is a third quicker to fetch and parse than a row for each.
        query = f"SELECT group_concat(line) FROM events WHERE ({condition}) AND +type IS NOT NULL"
        lines = self.value(query, parameter)
        if not lines:
            return []
        objects, _ = DECODER.raw_decode(f"[{lines}]")
        return list(map(_load_wrap_event(), objects))


class _IndexView(Index):
    def __init__(self, database: sqlite3.Connection, path: Path, is_shown: "Callable[[int, Event], bool]") -> None:
        super().__init__(database, path)
        self._is_shown = is_shown

    def _select_events(self, condition: str, parameter: str) -> "list[Event]":
        query = f"SELECT seq, line FROM events WHERE ({condition}) AND +type IS NOT NULL"
        wrap_event = _load_wrap_event()
        shown = []
        for number, line in self.execute(query, (parameter,)).fetchall():
            event = wrap_event(json.loads(line))
            if self._is_shown(number, event):
                shown.append(event)
        return shown


@cache
def _load_wrap_event() -> "Callable[[dict[str, Any]], Event]":
    # Most hooks find no match, and so never need the definitions of the events.
    from gitevolve.memory.events.base import wrap_event

    return wrap_event


def check_abbreviation(prefix: str) -> str:
    """Return the start of an id in the form that the index compares. Raises if it is too short to mean anything."""
    if len(prefix) < MIN_ABBREVIATION:
        raise EvolveError(f"the id {prefix} is too short", f"give at least {MIN_ABBREVIATION} characters")
    return prefix.lower().encode(errors="replace").decode()


def open_index(state_dir: Path, for_advice: bool = False) -> Index | None:
    """Open the index. Return None if it is missing, or of another version, or not a database at all.

    A hook that only advises cannot wait for a rebuild, so `for_advice` also accepts the previous release's index.
    """
    path = state_dir / INDEX_FILE
    if not path.exists():
        return None
    try:
        database = connect(path)
    except sqlite3.DatabaseError as error:
        if not is_corruption(error):
            raise
        return None
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version == SCHEMA_VERSION:
        return Index(database, path)
    if version == PREVIOUS_VERSION and for_advice:
        from gitevolve.memory.index.previous import add_stand_ins

        add_stand_ins(database)
        return Index(database, path)
    database.close()
    return None


def create_index(state_dir: Path) -> Index:
    """Make an empty index in the place of any that is there."""
    from gitevolve.memory.index.schema import SCHEMA

    discard_index(state_dir)
    # SQLite gives its other two files the permissions of this one.
    create_file(state_dir / INDEX_FILE)
    database = sqlite3.connect(state_dir / INDEX_FILE, timeout=BUSY_WAIT_SECONDS, isolation_level=None)
    # With a write-ahead log, a hook reads while a worker writes.
    database.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
        f"BEGIN; {SCHEMA} PRAGMA user_version = {SCHEMA_VERSION}; COMMIT;"
    )
    return Index(database, state_dir / INDEX_FILE)


def blank_index() -> Index:
    """Return an empty index that has no file."""
    from gitevolve.memory.index.schema import SCHEMA

    database = sqlite3.connect(":memory:", isolation_level=None)
    database.executescript(SCHEMA)
    return Index(database, Path())


def discard_index(state_dir: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        remove_file(state_dir / f"{INDEX_FILE}{suffix}")


def is_corruption(error: BaseException) -> bool:
    """Return whether an error is SQLite's own finding that the file is damaged."""
    return error_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def error_code(error: BaseException) -> int:
    """Return SQLite's primary code for an error; 0 if the error is not SQLite's."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def connect(path: Path) -> sqlite3.Connection:
    """Connect to an index file of any version, even in a folder that may not be written to."""
    try:
        return _check_readable(sqlite3.connect(path, timeout=BUSY_WAIT_SECONDS, isolation_level=None))
    except sqlite3.OperationalError as error:
        if error_code(error) not in DENIED:
            raise
    # Even a reader must make the write-ahead log's files, unless a writer has. So there is no writer now.
    address = f"{path.absolute().as_uri()}?immutable=1"
    return _check_readable(sqlite3.connect(address, isolation_level=None, uri=True))


def _check_readable(database: sqlite3.Connection) -> sqlite3.Connection:
    """Return a connection once it has read its file, which `connect` alone does not try."""
    try:
        # The journal is the record; a crash may cost the index its last write, which is then read again.
        database.execute("PRAGMA synchronous = NORMAL")
        database.execute("PRAGMA user_version")
    except BaseException:
        database.close()
        raise
    return database
