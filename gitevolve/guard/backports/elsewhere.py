"""The commits of the clone's other branches, local and remote, which one branch does not reach."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from gitevolve.git.commits import Commit, commit_graph, read_commits
from gitevolve.git.refs import read_refs
from gitevolve.git.repo import Repo
from gitevolve.guard.backports.branch_names import find_main_line
from gitevolve.guard.backports.patches import Patch, read_local_patches

# Of a branch that is further behind than this, only the newest commits elsewhere are read.
MAX_COMMITS = 30_000
MAX_PATHS = 200


class Identity(NamedTuple):
    """What stays the same when a commit is picked or rebased."""

    author: str
    author_time: int
    subject: str


class Elsewhere:
    """A commit that several branches have counts once, as the main line's."""

    def __init__(self, repo: Repo, tip: str) -> None:
        self._repo = repo
        self._patches: dict[str, Patch] = {}
        # By id, parents before children.
        self.commits: dict[str, Commit] = {}
        # The main line's commit for each copy of it.
        self._originals: dict[str, str] = {}

        branches = read_refs(repo, "refs/heads", "refs/remotes")
        main_line = find_main_line(repo)
        on_main: dict[str, list[str]] = {}
        if main_line:
            on_main = commit_graph(repo, [main_line], [tip])
        off_main = commit_graph(repo, set(branches.values()), [tip, main_line or tip])
        self._graph = on_main | off_main

        newest = list(on_main)[-MAX_COMMITS:] + list(off_main)[-MAX_COMMITS:]
        self._add_commits(read_commits(repo, newest), on_main)

    def _add_commits(self, commits: list[Commit], on_main: Collection[str]) -> None:
        """Keep the commits, but only note those that copy one of the main line's, which must come first."""
        main_by_identity: dict[Identity, str] = {}
        for commit in commits:
            identity = Identity(commit.author, commit.author_time, commit.subject)
            if commit.sha in on_main:
                main_by_identity[identity] = commit.sha
                self.commits[commit.sha] = commit
            elif identity in main_by_identity:
                self._originals[commit.sha] = main_by_identity[identity]
            else:
                self.commits[commit.sha] = commit

    def list_copies(self, sha: str) -> set[str]:
        """Return a commit's id on each branch that has it under the same author, date and subject."""
        original = self._originals.get(sha, sha)
        copies = {original}
        for copy, its_original in self._originals.items():
            if its_original == original:
                copies.add(copy)
        return copies

    def list_later(self, shas: Collection[str]) -> list[Commit]:
        """Return the commits that descend from these, oldest first; all, if none of these is on another branch."""
        reached = {sha for sha in shas if sha in self._graph}
        if not reached:
            return list(self.commits.values())
        later = []
        for sha, parents in self._graph.items():
            if not reached.isdisjoint(parents):
                reached.add(sha)
                later.append(sha)
        return [self.commits[sha] for sha in later if sha in self.commits]

    def read_patches(self, shas: Sequence[str]) -> list[Patch]:
        """Return the patches of these commits, reading each only once."""
        distinct = list(dict.fromkeys(shas))
        unread = [sha for sha in distinct if sha not in self._patches]
        for patch in read_local_patches(self._repo, unread):
            self._patches[patch.sha] = patch
        return [self._patches[sha] for sha in distinct]


def select_touching(repo: Repo, shas: Sequence[str], paths: Collection[str]) -> list[str]:
    """Return those of the commits that change any of these files, in the same order. No merges."""
    # Git reads one path from each line.
    usable = sorted(path for path in paths if "\n" not in path)
    if not shas or not usable:
        return []
    command = ("--literal-pathspecs", "rev-list", "--no-walk", "--no-merges", "--full-history", "--stdin")
    request = "\n".join([*shas, "--", *usable[:MAX_PATHS], ""])
    output = repo.text(*command, stdin=request)
    touching = set(output.split())
    return [sha for sha in shas if sha in touching]
