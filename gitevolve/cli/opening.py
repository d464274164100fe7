"""How a command gets at memory."""

from collections.abc import Iterator
from contextlib import contextmanager

from gitevolve.cli.output import progress_bar, warn
from gitevolve.git.repo import Repo, open_repo
from gitevolve.learn.catch_up import catch_up, is_started
from gitevolve.learn.queue import list_queued_files
from gitevolve.memory.store import WRITE_WAIT_SECONDS, Memory, blank_memory, has_memory, open_memory

HOW_TO_START = (
    "This repository has no memory yet. Start one with `git evolve install`, or get your team's with `git evolve sync`."
)


@contextmanager
def memory_to_write(repo: Repo | None = None) -> Iterator[Memory]:
    """With all pending work finished. In a repository with no memory, this starts one."""
    with open_memory(repo or open_repo()) as memory:
        memory.require_writable()
        _finish_pending(memory)
        yield memory


@contextmanager
def _caught_up_memory(repo: Repo) -> Iterator[Memory]:
    """The same, but it also works in a read-only repository, where what it learns is not kept."""
    with open_memory(repo) as memory:
        _finish_pending(memory)
        yield memory


def _finish_pending(memory: Memory) -> None:
    with progress_bar("Catching up") as progress:
        catch_up(memory, progress, WRITE_WAIT_SECONDS)


@contextmanager
def memory_to_read(repo: Repo | None = None, hint: bool = True) -> Iterator[Memory]:
    """The same, but where there is no memory it gives an empty one and leaves the repository untouched."""
    repo = repo or open_repo()
    started = is_started(repo)
    if hint and not started:
        warn(HOW_TO_START)
    with _caught_up_memory(repo) if started else blank_memory(repo) as memory:
        yield memory


@contextmanager
def memory_as_it_stands(repo: Repo) -> Iterator[Memory]:
    """For a command that records nothing: it finishes only what a hook has already begun."""
    from gitevolve.learn.pipeline import index_pending

    if list_queued_files(repo.state_dir):
        with _caught_up_memory(repo) as memory:
            yield memory
    elif has_memory(repo):
        with open_memory(repo) as memory:
            with progress_bar("Indexing") as progress:
                index_pending(memory, progress)
            yield memory
    else:
        with blank_memory(repo) as memory:
            yield memory
