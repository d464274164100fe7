"""Finishing pending work. Every command passes here, so the case with none imports nothing more."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gitevolve.core.errors import EvolveError
from gitevolve.core.lock import Busy, locked
from gitevolve.git.repo import Repo
from gitevolve.learn.queue import queued_files
from gitevolve.learn.tips import present_tips, save_tips, visited_tips
from gitevolve.memory.index.database import Scan
from gitevolve.memory.store import WRITE_WAIT_SECONDS, Memory, has_memory, open_memory

WORKER_LOCK = "worker.lock"
WORKER_SECONDS = 120

# Told how many commits are done, and of how many, after each stored step. It may raise to stop the work there.
Progress = Callable[[int, int], None]


class OutOfTime(EvolveError):
    pass


def no_progress(done: int, total: int) -> None:
    pass


def is_started(repo: Repo) -> bool:
    """Whether gitevolve was ever asked to remember this repository."""
    return visited_tips(repo) is not None or bool(queued_files(repo.state_dir)) or has_memory(repo)


def start(repo: Repo) -> None:
    """Commits from now on are caught up on, whether or not a hook reports them."""
    if visited_tips(repo) is None:
        save_tips(repo, present_tips(repo, None))


@contextmanager
def current_memory(repo: Repo, progress: Progress = no_progress) -> Iterator[Memory]:
    """Memory with every pending commit in it. In a repository with none, this starts one."""
    with open_memory(repo) as memory:
        catch_up(memory, progress, WRITE_WAIT_SECONDS)
        yield memory


def work(repo: Repo, wait_seconds: float = 0) -> None:
    """The worker: it leaves the work to one that is already running, and what its deadline cuts off to the next."""
    deadline = time.monotonic() + WORKER_SECONDS

    def check_deadline(done: int, total: int) -> None:
        if done < total and time.monotonic() > deadline:
            raise OutOfTime("out of time")

    try:
        with open_memory(repo) as memory:
            catch_up(memory, check_deadline, wait_seconds)
    except (Busy, OutOfTime):
        return


def has_pending(memory: Memory) -> bool:
    repo, visited = memory.repo, visited_tips(memory.repo)
    unscanned = memory.index.value(f"SELECT n FROM changes WHERE scan = {Scan.PENDING}")
    return bool(unscanned or queued_files(repo.state_dir)) or visited != present_tips(repo, visited)


def catch_up(memory: Memory, progress: Progress, wait_seconds: float) -> None:
    # The queue is looked at again once the lock is free: a hook that found it taken has left its commit to us.
    pending = has_pending(memory)
    while pending:
        from gitevolve.learn.visit import visit

        with locked(memory.repo.state_dir / WORKER_LOCK, wait_seconds), memory.catching_up():
            memory.refresh()
            visit(memory, progress)
        pending = bool(queued_files(memory.repo.state_dir))
    memory.refresh()
