"""The library's rules that the guard enforces. This runs for every commit."""

from typing import NamedTuple

from gitevolve.core.patterns import Patterns
from gitevolve.library.folder import library_dir, read_cache, read_stamps, write_cache

CACHE = "guards.json"


class GuardRule(NamedTuple):
    id: str
    title: str
    rationale: str
    # Literal text.
    avoid: list[str]
    instead: str
    # Empty: everywhere.
    scope: Patterns
    date: str


class Guards(NamedTuple):
    rules: list[GuardRule]
    # The files that cannot be read, and whose rules are therefore not enforced.
    unreadable: list[str]


def guard_rules() -> list[GuardRule]:
    return read_guards().rules


def read_guards() -> Guards:
    """Return the rules as the files stand now, without those that are superseded or deprecated."""
    files = read_stamps(library_dir())
    if not files:
        return Guards([], [])
    cached = read_cache(CACHE)
    if cached.get("files") == files and "unreadable" in cached:
        return Guards([GuardRule(*row) for row in cached["rules"]], cached["unreadable"])

    from gitevolve.library.loading import read_library
    from gitevolve.library.rules import keep_in_force

    library = read_library()
    guards = [
        GuardRule(rule.id, rule.title, rule.rationale, rule.avoid, rule.instead, rule.scope, rule.date)
        for rule in keep_in_force(library.rules)
        if rule.avoid
    ]
    unreadable = [problem.file for problem in library.problems]
    write_cache(CACHE, {"files": files, "rules": guards, "unreadable": unreadable})
    return Guards(guards, unreadable)
