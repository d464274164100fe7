"""Telling whether the commit being made settles a conflict, and between what."""

import re
from contextlib import suppress
from typing import NamedTuple

from gitevolve.git.commits import find_commits
from gitevolve.git.repo import Repo

# Git lists the files in the message that it drafts, in comments and in every language.
CONFLICT_LIST = rb"(?m)^\S+ Conflicts:\r?$"
# For the other side of a merge, of a cherry-pick, and of a rebase's pick that has stopped.
OTHER_HEADS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD")


class Conflict(NamedTuple):
    """Two sides that are being merged, and the commit from which each is measured."""

    fork: str
    sides: tuple[str, str]


def had_conflicts(repo: Repo) -> bool:
    """Return whether the merge or pick that is under way stopped for conflicts. It starts no process."""
    with suppress(FileNotFoundError):
        return bool(re.search(CONFLICT_LIST, (repo.git_dir / "MERGE_MSG").read_bytes()))
    return False


def is_rebasing(repo: Repo) -> bool:
    return (repo.git_dir / "rebase-merge").is_dir()


def rebase_favours_side(repo: Repo) -> bool:
    """Return whether a rebase is under way that settles its conflicts unasked, as with `-X theirs`."""
    with suppress(FileNotFoundError):
        return bool(re.search(rb"\b(ours|theirs)\b", (repo.git_dir / "rebase-merge/strategy_opts").read_bytes()))
    return False


def read_conflict(repo: Repo) -> Conflict | None:
    """Return the sides of the merge or pick that is under way, or None if there is none or they share no history."""
    found = find_commits(repo, ["HEAD", *OTHER_HEADS])
    # A rebase leaves REBASE_HEAD behind when it ends.
    if not is_rebasing(repo):
        found.pop("REBASE_HEAD", None)
    name = next((name for name in OTHER_HEADS if name in found), None)
    if not name or "HEAD" not in found:
        return None
    head, other = found["HEAD"], found[name]
    if name == "MERGE_HEAD":
        fork = repo.query("merge-base", head, other)
    else:
        fork = repo.query("rev-parse", "-q", "--verify", f"{other}^")
    return Conflict(fork, (head, other)) if fork else None


def list_changed_paths(repo: Repo, old: str, new: str) -> set[str]:
    """Return the paths that differ between two commits. A rename gives both of its own."""
    return set(repo.text("diff-tree", "-r", "-z", "--name-only", old, new).split("\0")[:-1])


def list_staged_paths(repo: Repo, base: str) -> set[str]:
    """Return the paths that differ between a commit and the index."""
    return set(repo.text("diff-index", "--cached", "-z", "--name-only", base, "--").split("\0")[:-1])
