"""Finding a file's lessons under every name that the file has had."""

from collections.abc import Iterable

from gitevolve.core.patterns import Patterns, matches
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.places import find_names
from gitevolve.memory.lessons import Lesson


def find_file_names(index: Index, lessons: Iterable[Lesson]) -> dict[str, set[str]]:
    """Return, for each path of these lessons, every name that its file has had."""
    paths = {path for lesson in lessons for path in lesson.event.paths}
    return {path: {path, *find_names(index, path).values()} for path in paths}


def keep_lessons_about(index: Index, lessons: list[Lesson], patterns: Patterns) -> list[Lesson]:
    """Return the lessons with a file that matches, under any name that it has had."""
    matching = set()
    for path, names in find_file_names(index, lessons).items():
        if any(matches(patterns, name) for name in names):
            matching.add(path)
    return [lesson for lesson in lessons if matching.intersection(lesson.event.paths)]
