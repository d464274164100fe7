"""Answering "is this an ancestor?" many thousand times without a process for each."""

from collections.abc import Mapping

from gitevolve.git.commits import is_ancestor
from gitevolve.git.repo import Repo

# The first and the last of some consecutive positions. A plain pair, since a long history makes very many.
Run = tuple[int, int]


class Ancestry:
    """Within `graph` (parents before children) it answers by itself; beyond it, git does."""

    def __init__(self, repo: Repo, graph: Mapping[str, list[str]] | None = None) -> None:
        self._repo = repo
        self._answers_from_git: dict[tuple[str, str], bool] = {}
        # Each commit's place in the graph's order.
        self._position: dict[str, int] = {}
        # In this order a commit's ancestors fall into a few runs of positions.
        self._runs: dict[str, list[Run]] = {}
        if graph:
            for sha, parents in graph.items():
                self._add_commit(sha, parents)

    def precedes(self, older: str, newer: str) -> bool:
        """Tell whether `older` is an ancestor of `newer`. A commit counts as its own ancestor."""
        if older not in self._position or newer not in self._position:
            return self._ask_git(older, newer)
        position = self._position[older]
        return any(first <= position <= last for first, last in self._runs[newer])

    def _add_commit(self, sha: str, parents: list[str]) -> None:
        """Give a commit the next position. Its ancestors are its parents' and itself."""
        position = len(self._position)
        runs = [(position, position)]
        for parent in parents:
            runs += self._runs.get(parent, [])
        self._position[sha] = position
        self._runs[sha] = _join_runs(sorted(runs))

    def _ask_git(self, older: str, newer: str) -> bool:
        pair = (older, newer)
        if pair not in self._answers_from_git:
            self._answers_from_git[pair] = is_ancestor(self._repo, older, newer)
        return self._answers_from_git[pair]


def _join_runs(runs: list[Run]) -> list[Run]:
    """Return sorted runs, with those that overlap or touch as one."""
    joined = runs[:1]
    for first, last in runs[1:]:
        previous_first, previous_last = joined[-1]
        if first <= previous_last + 1:
            joined[-1] = (previous_first, max(last, previous_last))
        else:
            joined.append((first, last))
    return joined
