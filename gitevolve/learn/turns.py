"""What is kept when a coding agent ends its turn."""

from gitevolve.git.diffs import working_change
from gitevolve.git.refs import operation_under_way
from gitevolve.git.repo import Repo
from gitevolve.learn.catch_up import current_memory
from gitevolve.learn.verdicts import record_work


def record_turn(repo: Repo) -> None:
    """Record the commits that the agent made, and one outcome for the work that it has not committed."""
    # Read first: the next turn may begin while we catch up. Half a merge or a rebase is other people's work.
    change = None if operation_under_way(repo) else working_change(repo)
    with current_memory(repo) as memory:
        if change and change.files:
            record_work(memory, change)
