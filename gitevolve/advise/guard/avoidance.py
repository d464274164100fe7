"""Warnings for added text that a lesson or a library rule says to avoid."""

import json
from collections.abc import Iterator

from gitevolve.advise.guard.warnings import BREAKS_RULE, GuardWarning
from gitevolve.classify.comments import is_comment
from gitevolve.classify.paths import path_class
from gitevolve.core.config import Config
from gitevolve.core.patterns import Patterns, matches
from gitevolve.core.text import one_line
from gitevolve.git.change import Change
from gitevolve.library.guards import guard_rules
from gitevolve.memory.index import Index

MAX_PLACES = 5
# Prose may name what code must not use, so a rule reaches these only through its own paths.
UNSCOPED_EXEMPT = ("docs", "lock", "generated")


def broken_rules(index: Index | None, change: Change, config: Config) -> list[GuardWarning]:
    """A project's own lesson speaks before a library rule about the same text."""
    added = "\n".join(line for file in change.files for line in file.added)
    warnings: dict[tuple[str, str, int], GuardWarning] = {}
    for lesson_id, text, scope in index.execute("SELECT lesson, text, scope FROM avoids").fetchall() if index else []:
        if index and text in added and (said := _lesson_says(index, lesson_id, text)):
            for path, line in _places(change, text, json.loads(scope), config):
                warnings.setdefault((text, path, line), said._replace(path=path, line=line))
    for rule in guard_rules():
        for text in (text for text in rule.avoid if text in added):
            what = f"this adds `{one_line(text)}`, which your library's rule {rule.id} ({rule.date}) says to avoid"
            why = _reasons(rule.title, rule.rationale, rule.instead)
            for path, line in _places(change, text, rule.scope, config):
                warnings.setdefault(
                    (text, path, line), GuardWarning(BREAKS_RULE, None, rule.id, path, line, what, why, rule.id)
                )
    return list(warnings.values())


def holds(line: str, text: str) -> bool:
    """Literal text, but not as a part of a longer name: `strcpy(` is not in `safe_strcpy(`."""
    start = line.find(text)
    while start >= 0:
        before, after = line[start - 1 : start] if start else "", line[start + len(text) : start + len(text) + 1]
        if not (_in_name(before) and _in_name(text[0])) and not (_in_name(after) and _in_name(text[-1])):
            return True
        start = line.find(text, start + 1)
    return False


def _in_name(character: str) -> bool:
    return character.isascii() and (character.isalnum() or character == "_")


def _places(change: Change, text: str, scope: Patterns, config: Config) -> list[tuple[str, int]]:
    moved = {"".join(line.split()) for file in change.files for line in file.removed if text in line}
    return list(_occurrences(change, text, scope, config, moved))[:MAX_PLACES]


def _occurrences(
    change: Change, text: str, scope: Patterns, config: Config, moved: set[str]
) -> Iterator[tuple[str, int]]:
    for file in change.files:
        if not (matches(scope, file.path) if scope else path_class(file.path, config) not in UNSCOPED_EXEMPT):
            continue
        # A rule against a comment, such as a linter pragma or "TODO", is about comments.
        about_comments = is_comment(text, file.path) or text.strip(":").isupper()
        for edit in file.edits:
            for number, line in enumerate(edit.added, edit.new_line):
                is_new = holds(line, text) and "".join(line.split()) not in moved
                if is_new and (about_comments or not is_comment(line, file.path)):
                    yield file.path, number


def _lesson_says(index: Index, lesson_id: str, text: str) -> GuardWarning | None:
    from gitevolve.memory.lessons import ACTIVE, lesson_of

    lesson = lesson_of(index, lesson_id)
    if not text.strip() or not lesson or lesson.state != ACTIVE or text not in lesson.event["avoid"]:
        return None
    event, short_id = lesson.event, lesson.id[:8]
    what = f"this adds `{one_line(text)}`, which lesson {short_id} ({event['timestamp'][:10]}) says to avoid"
    why = _reasons(lesson.title, event["cause"] or event["remedy"], str(event.get("instead", "")))
    return GuardWarning(BREAKS_RULE, lesson.commit, short_id, "", 0, what, why, lesson.id)


def _reasons(title: str, rationale: str, instead: str) -> list[str]:
    lines = [title, rationale.removeprefix(title), f"Use `{instead}` instead." if instead not in title else ""]
    return [one_line(line, 300) for line in lines if line.strip()]
