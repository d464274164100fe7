"""What to recall when nobody asks: from the change in hand."""

from gitevolve.git.diffs import working_change
from gitevolve.git.repo import Repo
from gitevolve.memory.index.database import Index
from gitevolve.recall.hits import Hit, recall_lessons_first, recall_recent
from gitevolve.syntax.symbols import changed_symbols


def recall_unasked(repo: Repo, index: Index, limit: int) -> list[Hit]:
    """Return the hits for the uncommitted work; with a clean tree, the recent outcomes."""
    files = working_change(repo).files
    if not files:
        return recall_recent(repo, index, limit)
    query = " ".join(changed_symbols(files))
    paths = [file.old_path for file in files]
    return recall_lessons_first(repo, index, query, paths, limit)
