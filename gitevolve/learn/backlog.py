"""How much history is still to be learned."""

from gitevolve.git.commits import head_commit, shallow_boundary
from gitevolve.git.repo import Repo
from gitevolve.learn.analysed import make_outcome_id
from gitevolve.memory.index.changes import list_changes
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.journal_rows import find_purged_targets


def count_unlearned(repo: Repo, index: Index) -> int:
    """Return how many commits of HEAD's history `learn` would add to memory."""
    head = head_commit(repo)
    if not head:
        return 0
    commits = set(repo.text("rev-list", "--no-merges", head, "--").split())
    commits -= shallow_boundary(repo)
    commits -= {change.key for change in list_changes(index)}
    purged = find_purged_targets(index)
    if purged:
        commits = {sha for sha in commits if make_outcome_id(sha) not in purged}
    return len(commits)
