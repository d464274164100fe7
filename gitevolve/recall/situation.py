"""What to recall when nobody asks: from the change in hand."""

from gitevolve.git.diffs import working_change
from gitevolve.git.repo import Repo
from gitevolve.memory.index.database import Index
from gitevolve.recall.hits import Hit, recall, recent
from gitevolve.syntax.symbols import changed_symbols


def recall_unasked(repo: Repo, index: Index, limit: int) -> list[Hit]:
    """For the uncommitted work; with a clean tree, the recent outcomes."""
    if not (files := working_change(repo).files):
        return recent(repo, index, limit)
    return recall(repo, index, " ".join(changed_symbols(files)), [file.old_path for file in files], limit)
