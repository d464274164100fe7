"""Finding a precedent that moved lines: the same lines end up side by side, whichever of them the diff calls moved."""

from collections.abc import Sequence
from itertools import pairwise

from gitevolve.guard.inspected_edit import Finding, InspectedEdit, weigh
from gitevolve.syntax.fingerprints import HashedEdit

# The share of the precedent's new pairs of neighbours that must be there again.
COVERAGE = 0.75
# The share of the edits' own new pairs that must be the precedent's.
PURITY = 0.6


def measure_moved_share(edits: Sequence[HashedEdit]) -> float:
    """Return the share of a change's lines that it both removes and adds."""
    removed = {line for edit in edits for line in edit.removed}
    added = {line for edit in edits for line in edit.added}
    moved = removed & added
    if not moved:
        return 0
    return weigh(moved) / weigh(removed | added)


def find_same_order(known: Sequence[HashedEdit], edits: list[InspectedEdit]) -> Finding | None:
    """Return those of `edits` that put lines in the order that the `known` edits do, if they do little else."""
    wanted = _find_new_neighbours(known)
    shared = wanted & _find_new_neighbours([edit.hashed for edit in edits])
    if not shared or len(shared) < COVERAGE * len(wanted):
        return None
    involved = [edit for edit in edits if shared & _find_new_neighbours([edit.hashed])]
    made = _find_new_neighbours([edit.hashed for edit in involved])
    if len(shared) < PURITY * len(made):
        return None
    return Finding(involved, len(shared))


def _find_new_neighbours(edits: Sequence[HashedEdit]) -> set[tuple[int, int]]:
    """Return the pairs of lines that stand side by side after these edits, and did not before."""
    old: set[tuple[int, int]] = set()
    new: set[tuple[int, int]] = set()
    for edit in edits:
        above, below = edit.before[:1], edit.after[:1]
        old.update(pairwise(above + edit.removed + below))
        new.update(pairwise(above + edit.added + below))
    return new - old
