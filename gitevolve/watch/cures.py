"""The lesson from an error and the change that made its command pass."""

from gitevolve.core.text import one_line
from gitevolve.git.change import Change
from gitevolve.git.repo import Repo
from gitevolve.learn.command_errors import make_storable
from gitevolve.learn.distil.diff_words import describe_edit
from gitevolve.learn.distil.excerpts import read_excerpts, select_with_imports
from gitevolve.learn.distil.lesson import TITLE_WIDTH, unworded_lesson
from gitevolve.learn.distil.quotes import choose_quote
from gitevolve.learn.distil.withholding import find_secrets, scrub, select_quotable
from gitevolve.memory.events.base import limit_paths, next_revision, pick_latest
from gitevolve.memory.events.lesson_events import LessonEvent, Origin
from gitevolve.memory.lessons import revisions_of
from gitevolve.memory.redact import redact
from gitevolve.memory.store import open_memory

COMMAND_WIDTH = 80
EARLIER_CURES = 5
NAMED_PATHS = 3


def record_cure(repo: Repo, lesson_id: str, command: str, error: str, change: Change) -> None:
    """Record the change that cured an error. An error has one lesson: its newest cure, and the earlier ones."""
    lesson = _write_lesson(repo, lesson_id, command, error, change)
    with open_memory(repo) as memory, memory.writing():
        revisions = revisions_of(memory.index, lesson_id)
        lesson.revision = next_revision(revisions)
        lesson.earlier = _list_earlier_cures(revisions, lesson.remedy)
        memory.record(lesson)


def _write_lesson(repo: Repo, lesson_id: str, command: str, error: str, change: Change) -> LessonEvent:
    edits = select_with_imports(read_excerpts(change.files))
    secrets = find_secrets(edits)
    command = make_storable(scrub(command, secrets), COMMAND_WIDTH)
    error = scrub(error, secrets)
    from_diff = unworded_lesson(error, change, repo.config)
    quotable = select_quotable(edits, error)

    title = one_line(error or f"`{command}` fails", TITLE_WIDTH)
    lesson = LessonEvent.titled(lesson_id, Origin.COMMAND, title)
    if error:
        lesson.symptom = f"`{command}` failed with: {error}"
    else:
        lesson.symptom = f"`{command}` failed and printed nothing."
    lesson.cause = from_diff.cause
    if quotable == edits and len(change.files) == 1:
        lesson.remedy = describe_edit(edits)
    if not lesson.remedy:
        lesson.remedy = redact(f"It passed after a change to {_name_paths(change.paths)}.")
    lesson.paths = limit_paths(from_diff.paths)
    lesson.symbols = from_diff.symbols
    lesson.tests = from_diff.tests
    lesson.quote = from_diff.quote or choose_quote(quotable, "", error).lines
    return lesson


def _list_earlier_cures(revisions: list[LessonEvent], remedy: str) -> list[str]:
    """Return the remedies that this one replaces, newest first."""
    if not revisions:
        return []
    last = pick_latest(revisions)
    others = [text for text in (last.remedy, *last.earlier) if text != remedy]
    return others[:EARLIER_CURES]


def _name_paths(paths: list[str]) -> str:
    names = ", ".join(paths[:NAMED_PATHS])
    if len(paths) > NAMED_PATHS:
        names += f" and {len(paths) - NAMED_PATHS} more"
    return names
