"""The journal as one stream of lines. It is apart from their importer so that `export` starts quickly."""

from collections.abc import Iterator

from gitevolve.memory import journal
from gitevolve.memory.index import journal_rows
from gitevolve.memory.store import Memory


def read_export(memory: Memory, with_damaged: bool) -> Iterator[bytes]:
    """Yield the journal's lines byte for byte: those of unknown types, the rest oldest first, then damaged ones."""
    yield from journal_rows.read_lines_by_time(memory.index)
    if with_damaged:
        yield from _read_damaged_lines(memory)


def _read_damaged_lines(memory: Memory) -> list[bytes]:
    digests = {row.digest for row in journal_rows.list_damaged_rows(memory.index)}
    if not digests:
        return []
    # From the journal itself, since the index keeps only how each one starts.
    lines = journal.compare_tips(memory.repo, None, memory.index.meta("tip")).gained
    return [line for line in lines if journal_rows.digest_line(line) in digests]
