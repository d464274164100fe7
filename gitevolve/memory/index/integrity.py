"""Telling a damaged index from a fault elsewhere, and reading the lines that an index file still holds."""

import sqlite3
from contextlib import closing
from pathlib import Path

from gitevolve.memory.index.database import (
    DENIED,
    INDEX_FILE,
    DamagedIndex,
    Index,
    connect,
    error_code,
    is_corruption,
    open_index,
)
from gitevolve.memory.index.journal_rows import digest_line

# SQLite keeps no checksums, so damage may as well show as a row that makes no sense.
SUSPECT_ERRORS = (sqlite3.DatabaseError, ValueError, LookupError, TypeError)


def is_caused_by_damage(error: Exception, state_dir: Path) -> bool:
    """Return whether an error that arose while the index was in use means that it must be discarded."""
    if isinstance(error, DamagedIndex) or is_corruption(error):
        return True
    return isinstance(error, SUSPECT_ERRORS) and not _is_intact(state_dir)


def list_digests(index: Index) -> set[bytes]:
    """Return the digest of every line that the index has taken, damaged ones too."""
    return set(index.column("SELECT digest FROM events"))


def read_stored_lines(state_dir: Path) -> list[bytes]:
    """Return the sound lines in an index file of any version, as far as it can be read and they match their digests."""
    path = state_dir / INDEX_FILE
    if not path.exists():
        return []
    lines = []
    try:
        with closing(connect(path)) as database:
            query = "SELECT digest, CAST(line AS BLOB) FROM events WHERE problem IS NULL"
            for digest, line in database.execute(query):
                if line and digest == digest_line(line):
                    lines.append(line)
    except sqlite3.DatabaseError as error:
        # Busy or full is not broken, and the caller is about to replace this file.
        is_unreadable = is_corruption(error) or error_code(error) in (sqlite3.SQLITE_ERROR, *DENIED)
        if not is_unreadable:
            raise
    return lines


def copy_index(state_dir: Path, folder: Path) -> Index | None:
    """Copy the index into a folder, and open the copy. Return None if there is no index that can be read."""
    try:
        original = open_index(state_dir)
        if original is None:
            return None
        with closing(original), closing(sqlite3.connect(folder / INDEX_FILE)) as database:
            # This fails if the tables cannot be read, which a backup would not notice.
            original.meta("tip")
            original.database.backup(database)
        return open_index(folder)
    except sqlite3.DatabaseError:
        return None


def _is_intact(state_dir: Path) -> bool:
    try:
        index = open_index(state_dir)
        if index is None:
            return True
        with closing(index):
            for digest, line in index.execute("SELECT digest, line FROM events WHERE problem IS NULL"):
                if digest != digest_line(line):
                    return False
            return bool(index.value("PRAGMA integrity_check(1)") == "ok")
    except (sqlite3.DatabaseError, ValueError, TypeError) as error:
        # Busy or full is not broken.
        return error_code(error) > sqlite3.SQLITE_ERROR and not is_corruption(error)
