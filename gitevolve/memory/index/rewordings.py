"""The index's queue of commits whose lessons may be due for better words."""

from gitevolve.memory.index.changes import COLUMNS, ChangeRow, Indexed
from gitevolve.memory.index.database import Index

TABLES = """
CREATE TABLE rewordings (sha TEXT PRIMARY KEY) WITHOUT ROWID;
"""

# A commit waits in the queue until it has been learned, and this clone has its objects.
READY = f"FROM rewordings CROSS JOIN changes ON key = sha WHERE +scan = {Indexed.WHOLE}"


def queue_rewording(index: Index, commit: str) -> None:
    index.execute("INSERT OR IGNORE INTO rewordings VALUES (?)", (commit,))


def has_rewordings(index: Index) -> bool:
    return index.value(f"SELECT 1 {READY} LIMIT 1") is not None


def list_rewordings(index: Index) -> list[ChangeRow]:
    """Return the queued commits that can be read, newest first."""
    rows = index.execute(f"SELECT {COLUMNS} {READY} ORDER BY time DESC, n DESC")
    return list(map(ChangeRow._make, rows))


def drop_rewordings(index: Index, commits: list[str]) -> None:
    index.database.executemany("DELETE FROM rewordings WHERE sha = ?", [(commit,) for commit in commits])
