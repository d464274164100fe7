"""The list of fixes that a branch lacks, from git's history alone."""

from typing import NamedTuple

from gitevolve.git.picking import rehearse_pick
from gitevolve.git.repo import Repo
from gitevolve.git.scratch import rehearsing
from gitevolve.guard.backports.branch_code import BranchCode
from gitevolve.guard.backports.fork import read_fork
from gitevolve.guard.backports.needs import Backport, find_needs
from gitevolve.guard.backports.ordering import order_backports


class Listing(NamedTuple):
    # In the order to pick them.
    backports: list[Backport]
    held_back: list[Backport]


def list_backports(repo: Repo, source: str, tip: str, include_held_back: bool = False) -> Listing:
    """Return the fixes up to the commit `source` that the commit `tip` needs and lacks."""
    fork = read_fork(repo, source, tip)
    code = BranchCode(repo, tip, fork.patches)
    listed = []
    held_back = []
    for backport in find_needs(fork, code):
        if backport.held_back and not include_held_back:
            held_back.append(backport)
        else:
            listed.append(backport)
    ordered = order_backports(repo, listed)
    return Listing(_rehearse(repo, tip, ordered), held_back)


def _rehearse(repo: Repo, tip: str, backports: list[Backport]) -> list[Backport]:
    """Pick each in turn, out of sight. Note its conflicts, and drop one that changes nothing: the branch has it."""
    tree = repo.text("rev-parse", f"{tip}^{{tree}}")
    rehearsed = []
    with rehearsing(repo) as scratch:
        for backport in backports:
            result = rehearse_pick(scratch, tree, backport.commit)
            if result.conflicts:
                rehearsed.append(backport._replace(conflicts=result.conflicts))
            elif result.tree != tree:
                rehearsed.append(backport)
                tree = result.tree
    return rehearsed
