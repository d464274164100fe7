"""Warnings for added text that a lesson or a library rule says to avoid."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from gitevolve.core.config import Config
from gitevolve.core.patterns import Patterns, matches
from gitevolve.core.text import one_line
from gitevolve.git.change import Change
from gitevolve.git.repo import Repo
from gitevolve.guard.warnings import REASON_WIDTH, Case, GuardWarning
from gitevolve.library.guards import GuardRule, read_guards
from gitevolve.memory.index.avoided import list_avoided
from gitevolve.memory.index.database import Index
from gitevolve.syntax.comments import is_comment
from gitevolve.syntax.paths import path_class

BREAKS_RULE = "breaks_rule"
MAX_PLACES = 5
# Prose may name what code must not use, so a rule reaches these only through its own paths.
UNSCOPED_EXEMPT = ("docs", "lock", "generated")


class Ban(NamedTuple):
    """A text to avoid, where, and the warning for it, which is still without a place."""

    text: str
    scope: Patterns
    warning: GuardWarning


def check_rules(case: Case) -> list[GuardWarning]:
    """Return a warning for each place that adds text to avoid."""
    added = "\n".join(line for file in case.change.files for line in file.added)
    bans = _find_lesson_bans(case, added) + _find_library_bans(added)
    warnings: dict[tuple[str, str, int], GuardWarning] = {}
    for ban in bans:
        places = _find_places(case.change, ban.text, ban.scope, case.repo.config)
        for path, line in islice(places, MAX_PLACES):
            # The first one speaks: a project's own lesson, before a library rule about the same text.
            warnings.setdefault((ban.text, path, line), ban.warning._replace(path=path, line=line))
    return list(warnings.values())


def list_scopes(index: Index | None) -> list[Patterns]:
    """Return the paths of every rule that has some."""
    scopes = [rule.scope for rule in read_guards().rules]
    if index:
        scopes += [avoided.scope for avoided in list_avoided(index)]
    return [scope for scope in scopes if scope]


def holds_text(line: str, text: str) -> bool:
    """Return whether a line has this literal text, but not in a longer name: `strcpy(` is not in `safe_strcpy(`."""
    start = line.find(text)
    while start >= 0:
        end = start + len(text)
        runs_on_before = start > 0 and _is_in_name(line[start - 1]) and _is_in_name(text[0])
        runs_on_after = _is_in_name(line[end : end + 1]) and _is_in_name(text[-1])
        if not (runs_on_before or runs_on_after):
            return True
        start = line.find(text, start + 1)
    return False


def _is_in_name(character: str) -> bool:
    return character.isascii() and (character.isalnum() or character == "_")


def _find_lesson_bans(case: Case, added: str) -> list[Ban]:
    """Return what the lessons in force say to avoid, of the texts that occur in `added`."""
    if not case.index:
        return []
    bans = []
    for avoided in list_avoided(case.index):
        if avoided.text not in added:
            continue
        warning = _describe_lesson(case.repo, case.index, case.base, avoided.lesson_id, avoided.text)
        if warning:
            bans.append(Ban(avoided.text, avoided.scope, warning))
    return bans


def _find_library_bans(added: str) -> list[Ban]:
    """Return what the library's rules say to avoid, of the texts that occur in `added`."""
    bans = []
    for rule in read_guards().rules:
        for text in rule.avoid:
            if text in added:
                bans.append(Ban(text, rule.scope, _describe_library_rule(rule, text)))
    return bans


def _is_in_scope(path: str, scope: Patterns, config: Config) -> bool:
    if scope:
        return matches(scope, path)
    return path_class(path, config) not in UNSCOPED_EXEMPT


def _find_places(change: Change, text: str, scope: Patterns, config: Config) -> Iterator[tuple[str, int]]:
    """Yield the path and number of each new line that holds `text`. A line that only moves is not new."""
    moved = {_squeeze(line) for file in change.files for line in file.removed if text in line}
    for file in change.files:
        if not _is_in_scope(file.path, scope, config):
            continue
        # A rule against a comment, such as a linter pragma or "TODO", is about comments.
        about_comments = is_comment(text, file.path) or text.strip(":").isupper()
        for edit in file.edits:
            for number, line in enumerate(edit.added, edit.new_line):
                is_new = holds_text(line, text) and _squeeze(line) not in moved
                if is_new and (about_comments or not is_comment(line, file.path)):
                    yield file.path, number


def _squeeze(line: str) -> str:
    return "".join(line.split())


def _describe_lesson(repo: Repo, index: Index, base: str | None, lesson_id: str, text: str) -> GuardWarning | None:
    """Return the warning of a lesson, still without a place, or None if the lesson is not in force above `base`."""
    from gitevolve.memory.branch import BranchHistory
    from gitevolve.memory.lessons import ACTIVE, lesson_of

    lesson = lesson_of(index, lesson_id, history=BranchHistory(repo, index, base))
    if not lesson or lesson.state != ACTIVE:
        return None
    event = lesson.event
    # The index also holds the texts of earlier revisions.
    if not text.strip() or text not in event.avoid:
        return None
    short_id = lesson.id[:8]
    what = f"this adds `{one_line(text)}`, which lesson {short_id} ({event.date}) says to avoid"
    why = _list_reasons(lesson.title, event.cause or event.remedy or event.details, event.instead)
    return GuardWarning(BREAKS_RULE, lesson.commit, short_id, "", 0, what, why, lesson.id)


def _describe_library_rule(rule: GuardRule, text: str) -> GuardWarning:
    what = f"this adds `{one_line(text)}`, which your library's rule {rule.id} ({rule.date}) says to avoid"
    why = _list_reasons(rule.title, rule.rationale, rule.instead)
    return GuardWarning(BREAKS_RULE, None, rule.id, "", 0, what, why, rule.id)


def _list_reasons(title: str, rationale: str, instead: str) -> list[str]:
    lines = [title, rationale.removeprefix(title)]
    if instead not in title:
        lines.append(f"Use `{instead}` instead.")
    return [one_line(line, REASON_WIDTH) for line in lines if line.strip()]
