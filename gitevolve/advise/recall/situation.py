"""What to recall when nobody asks: from the change in hand."""

from gitevolve.advise.recall.hits import Hit, recall, recent
from gitevolve.classify.symbols import changed_symbols
from gitevolve.git.change import Change
from gitevolve.git.diffs import working_change
from gitevolve.git.repo import Repo
from gitevolve.memory.index import Index


def recall_for(repo: Repo, index: Index, change: Change, limit: int) -> list[Hit]:
    paths = [file.old_path for file in change.files]
    return recall(repo, index, " ".join(changed_symbols(change.files)), paths, limit)


def recall_unasked(repo: Repo, index: Index, limit: int) -> list[Hit]:
    """For the uncommitted work; with a clean tree, the recent outcomes."""
    change = working_change(repo)
    return recall_for(repo, index, change, limit) if change.files else recent(repo, index, limit)
