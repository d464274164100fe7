"""Entering a journal line in the index. Each event says what it is found by, so nothing here knows any type."""

from collections.abc import Sequence

from gitevolve.core.errors import EvolveError
from gitevolve.core.patterns import Patterns, translate
from gitevolve.memory.events.base import Event, Indexer, list_known_types
from gitevolve.memory.events.codec import DamagedLine, parse_event
from gitevolve.memory.index import avoided
from gitevolve.memory.index.changes import Indexed
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.journal_rows import insert_damaged_row, insert_row, take_out_unknown_rows
from gitevolve.memory.index.places import path_number
from gitevolve.memory.index.precedents import REPEATS_FAILURE, add_precedent
from gitevolve.memory.index.rewordings import queue_rewording
from gitevolve.memory.index.search import add_document
from gitevolve.syntax.fingerprints import HashedEdit


def ingest_line(index: Index, line: bytes) -> None:
    """Enter a line that was read from a journal, be it sound or damaged."""
    try:
        event = parse_event(line)
    except DamagedLine as damage:
        insert_damaged_row(index, line, damage.cause)
    else:
        ingest_event(index, event, line)


def ingest_event(index: Index, event: Event, line: bytes) -> bool:
    """Enter a sound line and its event. Return False if the index already had the line."""
    is_new = insert_row(index, event, line)
    if is_new:
        event.add_to_index(_Indexer(index))
    return is_new


def has_other_types(index: Index) -> bool:
    """Return whether the index was last filled by a release that knew other types of event than this one."""
    return bool(index.meta("types") != list_known_types())


def ingest_newly_known(index: Index) -> None:
    """Enter afresh the lines whose type was unknown when they arrived, and is known now."""
    for line in take_out_unknown_rows(index):
        ingest_line(index, line)


class _Indexer(Indexer):
    """The `Indexer` that events are given."""

    def __init__(self, index: Index) -> None:
        self._index = index

    def add_change(
        self,
        key: str,
        *,
        is_commit: bool,
        time: int,
        diff_hash: str | None,
        kind: str,
        significant: bool,
        paths: list[str],
    ) -> None:
        merged = False if is_commit else None
        insert = """
            INSERT OR IGNORE INTO changes (key, time, diff_hash, kind, significant, scan, merged, files, size)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)"""
        row = (key, time, diff_hash, kind, significant, Indexed.PENDING, merged, len(paths))
        added = self._index.execute(insert, row)
        if not added.rowcount or not significant:
            return
        touches = [(path_number(self._index, path), time, added.lastrowid) for path in paths]
        self._index.database.executemany("INSERT OR IGNORE INTO touches VALUES (?, ?, ?)", touches)

    def add_failure(self, key: str, edits: Sequence[HashedEdit]) -> None:
        add_precedent(self._index, REPEATS_FAILURE, key, edits)

    def add_words(self, owner: str, *, title: str, body: str, paths: list[str], code: list[str]) -> None:
        add_document(self._index, owner, title, body, paths, code)

    def add_scope(self, lesson_id: str, patterns: list[str]) -> None:
        scope = _translate_scope(patterns)
        if scope is not None:
            avoided.add_scope(self._index, lesson_id, scope)

    def add_avoided(self, lesson_id: str, texts: list[str], patterns: list[str]) -> None:
        scope = _translate_scope(patterns)
        if scope is not None:
            avoided.add_avoided(self._index, lesson_id, texts, scope)

    def queue_rewording(self, commit: str) -> None:
        queue_rewording(self._index, commit)


def _translate_scope(patterns: list[str]) -> Patterns | None:
    try:
        return translate(patterns)
    except EvolveError:
        # A scope from another clone that is no pattern leaves the rule without effect.
        return None
