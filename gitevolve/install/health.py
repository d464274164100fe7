"""The health of an installation. It learns nothing, and goes on past whatever is broken."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from gitevolve.core.errors import ERROR_LOG, EvolveError, explain_error, read_errors
from gitevolve.core.jsonl import older_half
from gitevolve.core.text import counted
from gitevolve.git.commits import commit_graph, find_commits
from gitevolve.git.repo import Repo
from gitevolve.install.routes import Route, find_route_problems, find_routes
from gitevolve.learn.queue import list_queued_files
from gitevolve.learn.tips import read_present_tips, read_visited_tips, select_local_commits
from gitevolve.memory import journal
from gitevolve.memory.events.fields import Json
from gitevolve.memory.index.changes import count_commits, list_pending
from gitevolve.memory.index.database import INDEX_FILE, Index
from gitevolve.memory.index.journal_rows import count_rows, list_damaged_rows
from gitevolve.memory.store import has_memory, open_memory
from gitevolve.recall.totals import count_totals
from gitevolve.sync.remote import find_refspec_problems

DAMAGED_SHOWN = 3
DAMAGED_BYTES_SHOWN = 80


class MemorySize(NamedTuple):
    # Several commits carry one change, if it was amended, rebased or picked.
    commits: int
    # These three are the `Totals`.
    changes: int
    significant: int
    lessons: int
    events: int
    journal_bytes: int
    index_bytes: int


class SwallowedError(NamedTuple):
    """What went wrong in a hook, with its repeats counted."""

    # When it last happened.
    time: int
    # The hooks in which it did.
    where: str
    cause: str
    cure: str | None
    repeats: int

    def as_json(self) -> Json:
        return {"time": self.time, "where": self.where, "cause": self.cause, "cure": self.cure, "count": self.repeats}


@dataclass
class Status:
    hooks: list[Route] = field(default_factory=list)
    # Commits that are still to be learned or indexed.
    pending: int = 0
    memory: MemorySize | None = None
    # What is wrong now.
    problems: list[EvolveError] = field(default_factory=list)
    # Newest first.
    errors: list[SwallowedError] = field(default_factory=list)

    def as_json(self) -> Json:
        return {
            "hooks": [{"hook": route.hook, "via": route.via, "file": str(route.file)} for route in self.hooks],
            "pending": self.pending,
            "memory": self.memory._asdict() if self.memory else {},
            "problems": [{"cause": problem.cause, "cure": problem.cure} for problem in self.problems],
            "errors": [error.as_json() for error in self.errors],
            "installed": any(route.hook == "post-commit" for route in self.hooks),
        }

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        """Turn a failure into a problem, so that the other checks still run."""
        try:
            yield
        except Exception as error:
            self.problems.append(explain_error(error))


def read_status(repo: Repo) -> Status:
    status = Status()
    with status.noting_failure():
        status.hooks = find_routes(repo)
        status.problems += find_route_problems(repo, status.hooks)
    with status.noting_failure():
        # Reading the configuration checks it.
        _ = repo.config
    with status.noting_failure():
        status.problems += find_refspec_problems(repo)
    with status.noting_failure():
        _check_memory(repo, status)
    with status.noting_failure():
        status.errors = _read_swallowed_errors(repo)
    return status


def clear_errors(repo: Repo) -> None:
    log = repo.state_dir / ERROR_LOG
    log.unlink(missing_ok=True)
    older_half(log).unlink(missing_ok=True)


def _check_memory(repo: Repo, status: Status) -> None:
    """Fill in the pending work, the size of memory, and any damage to it."""
    waiting = _find_waiting_commits(repo)
    status.pending = len(waiting)
    if not has_memory(repo):
        return
    with open_memory(repo) as memory:
        index = memory.index
        unlearned = [commit for commit in waiting if not index.knows(commit)]
        status.pending = len(unlearned) + len(list_pending(index))
        status.memory = _measure_memory(memory.repo, index)
        status.problems += _find_damage(index)


def _find_waiting_commits(repo: Repo) -> set[str]:
    """Return the commits that hooks have queued, and those that the branches have gained since the last visit."""
    # The queue also holds git's maps of rewritten commits.
    names = [path.name for path in list_queued_files(repo.state_dir) if not path.name.startswith("rewrite.")]
    queued = set(find_commits(repo, names).values())
    visited = read_visited_tips(repo)
    if visited is None:
        return queued
    old_tips = select_local_commits(visited)
    new_tips = select_local_commits(read_present_tips(repo, visited)) - old_tips
    if not new_tips:
        return queued
    return queued | set(commit_graph(repo, new_tips, old_tips))


def _measure_memory(repo: Repo, index: Index) -> MemorySize:
    totals = count_totals(repo, index)
    journal_files = (journal.NEWEST, journal.ARCHIVE)
    file_sizes = repo.text("ls-tree", "-r", "--format=%(objectsize)", journal.JOURNAL_REF, *journal_files)
    index_file = repo.state_dir / INDEX_FILE
    return MemorySize(
        commits=count_commits(index),
        changes=totals.changes,
        significant=totals.significant,
        lessons=totals.lessons,
        events=count_rows(index),
        journal_bytes=sum(map(int, file_sizes.split())),
        index_bytes=index_file.stat().st_size,
    )


def _find_damage(index: Index) -> list[EvolveError]:
    """Return one problem for all the journal's damaged lines, if it has any."""
    damaged = list_damaged_rows(index)
    if not damaged:
        return []
    examples = []
    for row in damaged[:DAMAGED_SHOWN]:
        start = row.start[:DAMAGED_BYTES_SHOWN].decode(errors="replace")
        examples.append(f"{row.problem}: {start}")
    cause = f"the journal has {counted(len(damaged), 'damaged line')} ({'; '.join(examples)})"
    return [EvolveError(cause, "they are skipped; `git evolve learn` relearns any lost commit")]


def _read_swallowed_errors(repo: Repo) -> list[SwallowedError]:
    """Return one error for each cause in the log, the latest first."""
    entries_by_cause: dict[object, list[Json]] = defaultdict(list)
    for entry in reversed(read_errors(repo.state_dir)):
        entries_by_cause[entry["cause"]].append(entry)
    errors = []
    for entries in entries_by_cause.values():
        latest = entries[0]
        hooks = dict.fromkeys(str(entry["where"]) for entry in entries)
        errors.append(SwallowedError(latest["time"], ", ".join(hooks), latest["cause"], latest["cure"], len(entries)))
    return errors
