"""The health of an installation. It learns nothing, and goes on past whatever is broken."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from gitevolve.core.errors import ERROR_LOG, EvolveError, explained, logged_errors
from gitevolve.core.jsonl import older_half
from gitevolve.core.text import counted
from gitevolve.git.commits import commit_graph, find_commits
from gitevolve.git.repo import Repo
from gitevolve.install.routes import Route, route_problems, routes
from gitevolve.learn.queue import queued_files
from gitevolve.learn.tips import local, present_tips, visited_tips
from gitevolve.memory import journal
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.legacy import COMMIT
from gitevolve.memory.index.database import INDEX_FILE, Index, Scan
from gitevolve.memory.lessons import ACTIVE, lessons
from gitevolve.memory.store import has_memory, open_memory
from gitevolve.sync.remote import find_refspec_problems

DAMAGED_SHOWN = 3


@dataclass
class Status:
    hooks: list[Route] = field(default_factory=list)
    pending: int = 0
    memory: dict[str, int] = field(default_factory=dict)
    # What is wrong now.
    problems: list[EvolveError] = field(default_factory=list)
    # What went wrong in a hook, newest first, with repeats counted.
    errors: list[dict[str, Any]] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {
            "installed": any(route.hook == "post-commit" for route in self.hooks),
            "hooks": [route._asdict() | {"file": str(route.file)} for route in self.hooks],
            "problems": [{"cause": problem.cause, "cure": problem.cure} for problem in self.problems],
        }

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.problems.append(explained(error))


def status_of(repo: Repo) -> Status:
    status = Status()
    with status.noting_failure():
        status.hooks = routes(repo)
        status.problems += route_problems(repo, status.hooks)
    with status.noting_failure():
        _ = repo.config
    with status.noting_failure():
        status.problems += find_refspec_problems(repo)
    with status.noting_failure():
        _read_memory(repo, status)
    with status.noting_failure():
        status.errors = _swallowed(repo)
    return status


def clear_errors(repo: Repo) -> None:
    for path in (repo.state_dir / ERROR_LOG, older_half(repo.state_dir / ERROR_LOG)):
        path.unlink(missing_ok=True)


def _read_memory(repo: Repo, status: Status) -> None:
    waiting = _waiting_commits(repo)
    status.pending = len(waiting)
    if not has_memory(repo):
        return
    with open_memory(repo) as memory:
        index = memory.index
        unscanned = index.value("SELECT count(*) FROM changes WHERE scan = ?", Scan.PENDING)
        status.pending = sum(not index.knows(sha) for sha in waiting) + unscanned
        status.memory = _sizes(memory.repo, index)
        if damaged := index.damaged_lines():
            shown = "; ".join(f"{why}: {start.decode(errors='replace')}" for why, start in damaged[:DAMAGED_SHOWN])
            cause = f"the journal has {counted(len(damaged), 'damaged line')} ({shown})"
            status.problems.append(EvolveError(cause, "they are skipped; `git evolve learn` relearns any lost commit"))


def _waiting_commits(repo: Repo) -> set[str]:
    names = [path.name for path in queued_files(repo.state_dir) if not path.name.startswith("rewrite.")]
    queued, visited = set(find_commits(repo, names).values()), visited_tips(repo)
    if visited is None:
        return queued
    return queued | commit_graph(repo, local(present_tips(repo, visited)) - local(visited), local(visited)).keys()


def _sizes(repo: Repo, index: Index) -> dict[str, int]:
    listed = repo.text("ls-tree", "-r", "--format=%(objectsize)", journal.JOURNAL_REF, journal.NEWEST, journal.ARCHIVE)
    return {
        "commits": sum(bool(COMMIT.fullmatch(key)) for key in index.column("SELECT key FROM changes")),
        "lessons": sum(lesson.state == ACTIVE for lesson in lessons(index, BranchHistory(repo, index))),
        "events": index.value("SELECT count(*) FROM events"),
        "journal_bytes": sum(map(int, listed.split())),
        "index_bytes": (repo.state_dir / INDEX_FILE).stat().st_size,
    }


def _swallowed(repo: Repo) -> list[dict[str, Any]]:
    by_cause = defaultdict(list)
    for entry in reversed(logged_errors(repo.state_dir)):
        by_cause[entry["cause"]].append(entry)
    return [
        same[0] | {"where": ", ".join(dict.fromkeys(str(entry["where"]) for entry in same)), "count": len(same)}
        for same in by_cause.values()
    ]
