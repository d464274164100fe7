"""A lock between processes that dies with its holder."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gitevolve.core.disk import create_file
from gitevolve.core.errors import EvolveError


class Busy(EvolveError):
    pass


@contextmanager
def locked(path: Path, wait_seconds: float) -> Iterator[None]:
    """Hold the lock at a path. Raises Busy if another process still has it after the wait.

    An empty SQLite database gives the system's own file lock on every platform, with no further import. Older releases
    take the same lock.
    """
    create_file(path)
    # SQLite would refuse a file that something else wrote to. It is emptied in place, since others may have it open.
    if path.stat().st_size:
        path.write_bytes(b"")
    with closing(sqlite3.connect(path, timeout=wait_seconds, isolation_level=None)) as database:
        try:
            database.execute("PRAGMA journal_mode = OFF")
            database.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise Busy("another gitevolve process is still writing", "try again when it ends") from None
        yield
