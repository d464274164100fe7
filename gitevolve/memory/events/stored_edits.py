"""A change's edits as an event carries them, so that the guard outlives the commit."""

import json
from collections.abc import Sequence
from typing import Any

from gitevolve.memory.events.fields import COUNT, TEXT, Json, ListOf, Nested, Record, Shape, optional, required
from gitevolve.syntax.fingerprints import MAX_WRAPS, HashedEdit

MAX_STORED_LINES = 400
# What an edit costs besides its changed lines, counted in lines: its context, and its path.
CONTEXT_COST = 3
PATH_BYTES_PER_LINE = 50

FINGERPRINTS = ListOf(COUNT)


class StoredEdit(Record):
    path = required(TEXT)
    removed = required(FINGERPRINTS)
    added = required(FINGERPRINTS)
    before = required(FINGERPRINTS)
    after = required(FINGERPRINTS)
    wraps = optional(ListOf(FINGERPRINTS), [])


class EditList(Shape[Sequence[HashedEdit]]):
    def fits(self, value: object) -> bool:
        return ListOf(Nested(StoredEdit)).fits(value)

    def read(self, value: Any) -> list[HashedEdit]:
        return [_read_edit(StoredEdit(item)) for item in value]

    def write(self, value: Sequence[HashedEdit]) -> list[Json]:
        return [_write_edit(edit) for edit in value]


EDITS = EditList()


def limit_edits(edits: Sequence[HashedEdit]) -> list[HashedEdit]:
    """Return the start of a change: as much of it as is worth storing."""
    kept = []
    room = MAX_STORED_LINES
    for edit in edits:
        if room < 2:
            break
        half = room // 2
        cut = edit._replace(removed=edit.removed[:half], added=edit.added[:half], wraps=edit.wraps[:MAX_WRAPS])
        kept.append(cut)
        room -= len(cut.removed) + len(cut.added) + len(cut.wraps)
        room -= CONTEXT_COST + len(json.dumps(edit.path)) // PATH_BYTES_PER_LINE
    return kept


def _read_edit(stored: StoredEdit) -> HashedEdit:
    wraps = [wrap for wrap in stored.wraps if wrap]
    return HashedEdit(stored.path, stored.removed, stored.added, stored.before, stored.after, wraps)


def _write_edit(edit: HashedEdit) -> Json:
    stored = edit._asdict()
    if not edit.wraps:
        del stored["wraps"]
    return stored
