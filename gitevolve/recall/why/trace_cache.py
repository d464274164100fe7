"""What earlier questions found out about a file's history: commit ids, paths and line numbers, and none of its text.

It is kept among the index's summaries, so a purge discards it, and where the index cannot be written it is not kept.
"""

from typing import Any

from gitevolve.git.listing import printable_path
from gitevolve.git.repo import Repo
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.summaries import Summary, read_summary, save_summary

LISTING = "listing"
SPANS = "spans"
TRACE = "trace"


class TraceCache:
    """Holds one entry of each kind for a file. An entry is JSON, and answers only the `question` it was saved for."""

    def __init__(self, repo: Repo, index: Index, shallow_edge: list[str]) -> None:
        self._index = index
        # Nothing else changes the history below a commit.
        self._basis = [shallow_edge, repo.text("for-each-ref", "refs/replace")]

    def read(self, kind: str, path: str, question: str = "") -> Any:
        """Return an entry; None if there is none for this question."""
        saved = read_summary(self._index, _name_entry(kind, path), [*self._basis, path, question])
        return saved.content if saved else None

    def save(self, kind: str, path: str, content: Any, question: str = "") -> None:
        # No event bears on it, so its row means nothing.
        summary = Summary(row=0, content=content)
        save_summary(self._index, _name_entry(kind, path), [*self._basis, path, question], summary)


def _name_entry(kind: str, path: str) -> str:
    return f"the {kind} of {printable_path(path)}"
