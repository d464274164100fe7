"""What a branch would bring to its base: its commits, and their net diff."""

from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.git.change import BINDING, Change
from gitevolve.git.commits import Commit, commit_graph, find_commits, read_commits, shallow_boundary
from gitevolve.git.diffs import tree_change
from gitevolve.git.objects import fetch_missing_blobs
from gitevolve.git.repo import Repo
from gitevolve.git.scratch import rehearsing

UNSHALLOW = "run `git fetch --unshallow`, or check out with `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)"


class Branch(NamedTuple):
    tip: str
    # The tip of the branch that it is to be merged into.
    base: str
    # Those that the base lacks, merges included, parents first.
    commits: list[Commit]
    change: Change


def read_branch(repo: Repo, base_name: str, tip_name: str) -> Branch:
    """Return the branch that ends at `tip_name`, with its net diff from the merge base."""
    base = _resolve(repo, base_name)
    tip = _resolve(repo, tip_name)
    merge_bases = (repo.query("merge-base", "--all", base, tip) or "").split()
    if not merge_bases:
        if shallow_boundary(repo):
            raise EvolveError(f"this shallow clone hides where {tip_name} left {base_name}", UNSHALLOW)
        raise EvolveError(f"{tip_name} and {base_name} have no commit in common")

    shas = list(commit_graph(repo, [tip], [base]))
    fetch_missing_blobs(repo, [*shas, *(f"{tip} {fork}" for fork in merge_bases)])
    change = _read_trial_merge(repo, base, tip) if len(merge_bases) > 1 else None
    if change is None:
        change = tree_change(repo, merge_bases[0], tip, BINDING)
    return Branch(tip, base, read_commits(repo, shas), change)


def _resolve(repo: Repo, name: str) -> str:
    sha = find_commits(repo, [name]).get(name)
    if sha:
        return sha
    if ".." in name:
        raise EvolveError(f"{name} is a range", "name its two ends, as in `check --base main topic`")
    if shallow_boundary(repo):
        raise EvolveError(f"{name} names no commit in this shallow clone", f"fetch that branch, and {UNSHALLOW}")
    raise EvolveError(f"{name} names no commit in this repository", "check its spelling, or fetch it")


def _read_trial_merge(repo: Repo, base: str, tip: str) -> Change | None:
    """Return what merging `tip` would change in `base`, or None if they conflict.

    Branches that have merged each other have several merge bases, and a diff from any one shows work of the base's too.
    """
    with rehearsing(repo) as scratch:
        tree = scratch.ask("merge-tree", "--write-tree", "--no-messages", base, tip)
        return tree_change(scratch, base, tree, BINDING) if tree else None
