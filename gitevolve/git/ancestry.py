"""Answering "is this an ancestor?" many thousand times without a process for each."""

from collections.abc import Mapping

from gitevolve.git.commits import is_ancestor
from gitevolve.git.repo import Repo


class Ancestry:
    """Within `graph` (parents before children) it answers by itself; beyond it, git does."""

    def __init__(self, repo: Repo, graph: Mapping[str, list[str]] | None = None) -> None:
        self._repo = repo
        self._asked: dict[tuple[str, str], bool] = {}
        self._position: dict[str, int] = {}
        # In this order a commit's ancestors fall into a few runs of positions.
        self._runs: dict[str, list[tuple[int, int]]] = {}
        for position, (sha, parents) in enumerate((graph or {}).items()):
            inherited = sorted(run for parent in parents for run in self._runs.get(parent, ()))
            self._position[sha] = position
            self._runs[sha] = _merged([*inherited, (position, position)])

    def precedes(self, older: str, newer: str) -> bool:
        """A commit counts as its own ancestor."""
        if older in self._position and newer in self._position:
            position = self._position[older]
            return any(first <= position <= last for first, last in self._runs[newer])
        if (older, newer) not in self._asked:
            self._asked[older, newer] = is_ancestor(self._repo, older, newer)
        return self._asked[older, newer]


def _merged(runs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged = runs[:1]
    for first, last in runs[1:]:
        if first <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(last, merged[-1][1]))
        else:
            merged.append((first, last))
    return merged
