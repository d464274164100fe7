"""The list of fixes that a branch lacks, from git's history alone."""

from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.git.commits import find_commits, is_ancestor
from gitevolve.git.picking import rehearse_pick
from gitevolve.git.repo import Repo
from gitevolve.git.scratch import rehearsing
from gitevolve.guard.backports.branch_code import BranchCode
from gitevolve.guard.backports.fork import read_fork
from gitevolve.guard.backports.needs import Backport, find_needs
from gitevolve.guard.backports.ordering import order_backports

MAIN_LINE_NAMES = ("main", "master", "trunk", "develop")


class Listing(NamedTuple):
    # In the order to pick them.
    backports: list[Backport]
    held_back: list[Backport]


def list_backports(repo: Repo, source: str, tip: str, include_held_back: bool = False) -> Listing:
    """Return the fixes up to the commit `source` that the commit `tip` needs and lacks."""
    fork = read_fork(repo, source, tip)
    needs = find_needs(fork, BranchCode(repo, tip, fork.patches))
    listed = [backport for backport in needs if include_held_back or not backport.held_back]
    held_back = [backport for backport in needs if backport.held_back and not include_held_back]
    return Listing(_rehearse(repo, tip, order_backports(repo, listed)), held_back)


def resolve_branch(repo: Repo, name: str) -> str:
    """Return the commit that a name stands for. As for `git switch`, a remote's branch needs no prefix."""
    spellings = [name, *(f"refs/remotes/{remote}/{name}" for remote in _list_remotes(repo))]
    found = find_commits(repo, spellings)
    if not found:
        raise EvolveError(f"{name} names no branch or commit in this repository", "if it is on a remote, fetch it")
    return next(iter(found.values()))


def find_main_line(repo: Repo) -> str:
    """Return the name of the default branch: the local one, unless its remote's is ahead."""
    remotes = _list_remotes(repo)
    names = list(MAIN_LINE_NAMES)
    for remote in reversed(remotes):
        default = repo.query("symbolic-ref", "-q", f"refs/remotes/{remote}/HEAD")
        if default:
            names.insert(0, default.removeprefix(f"refs/remotes/{remote}/"))
    for name in names:
        found = find_commits(repo, [name, *(f"{remote}/{name}" for remote in remotes)])
        if found:
            return _select_newest(repo, found)
    raise EvolveError("cannot tell which branch is the main line", "name it with --from")


def _select_newest(repo: Repo, tips: dict[str, str]) -> str:
    newest, *others = tips
    for name in others:
        if tips[name] != tips[newest] and is_ancestor(repo, tips[newest], tips[name]):
            newest = name
    return newest


def _list_remotes(repo: Repo) -> list[str]:
    return sorted(repo.text("remote").split(), key=lambda remote: remote != "origin")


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
