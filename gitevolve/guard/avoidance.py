"""Warnings for added text that a lesson or a library rule says to avoid."""

import json
from collections.abc import Iterator
from itertools import islice

from gitevolve.core.config import Config
from gitevolve.core.patterns import Patterns, matches
from gitevolve.core.text import one_line
from gitevolve.git.change import Change
from gitevolve.git.repo import Repo
from gitevolve.guard.warnings import BREAKS_RULE, GuardWarning
from gitevolve.library.guards import GuardRule, guard_rules
from gitevolve.memory.index.database import Index
from gitevolve.syntax.comments import is_comment
from gitevolve.syntax.paths import path_class

MAX_PLACES = 5
# Prose may name what code must not use, so a rule reaches these only through its own paths.
UNSCOPED_EXEMPT = ("docs", "lock", "generated")


def broken_rules(repo: Repo, index: Index | None, change: Change, base: str | None) -> list[GuardWarning]:
    """Return a warning for each place that adds text to avoid. `base` is the revision below the change."""
    added = "\n".join(line for file in change.files for line in file.added)
    rules: list[tuple[str, Patterns, GuardWarning | None]] = []
    if index:
        for lesson_id, text, scope in _list_lesson_rules(index):
            if text in added:
                rules.append((text, scope, _describe_lesson(repo, index, base, lesson_id, text)))
    for rule in guard_rules():
        rules += [(text, rule.scope, _describe_library_rule(rule, text)) for text in rule.avoid if text in added]
    warnings: dict[tuple[str, str, int], GuardWarning] = {}
    for text, scope, warning in rules:
        if not warning:
            continue
        for path, line in islice(_find_places(change, text, scope, repo.config), MAX_PLACES):
            # The first one speaks: a project's own lesson, before a library rule about the same text.
            warnings.setdefault((text, path, line), warning._replace(path=path, line=line))
    return list(warnings.values())


def list_scopes(index: Index | None) -> list[Patterns]:
    """Return the paths of every rule that has some."""
    scopes = [rule.scope for rule in guard_rules()]
    if index:
        scopes += [scope for _, _, scope in _list_lesson_rules(index)]
    return list(filter(None, scopes))


def holds(line: str, text: str) -> bool:
    """Return whether a line has this literal text, but not in a longer name: `strcpy(` is not in `safe_strcpy(`."""
    start = line.find(text)
    while start >= 0:
        end = start + len(text)
        runs_on_before = start > 0 and _in_name(line[start - 1]) and _in_name(text[0])
        runs_on_after = _in_name(line[end : end + 1]) and _in_name(text[-1])
        if not (runs_on_before or runs_on_after):
            return True
        start = line.find(text, start + 1)
    return False


def _in_name(character: str) -> bool:
    return character.isascii() and (character.isalnum() or character == "_")


def _list_lesson_rules(index: Index) -> list[tuple[str, str, Patterns]]:
    rows = index.execute("SELECT lesson, text, scope FROM avoids").fetchall()
    return [(lesson_id, text, json.loads(scope)) for lesson_id, text, scope in rows]


def _find_places(change: Change, text: str, scope: Patterns, config: Config) -> Iterator[tuple[str, int]]:
    """Yield the path and number of each new line that holds `text`. A line that only moves is not new."""
    moved = {_squeeze(line) for file in change.files for line in file.removed if text in line}
    for file in change.files:
        in_scope = matches(scope, file.path) if scope else path_class(file.path, config) not in UNSCOPED_EXEMPT
        if not in_scope:
            continue
        # A rule against a comment, such as a linter pragma or "TODO", is about comments.
        about_comments = is_comment(text, file.path) or text.strip(":").isupper()
        for edit in file.edits:
            for number, line in enumerate(edit.added, edit.new_line):
                is_new = holds(line, text) and _squeeze(line) not in moved
                if is_new and (about_comments or not is_comment(line, file.path)):
                    yield file.path, number


def _squeeze(line: str) -> str:
    return "".join(line.split())


def _describe_lesson(repo: Repo, index: Index, base: str | None, lesson_id: str, text: str) -> GuardWarning | None:
    """Return the warning of a lesson, still without a place, or None if the lesson is not in force above `base`."""
    from gitevolve.memory.branch import BranchHistory
    from gitevolve.memory.lessons import ACTIVE, lesson_of

    lesson = lesson_of(index, lesson_id, history=BranchHistory(repo, index, base))
    if not text.strip() or not lesson or lesson.state != ACTIVE or text not in lesson.event["avoid"]:
        return None
    event, short_id = lesson.event, lesson.id[:8]
    what = f"this adds `{one_line(text)}`, which lesson {short_id} ({event['timestamp'][:10]}) says to avoid"
    why = _list_reasons(lesson.title, event["cause"] or event["remedy"], str(event.get("instead", "")))
    return GuardWarning(BREAKS_RULE, lesson.commit, short_id, "", 0, what, why, lesson.id)


def _describe_library_rule(rule: GuardRule, text: str) -> GuardWarning:
    what = f"this adds `{one_line(text)}`, which your library's rule {rule.id} ({rule.date}) says to avoid"
    why = _list_reasons(rule.title, rule.rationale, rule.instead)
    return GuardWarning(BREAKS_RULE, None, rule.id, "", 0, what, why, rule.id)


def _list_reasons(title: str, rationale: str, instead: str) -> list[str]:
    lines = [title, rationale.removeprefix(title)]
    if instead not in title:
        lines.append(f"Use `{instead}` instead.")
    return [one_line(line, 300) for line in lines if line.strip()]
