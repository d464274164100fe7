"""What the index takes from git's objects and not from the journal: lines, renames and words."""

from collections.abc import Callable
from contextlib import closing
from itertools import islice

from gitevolve.git.commits import find_commits, shallow_boundary
from gitevolve.git.subjects import remove_host_prefix
from gitevolve.learn.catch_up import Progress
from gitevolve.learn.studies import studies
from gitevolve.learn.study import Study
from gitevolve.memory.index.database import Index, Scan
from gitevolve.memory.index.lines import UNDOES_FIX, add_lines, add_mistake
from gitevolve.memory.index.places import add_rename
from gitevolve.memory.index.search import add_document
from gitevolve.memory.outcomes import reading_of
from gitevolve.memory.store import Memory

# Commits in one write, which is one journal commit and holds the lock.
STEP = 1_000
SEARCHED_PATHS = 20


def add_scan(index: Index, one: Study) -> None:
    sha, traced = one.commit.sha, one.trace
    row = index.execute(f"SELECT n, significant FROM changes WHERE key = ? AND +scan != {Scan.WHOLE}", (sha,))
    for number, significant in row.fetchall():
        parent = one.commit.parents[0] if one.commit.parents else None
        index.execute(f"UPDATE changes SET scan = {Scan.WHOLE}, parent = ? WHERE n = ?", (parent, number))
        for file in one.change.files:
            if file.old_path != file.path:
                add_rename(index, file.old_path, file.path)
        add_lines(index, number, traced.product + traced.tests + traced.docs, traced.symbol_prints)
        index.execute("REPLACE INTO vocabularies VALUES (?, ?)", (number, one.vocabulary))
        if significant:
            add_document(
                index, sha, remove_host_prefix(one.note), one.body, one.change.paths[:SEARCHED_PATHS], one.code
            )
        add_mistake(index, UNDOES_FIX, sha, one.undoing)


def in_steps(memory: Memory, shas: list[str], progress: Progress, enter: Callable[[list[Study]], None]) -> None:
    """Study commits and hand them to `enter` a step at a time, each step in a write of its own."""
    with closing(studies(memory.repo, shas)) as studied:
        for start in range(0, len(shas), STEP):
            with memory.writing():
                for _ in range(0, STEP, STEP // 10):
                    enter([one for one in islice(studied, STEP // 10) if one])
            progress(min(start + STEP, len(shas)), len(shas))


def scan_pending(memory: Memory, progress: Progress) -> None:
    """Changes that came from the journal: after a sync, or into a rebuilt index."""
    if keys := memory.index.column(f"SELECT key FROM changes WHERE scan = {Scan.PENDING}"):
        scan_commits(memory, keys, progress)
        with memory.writing():
            for key in keys:
                _scan_without_objects(memory.index, key)


def scan_commits(memory: Memory, keys: list[str], progress: Progress) -> None:
    """Those of `keys` whose objects are here."""

    def enter(found: list[Study]) -> None:
        for one in found:
            add_scan(memory.index, one)

    boundary = shallow_boundary(memory.repo)
    present = [key for key, sha in find_commits(memory.repo, keys).items() if key == sha and sha not in boundary]
    in_steps(memory, present, progress, enter)


def _scan_without_objects(index: Index, key: str) -> None:
    update = f"UPDATE changes SET scan = {Scan.WITHOUT_OBJECTS} WHERE key = ? AND +scan = {Scan.PENDING}"
    reading = reading_of(key, index.about(key)) if index.execute(update, (key,)).rowcount else None
    if reading and reading["significant"]:
        add_document(
            index, key, remove_host_prefix(reading["outcome"]["note"]), "", reading["paths"][:SEARCHED_PATHS], []
        )
