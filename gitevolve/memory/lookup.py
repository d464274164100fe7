"""From an id as a user types it to a lesson or an outcome."""

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import one_line
from gitevolve.git.commits import find_commits
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.index.database import MIN_ABBREVIATION
from gitevolve.memory.index.journal_rows import find_lessons_of_commit
from gitevolve.memory.lessons import ACTIVE, Lesson, lesson_of, lessons_from
from gitevolve.memory.outcomes import Outcome, outcome_of
from gitevolve.memory.store import Memory

MAX_LISTED_MATCHES = 5


class NotFound(EvolveError):
    pass


def find(memory: Memory, name: str) -> Lesson | Outcome:
    """Return what a name stands for. It abbreviates an id or a commit, or is any revision that git knows."""
    commit = find_commits(memory.repo, [name]).get(name)
    keys = []
    if len(name) >= MIN_ABBREVIATION:
        keys = memory.index.starting_with(name)
    if commit and not keys:
        keys = [commit]

    found = _fold_keys(memory, keys)
    if not found and (commit or len(name) >= MIN_ABBREVIATION):
        # A lesson that was shared without its change is still shown under its commit's id.
        found = _fold_keys(memory, find_lessons_of_commit(memory.index, commit or name))
    if len(found) > 1:
        listed = ", ".join(key[:12] for key in sorted(found)[:MAX_LISTED_MATCHES])
        raise EvolveError(f"{name} is ambiguous", f"it could be {listed}")
    if not found and commit:
        raise NotFound(f"{commit[:10]} is not in memory", "merges are not recorded; for others, run `git evolve learn`")
    if not found:
        raise NotFound(f"nothing in memory has the id {name}", "`git evolve log` and `git evolve lessons` list ids")
    (only,) = found.values()
    return only


def find_lesson(memory: Memory, name: str) -> Lesson:
    """Return the lesson that a name stands for. A commit stands for its lesson."""
    found = find(memory, name)
    if isinstance(found, Lesson):
        return found

    history = BranchHistory(memory.repo, memory.index)
    own = lessons_from(memory.index, found, history)
    active = [lesson for lesson in own if lesson.state == ACTIVE]
    candidates = active or own
    if not candidates:
        raise EvolveError(f"{name} gave no lesson", "`git evolve lessons` lists them")
    if len(candidates) > 1:
        listed = ", ".join(f"{lesson.id[:8]} ({one_line(lesson.title, 50)})" for lesson in candidates)
        raise EvolveError(f"{name} has several lessons", f"name one of {listed}")
    return candidates[0]


def _fold_keys(memory: Memory, keys: list[str]) -> dict[str, Lesson | Outcome]:
    """Return the lessons and outcomes by their present keys, so that several commits of one change count once."""
    index = memory.index
    history = BranchHistory(memory.repo, index)
    found: dict[str, Lesson | Outcome] = {}
    for key in keys:
        lesson = lesson_of(index, key, history=history)
        if lesson:
            found[lesson.id] = lesson
            continue
        outcome = outcome_of(index, index.find_commit_of_outcome(key) or key)
        if outcome:
            found[outcome.key] = outcome
    return found
