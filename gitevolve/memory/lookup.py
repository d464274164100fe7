"""From an id as a user types it to a lesson or an outcome."""

from gitevolve.core.errors import EvolveError
from gitevolve.git.commits import find_commits
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.index.database import MIN_ABBREVIATION
from gitevolve.memory.lessons import ACTIVE, Lesson, lesson_of, lessons_from
from gitevolve.memory.outcomes import Outcome, outcome_of
from gitevolve.memory.store import Memory


class NotFound(EvolveError):
    pass


def find(memory: Memory, name: str) -> Lesson | Outcome:
    """`name` abbreviates an id or a commit, or is any revision that git knows."""
    index, found = memory.index, {}
    history = BranchHistory(memory.repo, index)
    commit = find_commits(memory.repo, [name]).get(name)
    abbreviated = index.starting_with(name) if len(name) >= MIN_ABBREVIATION else []
    for key in abbreviated or ([commit] if commit else []):
        commit_of_id = index.value("SELECT sha FROM events WHERE id = ? AND +type = 'outcome'", key)
        if thing := lesson_of(index, key, history=history) or outcome_of(index, commit_of_id or key):
            found[thing.id if isinstance(thing, Lesson) else thing.key] = thing
    if len(found) > 1:
        raise EvolveError(f"{name} is ambiguous", f"it could be {', '.join(key[:12] for key in sorted(found)[:5])}")
    if not found and commit:
        raise NotFound(f"{commit[:10]} is not in memory", "merges are not recorded; for others, run `git evolve learn`")
    if not found:
        raise NotFound(f"nothing in memory has the id {name}", "`git evolve log` and `git evolve lessons` list ids")
    return next(iter(found.values()))


def find_lesson(memory: Memory, name: str) -> Lesson:
    """A commit stands for its lesson."""
    thing = find(memory, name)
    if isinstance(thing, Lesson):
        return thing
    own = lessons_from(memory.index, thing, BranchHistory(memory.repo, memory.index))
    candidates = [lesson for lesson in own if lesson.state == ACTIVE] or own
    if not candidates:
        raise EvolveError(f"{name} gave no lesson", "`git evolve lessons` lists them")
    if len(candidates) > 1:
        raise EvolveError(f"{name} has several lessons", f"name one of {', '.join(one.id[:8] for one in candidates)}")
    return candidates[0]
