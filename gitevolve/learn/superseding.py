"""Which earlier fixes a fix replaces. Working in the same function is not enough: their lines must go."""

from collections.abc import Iterable

from gitevolve.learn.hashed_change import HashedChange
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.places import find_names
from gitevolve.memory.index.precedents import UNDOES_FIX, find_precedent_shares, read_precedent
from gitevolve.syntax.fingerprints import HashedEdit

# The share of an earlier fix's new lines that a later fix must take out.
REPLACED_SHARE = 0.5


def find_replaced_fixes(index: Index, fix: HashedChange) -> set[str]:
    """Return the commits of the fixes that lose at least half of the lines that they brought to this one."""
    gone = _find_lines_taken_out(fix.guarded_edits)
    if not gone:
        return set()
    files: set[int] = set()
    for path in {edit.path for edit in fix.guarded_edits}:
        files.update(find_names(index, path))

    replaced = set()
    for number in find_precedent_shares(index, files, gone):
        precedent = read_precedent(index, number)
        if precedent.type != UNDOES_FIX:
            continue
        # A precedent holds the edits that would undo its fix, so what they take out is what the fix brought.
        brought = _find_lines_taken_out(precedent.edits)
        if brought and len(brought & gone) >= REPLACED_SHARE * len(brought):
            replaced.add(precedent.key)
    return replaced


def _find_lines_taken_out(edits: Iterable[HashedEdit]) -> set[int]:
    """Return the removed lines, less those that are only moved or indented."""
    removed: set[int] = set()
    added: set[int] = set()
    for edit in edits:
        removed.update(edit.removed)
        added.update(edit.added)
    return removed - added
