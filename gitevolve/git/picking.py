"""What a cherry-pick would give, found without an index or a work tree."""

from typing import NamedTuple

from gitevolve.git.commits import Commit
from gitevolve.git.listing import printable_path
from gitevolve.git.repo import OWN_IDENTITY, GitError, Repo

CONFLICTED = 1


class PickResult(NamedTuple):
    tree: str
    conflicts: tuple[str, ...]


def rehearse_pick(scratch: Repo, tree: str, commit: Commit) -> PickResult:
    """Return the result of picking a commit onto a tree. It writes objects, so `scratch` comes from `rehearsing`."""
    # Before git 2.40 merge-tree takes no merge base, so the tree gets a commit whose parent is that base.
    parent = ("-p", commit.parents[0]) if commit.parents else ()
    ours = scratch.text("commit-tree", "--no-gpg-sign", "-m", "Rehearsal", *parent, tree, env=OWN_IDENTITY)
    options = ("--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories")
    command = ("merge-tree", *options, ours, commit.sha)
    done = scratch.run(*command, check=False)
    if done.returncode not in (0, CONFLICTED) or not done.stdout:
        raise GitError(command, done.stderr)
    merged, *paths = done.stdout.decode(errors="surrogateescape").rstrip("\0").split("\0")
    if done.returncode == CONFLICTED and not paths:
        # A folder that was renamed in two ways conflicts in no one file.
        paths = ["a renamed folder"]
    return PickResult(merged, tuple(map(printable_path, paths)))
