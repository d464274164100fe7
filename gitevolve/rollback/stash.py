"""Entries in git's own stash. Every worktree shares its list, so an entry is known by its id and never by its place."""

import re
from typing import NamedTuple

from gitevolve.git.repo import OWN_IDENTITY, Repo
from gitevolve.rollback.trees import commit_of, nothing


class StashTrees(NamedTuple):
    # None before the first commit.
    base: str | None
    staged: str
    tracked: str
    untracked: str | None = None


def stash_commit(repo: Repo, trees: StashTrees, message: str) -> str:
    """In the shape that `git stash` gives one, so that `git stash pop` takes it."""
    base = trees.base or commit_of(repo, nothing(repo), "Before the first commit")
    index = commit_of(repo, trees.staged, "index", base)
    untracked = commit_of(repo, trees.untracked, "untracked files") if trees.untracked else None
    return commit_of(repo, trees.tracked, message, base, index, untracked)


def store(repo: Repo, sha: str) -> None:
    subject = repo.text("rev-list", "-1", "--no-commit-header", "--format=%s", sha, "--")
    repo.run("stash", "store", "-m", subject, sha, env=OWN_IDENTITY)


def drop(repo: Repo, sha: str) -> None:
    """Git drops only by place. If another entry took that place just then, it is put back."""
    while sha in (listed := (repo.ask("rev-list", "--walk-reflogs", "refs/stash", "--") or "").split()):
        said = repo.text("stash", "drop", f"stash@{{{listed.index(sha)}}}")
        if (dropped := re.findall(r"[0-9a-f]{40,}", said)[-1]) != sha:
            store(repo, dropped)
