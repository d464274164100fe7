"""Entries in git's own stash. Every worktree shares its list, so an entry is known by its id and never by its place."""

import re
from typing import NamedTuple

from gitevolve.git.repo import OWN_IDENTITY, Repo
from gitevolve.rollback.trees import empty_tree_id, write_own_commit


class StashTrees(NamedTuple):
    # None before the first commit.
    base: str | None
    staged: str
    tracked: str
    untracked: str | None = None


def write_stash_commit(repo: Repo, trees: StashTrees, message: str) -> str:
    """Write a commit in the shape that `git stash` gives one, so that `git stash pop` takes it."""
    base = trees.base or write_own_commit(repo, empty_tree_id(repo), "Before the first commit")
    index = write_own_commit(repo, trees.staged, "index", base)
    untracked = write_own_commit(repo, trees.untracked, "untracked files") if trees.untracked else None
    return write_own_commit(repo, trees.tracked, message, base, index, untracked)


def store(repo: Repo, sha: str) -> None:
    """Put a commit on top of the stash."""
    subject = repo.text("rev-list", "-1", "--no-commit-header", "--format=%s", sha, "--")
    repo.run("stash", "store", "-m", subject, sha, env=OWN_IDENTITY)


def drop(repo: Repo, sha: str) -> None:
    """Take an entry out of the stash, if it is there."""
    while True:
        listed = repo.ask("rev-list", "--walk-reflogs", "refs/stash", "--") or ""
        entries = listed.split()
        if sha not in entries:
            return
        output = repo.text("stash", "drop", f"stash@{{{entries.index(sha)}}}")
        dropped = re.findall(r"[0-9a-f]{40,}", output)[-1]
        # Git drops only by place. If another entry took that place just then, it is put back.
        if dropped != sha:
            store(repo, dropped)
