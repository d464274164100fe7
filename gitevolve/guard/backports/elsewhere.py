"""The commits of the clone's other branches, local and remote, which one branch does not reach."""

from collections.abc import Collection, Sequence

from gitevolve.git.commits import Commit, commit_graph, read_commits
from gitevolve.git.refs import read_refs
from gitevolve.git.repo import Repo
from gitevolve.guard.backports.branches import find_main_line
from gitevolve.guard.backports.patches import Patch, read_local_patches

# Of a branch that is further behind than this, only the newest commits elsewhere are read.
MAX_COMMITS = 30_000
MAX_PATHS = 200


class Elsewhere:
    """A commit that several branches have counts once, as the main line's."""

    def __init__(self, repo: Repo, tip: str) -> None:
        self._repo = repo
        self._patches: dict[str, Patch] = {}
        tips = set(read_refs(repo, "refs/heads", "refs/remotes").values())
        main_line = find_main_line(repo)
        on_main = commit_graph(repo, [main_line], [tip]) if main_line else {}
        self._graph = on_main | commit_graph(repo, tips, [tip, main_line or tip])
        newest = [*list(on_main)[-MAX_COMMITS:], *list(self._graph)[len(on_main) :][-MAX_COMMITS:]]
        # By id, parents before children.
        self.commits: dict[str, Commit] = {}
        # The main line's commit for each copy of it.
        self._originals: dict[str, str] = {}
        by_identity: dict[tuple[str, int, str], str] = {}
        for commit in read_commits(repo, newest):
            identity = (commit.author, commit.author_time, commit.subject)
            if commit.sha in on_main:
                by_identity[identity] = commit.sha
            elif identity in by_identity:
                self._originals[commit.sha] = by_identity[identity]
                continue
            self.commits[commit.sha] = commit

    def list_copies(self, sha: str) -> set[str]:
        """Return a commit's id on each branch that has it under the same author, date and subject."""
        original = self._originals.get(sha, sha)
        return {original, *(copy for copy, copied in self._originals.items() if copied == original)}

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
        for patch in read_local_patches(self._repo, [sha for sha in distinct if sha not in self._patches]):
            self._patches[patch.sha] = patch
        return [self._patches[sha] for sha in distinct]


def select_touching(repo: Repo, shas: Sequence[str], paths: Collection[str]) -> list[str]:
    """Return those of the commits that change any of these files, in the same order. No merges."""
    usable = sorted(path for path in paths if "\n" not in path)[:MAX_PATHS]
    if not shas or not usable:
        return []
    command = ("--literal-pathspecs", "rev-list", "--no-walk", "--no-merges", "--full-history", "--stdin")
    touching = set(repo.text(*command, stdin="\n".join([*shas, "--", *usable, ""])).split())
    return [sha for sha in shas if sha in touching]
