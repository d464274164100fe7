"""What a user does to lessons: dictating, forgetting and restoring them."""

from collections.abc import Sequence

from gitevolve.core.errors import EvolveError
from gitevolve.core.patterns import translate
from gitevolve.core.text import one_line
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.base import content_id, limit_paths, next_revision, of_type
from gitevolve.memory.events.change_events import How
from gitevolve.memory.events.lesson_events import LessonEvent, Origin, TombstoneEvent
from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import FORGOTTEN, RETIRED, Lesson, find_dismissals, lesson_of, list_precedent_keys
from gitevolve.memory.outcomes import Outcome
from gitevolve.memory.redact import redact
from gitevolve.memory.store import Memory

MAX_TEXT_LENGTH = 4_000
MAX_AVOID_LENGTH = 200
MAX_ITEMS = 20
TITLE_WIDTH = 160


def remember(
    memory: Memory, text: str, paths: Sequence[str] = (), avoid: Sequence[str] = (), origin: str = Origin.REMEMBER
) -> Lesson:
    """Record a dictated lesson and return it. The same words give the same lesson.

    `paths` are patterns, and `avoid` is literal text for the guard.
    """
    _check_dictated(text, paths, avoid)
    dictated = _make_dictated(text, paths, avoid, origin)
    with memory.writing():
        history = BranchHistory(memory.repo, memory.index)
        known = lesson_of(memory.index, dictated.id, history=history)
        if not known:
            memory.record(dictated)
        elif known.state in (FORGOTTEN, RETIRED):
            memory.record(_make_restoration(memory.index, known))
        lesson = lesson_of(memory.index, dictated.id, history=history)
    if lesson is None:
        raise EvolveError("this text was purged from memory", "word it differently")
    return lesson


def forget(memory: Memory, lesson: Lesson) -> None:
    if lesson.state != FORGOTTEN:
        memory.record(TombstoneEvent.for_lesson(lesson.event))


def restore(memory: Memory, lesson: Lesson) -> Lesson:
    """Undo the forgetting of a lesson, set aside the commits that retire it, and return it as it then stands."""
    if lesson.state == FORGOTTEN or lesson.retired_by:
        memory.record(_make_restoration(memory.index, lesson))
    history = BranchHistory(memory.repo, memory.index)
    return lesson_of(memory.index, lesson.id, history=history) or lesson


def restore_warnings(memory: Memory, outcome: Outcome) -> bool:
    """Set aside the acknowledgements of a fix or a failure that gave no lesson. Return False if it has none."""
    history = BranchHistory(memory.repo, memory.index)
    overrulings = []
    for key in {outcome.key, *list_precedent_keys(outcome)}:
        for acknowledgement in find_dismissals(history, key):
            overruling = acknowledgement.copy()
            overruling.how = How.OVERRULED
            overrulings.append(overruling)
    memory.record(*overrulings)
    return bool(overrulings)


def _make_dictated(text: str, paths: Sequence[str], avoid: Sequence[str], origin: str) -> LessonEvent:
    words = redact(text).strip()
    scope = sorted({redact(path) for path in paths})
    avoided = sorted(set(avoid))
    lesson_id = content_id(origin, one_line(words, MAX_TEXT_LENGTH), scope, avoided)
    first_line, _, _ = words.partition("\n")

    lesson = LessonEvent.titled(lesson_id, origin, one_line(first_line, TITLE_WIDTH))
    if words != lesson.title:
        lesson.remedy = words
    lesson.paths = limit_paths(scope)
    lesson.avoid = avoided
    return lesson


def _make_restoration(index: Index, lesson: Lesson) -> LessonEvent:
    """Return the revision that puts a lesson back in force.

    A release that does not know `overrules` reads the rest of it as usual.
    """
    tombstones = of_type(index.about(lesson.id), TombstoneEvent)
    restoration = lesson.event.copy()
    restoration.revision += 1
    restoration.restored = next_revision(tombstones)
    if lesson.retired_by:
        restoration.overrules = sorted({*lesson.event.overrules, *lesson.retired_by})
    return restoration


def _check_dictated(text: str, paths: Sequence[str], avoid: Sequence[str]) -> None:
    if not one_line(text):
        raise EvolveError("there is no text to remember")
    if len(text) > MAX_TEXT_LENGTH:
        raise EvolveError(f"a lesson holds at most {MAX_TEXT_LENGTH:,} characters", "shorten it")
    if len(paths) > MAX_ITEMS or len(avoid) > MAX_ITEMS:
        raise EvolveError(f"a lesson holds at most {MAX_ITEMS} paths and {MAX_ITEMS} texts to avoid")
    # Raises for a path that is no pattern.
    translate(paths)
    for literal in avoid:
        if not literal.strip() or "\n" in literal or len(literal) > MAX_AVOID_LENGTH:
            raise EvolveError(f"text to avoid must be one line of 1 to {MAX_AVOID_LENGTH} characters")
        if redact(literal) != literal:
            raise EvolveError("the text to avoid looks like a secret or a private path, and memory is shared")
