"""Finding a precedent that moved lines: the same lines end up side by side, whichever of them the diff calls moved."""

from itertools import pairwise

from gitevolve.guard.sites import Finding, Site, weight
from gitevolve.syntax.fingerprints import HashedEdit

# The share of the precedent's new pairs of neighbours that must be there again.
COVERAGE = 0.75
# The share of the edits' own new pairs that must be the precedent's.
PURITY = 0.6


def moved_share(spots: list[HashedEdit]) -> float:
    """Returns the share of a change's lines that it both removes and adds."""
    removed = {line for spot in spots for line in spot.removed}
    added = {line for spot in spots for line in spot.added}
    moved = removed & added
    return weight(moved) / weight(removed | added) if moved else 0


def find_same_order(known: list[HashedEdit], sites: list[Site]) -> Finding | None:
    """Returns those of `sites` that put lines in the order that the `known` edits do, if they do little else."""
    wanted = _new_neighbours(known)
    shared = wanted & _new_neighbours([site.spot for site in sites])
    if not shared or len(shared) < COVERAGE * len(wanted):
        return None
    involved = [site for site in sites if shared & _new_neighbours([site.spot])]
    made = _new_neighbours([site.spot for site in involved])
    if len(shared) < PURITY * len(made):
        return None
    return Finding(involved, len(shared))


def _new_neighbours(spots: list[HashedEdit]) -> set[tuple[int, int]]:
    """Returns the pairs of lines that stand side by side after these edits, and did not before."""
    old: set[tuple[int, int]] = set()
    new: set[tuple[int, int]] = set()
    for spot in spots:
        above, below = spot.before[:1], spot.after[:1]
        old.update(pairwise(above + spot.removed + below))
        new.update(pairwise(above + spot.added + below))
    return new - old
