"""What memory knows of a failed command. It only reads, so a hook can afford it."""

import re
from typing import NamedTuple

from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import ACTIVE, Lesson, lesson_of
from gitevolve.watch.signature import LOCATION, cure_id, signature


class Diagnosis(NamedTuple):
    # Without its file and line, which would recall all that ever happened to that file.
    error: str
    # What was learned from this very error.
    cure: Lesson | None


def diagnose(index: Index, command: str, output: str) -> Diagnosis:
    found = signature(command, output)
    lesson = lesson_of(index, cure_id(found.key))
    return Diagnosis(re.sub(LOCATION, "", found.error), lesson if lesson and lesson.state == ACTIVE else None)
