"""The library's rules that the guard enforces. This runs for every commit."""

from typing import NamedTuple

from gitevolve.core.patterns import Patterns
from gitevolve.library.derived import read_derived, write_derived
from gitevolve.library.folder import library_dir, stamps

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


def guard_rules() -> list[GuardRule]:
    """As the files stand now, without those that are superseded, deprecated or unreadable."""
    files = stamps(library_dir())
    if not files:
        return []
    cached = read_derived(CACHE)
    if cached.get("files") == files:
        return [GuardRule(*row) for row in cached["rules"]]

    from gitevolve.library.loading import read_library
    from gitevolve.library.rules import in_force

    guards = [
        GuardRule(rule.id, rule.title, rule.rationale, rule.avoid, rule.instead, rule.scope, rule.date)
        for rule in in_force(read_library().rules)
        if rule.avoid
    ]
    write_derived(CACHE, {"files": files, "rules": guards})
    return guards
