"""Where in the index the fixes and the reverts are."""

from typing import NamedTuple

from gitevolve.memory.index.database import Index


class FixedFile(NamedTuple):
    path: str
    fixes: int


def list_most_fixed(index: Index, since: int, limit: int) -> list[FixedFile]:
    """Return the files with the most significant fixes since a time. Copies of one fix on other branches count once."""
    query = """
        SELECT paths.path, count(DISTINCT coalesce(diff_hash, key)) AS fixes
        FROM touches CROSS JOIN changes ON changes.n = change CROSS JOIN paths ON paths.n = touches.path
        WHERE touches.time >= ? AND kind = 'fix' AND significant AND merged NOT NULL
        GROUP BY touches.path ORDER BY fixes DESC, paths.path LIMIT ?"""
    return list(map(FixedFile._make, index.execute(query, (since, limit))))


def list_reverts(index: Index, since: int, limit: int) -> list[str]:
    """Return the commits of the significant reverts since a time, newest first."""
    query = """
        SELECT key FROM changes WHERE time >= ? AND kind = 'revert' AND significant AND merged NOT NULL
        ORDER BY time DESC, n DESC LIMIT ?"""
    return index.column(query, since, limit)
