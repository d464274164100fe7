"""What memory knows of a failed command. It only reads, so a hook can afford it."""

import re
from typing import NamedTuple

from gitevolve.learn.command_errors import LOCATION, cure_id, find_signature
from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import ACTIVE, Lesson, lesson_of


class Diagnosis(NamedTuple):
    # Without its file and line, which would recall all that ever happened to that file.
    error: str
    # What was learned from this very error.
    cure: Lesson | None


def diagnose(index: Index, command: str, output: str) -> Diagnosis:
    """Return the error in a command's output, and the lesson of its cure if there is one."""
    signature = find_signature(command, output)
    error = re.sub(LOCATION, "", signature.error)
    return Diagnosis(error, find_cure(index, signature.key))


def find_cure(index: Index, error_key: str) -> Lesson | None:
    """Return the active lesson that was learned from this very error."""
    lesson = lesson_of(index, cure_id(error_key))
    if lesson and lesson.state == ACTIVE:
        return lesson
    return None
