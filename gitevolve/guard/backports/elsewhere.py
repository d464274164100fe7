"""The commits of the clone's other branches, local and remote, which one branch does not reach."""

from collections.abc import Collection, Iterable

from gitevolve.git.commits import commit_graph, read_commits
from gitevolve.git.refs import read_refs
from gitevolve.git.repo import Repo

# Of a branch that is further behind than this, only the newest commits elsewhere are read.
MAX_COMMITS = 30_000
MAX_PATHS = 200


class Elsewhere:
    def __init__(self, repo: Repo, tip: str) -> None:
        self._repo = repo
        self._tip = tip
        self._tips = set(read_refs(repo, "refs/heads", "refs/remotes").values())
        self._graph = commit_graph(repo, self._tips, [tip])
        # By id, parents before children.
        self.commits = {commit.sha: commit for commit in read_commits(repo, list(self._graph)[-MAX_COMMITS:])}

    def list_later(self, shas: Collection[str]) -> list[str]:
        """Return the commits that descend from these, oldest first; all, if none of these is on another branch."""
        reached = {sha for sha in shas if sha in self._graph}
        if not reached:
            return list(self.commits)
        later = []
        for sha, parents in self._graph.items():
            if not reached.isdisjoint(parents):
                reached.add(sha)
                later.append(sha)
        return [sha for sha in later if sha in self.commits]

    def list_touching(self, paths: Collection[str]) -> list[str]:
        """Return the commits that change any of these files, newest first."""
        return list_touching(self._repo, self._tips, [self._tip], paths)


def list_touching(repo: Repo, tips: Iterable[str], known: Iterable[str], paths: Collection[str]) -> list[str]:
    """Return the commits that `tips` reach, `known` do not, and that change any of these files. Newest first."""
    usable = sorted(path for path in paths if "\n" not in path)[:MAX_PATHS]
    revisions = [*tips, *(f"^{sha}" for sha in known)]
    if not usable:
        return []
    request = "\n".join([*revisions, "--", *usable, ""])
    return repo.text(
        "--literal-pathspecs", "rev-list", "--no-merges", "--full-history", "--stdin", stdin=request
    ).split()
