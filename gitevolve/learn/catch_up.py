"""Finishing pending work. Every command passes here, so the case with none imports nothing more."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gitevolve.core.lock import Busy, locked
from gitevolve.git.repo import Repo
from gitevolve.learn.progress import OutOfTime, Progress, no_progress, stop_after
from gitevolve.learn.queue import list_queued_files
from gitevolve.learn.tips import read_present_tips, read_visited_tips, save_tips
from gitevolve.memory.index.changes import has_pending
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.rewordings import has_rewordings
from gitevolve.memory.store import Memory, has_memory, open_memory
from gitevolve.memory.upkeep import WRITE_WAIT_SECONDS

WORKER_LOCK = "worker.lock"
REWORDING_LOCK = "rewording.lock"
WORKER_SECONDS = 120


def is_started(repo: Repo) -> bool:
    """Return whether gitevolve was ever asked to remember this repository."""
    if read_visited_tips(repo) is not None or list_queued_files(repo.state_dir):
        return True
    return has_memory(repo)


def start(repo: Repo) -> None:
    """Note where the branches stand, so that later commits are caught up on whether or not a hook reports them."""
    if read_visited_tips(repo) is None:
        save_tips(repo, read_present_tips(repo, None))


@contextmanager
def current_memory(repo: Repo, progress: Progress = no_progress) -> Iterator[Memory]:
    """Open memory with every pending commit in it. In a repository with none, this starts one.

    Hooks wait for this, so it leaves the rewording of stored lessons to a worker or a command.
    """
    with open_memory(repo) as memory:
        _learn_pending(memory, progress, WRITE_WAIT_SECONDS)
        yield memory


def work(repo: Repo, wait_seconds: float = 0) -> None:
    """Catch up as the worker.

    It leaves the work to one that is already running, and what its deadline cuts off to the next.
    """
    progress = stop_after(WORKER_SECONDS)
    try:
        with open_memory(repo) as memory:
            _learn_pending(memory, progress, wait_seconds)
            # Only a hook that does the work in its own foreground waits for the lock.
            if not wait_seconds:
                reword_pending(memory, progress)
    except (Busy, OutOfTime):
        return


def catch_up(memory: Memory, progress: Progress, wait_seconds: float) -> None:
    """Learn every pending commit, and then reword the lessons that are due."""
    _learn_pending(memory, progress, wait_seconds)
    reword_pending(memory, progress)


def reword_pending(memory: Memory, progress: Progress) -> None:
    """Reword the lessons that are due, unless another process is at it: their old words serve until it is done."""
    if memory.read_only or not has_rewordings(memory.index):
        return
    from gitevolve.learn.rewording import reword_queued

    with suppress(Busy), locked(memory.repo.state_dir / REWORDING_LOCK, 0):
        reword_queued(memory, progress)


def _learn_pending(memory: Memory, progress: Progress, wait_seconds: float) -> None:
    """Visit the branches until no commit is pending."""
    state_dir = memory.repo.state_dir
    is_behind = _is_behind(memory.repo, memory.index)
    while is_behind:
        from gitevolve.learn.visit import visit

        with locked(state_dir / WORKER_LOCK, wait_seconds), memory.catching_up():
            memory.refresh()
            visit(memory, progress)
        # Look again once the lock is free: a hook that found it taken has left its commit to us.
        is_behind = bool(list_queued_files(state_dir))
    memory.refresh()


def _is_behind(repo: Repo, index: Index) -> bool:
    """Return whether a commit waits to be read, or a branch has moved since the last visit."""
    if has_pending(index) or list_queued_files(repo.state_dir):
        return True
    visited = read_visited_tips(repo)
    return visited != read_present_tips(repo, visited)
