"""The journal as one stream of lines."""

from collections.abc import Iterator

from gitevolve.memory import journal
from gitevolve.memory.index.ingest import line_digest
from gitevolve.memory.store import Memory


def sound_lines(memory: Memory) -> Iterator[bytes]:
    """Byte for byte, oldest first. Lines of another version or type come first, in the order they arrived."""
    time = "CASE WHEN type IS NOT NULL THEN json_extract(CAST(line AS TEXT), '$.timestamp') END"
    for (line,) in memory.index.execute(f"SELECT line FROM events WHERE problem IS NULL ORDER BY {time}, seq"):
        yield line


def damaged_lines(memory: Memory) -> list[bytes]:
    """From the journal itself, since the index keeps only how each one starts."""
    digests = set(memory.index.column("SELECT digest FROM events WHERE type IS NULL AND problem IS NOT NULL"))
    lines = journal.difference(memory.repo, None, memory.index.meta("tip")).gained if digests else []
    return [line for line in lines if line_digest(line) in digests]
