"""What a rule is, and which rules are in force."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.patterns import Patterns
from gitevolve.library.folder import library_dir

LEVELS = {"G0": "Safety", "G1": "Standards", "G2": "Domain rules", "G3": "Fragments"}
PROTECTED_LEVELS = ("G0", "G1")
ACTIVE, DEPRECATED, SUPERSEDED = "active", "deprecated", "superseded"


class Rule(NamedTuple):
    id: str
    level: str
    title: str
    rationale: str
    # The Markdown under the title.
    body: str
    # Its path inside the library.
    file: str
    triggers: list[str] = []  # noqa: RUF012
    depends_on: list[str] = []  # noqa: RUF012
    supersedes: list[str] = []  # noqa: RUF012
    avoid: list[str] = []  # noqa: RUF012
    instead: str = ""
    paths: list[str] = []  # noqa: RUF012
    # `paths`, translated.
    scope: Patterns = []  # noqa: RUF012
    status: str = ACTIVE
    date: str = ""

    @property
    def key(self) -> str:
        """Ids are compared without regard to case, as commit trailers and some file systems do."""
        return self.id.lower()

    @property
    def path(self) -> str:
        return str(library_dir() / self.file)

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name != "scope"} | {"path": self.path}


class Problem(NamedTuple):
    file: str
    # unreadable, bad_level, id_collision, broken_link or cycle.
    type: str
    message: str


class Contents(NamedTuple):
    rules: list[Rule]
    # Files that gave no rule.
    problems: list[Problem]


def keys(ids: Iterable[str]) -> list[str]:
    return [rule_id.lower() for rule_id in ids]


def reachable(starts: Iterable[str], step: Callable[[str], Iterable[str]]) -> list[str]:
    """The starts and all that they lead to, nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for key in found:
        fresh = [other for other in dict.fromkeys(step(key)) if other not in seen]
        seen.update(fresh)
        found += fresh
    return found


def heirs(rules: list[Rule]) -> dict[str, str]:
    """For each superseded rule, the one that stands in its place. Rules that only supersede each other all stand."""
    replaces = {rule.key: keys(rule.supersedes) for rule in rules}
    replaced = {old for olds in replaces.values() for old in olds}
    found: dict[str, str] = {}
    for rule in rules:
        if rule.supersedes and rule.status == ACTIVE and rule.key not in replaced:
            # Popping follows each link once, however many rules lead to it.
            for old in reachable(keys(rule.supersedes), lambda key: replaces.pop(key, ())):
                found.setdefault(old, rule.key)
    return found


def with_status(rules: list[Rule]) -> list[Rule]:
    superseded = heirs(rules)
    return [rule._replace(status=SUPERSEDED) if rule.key in superseded else rule for rule in rules]


def in_force(rules: list[Rule]) -> list[Rule]:
    return [rule for rule in with_status(rules) if rule.status == ACTIVE]


def find_rule(rules: list[Rule], name: str) -> Rule:
    """`name` is an id or its start."""
    found = [rule for rule in rules if rule.key == name.lower()]
    found = found or [rule for rule in rules if name and rule.key.startswith(name.lower())]
    if not found:
        raise EvolveError(f"the library has no rule {name}", "`git evolve library list` lists them")
    if len(found) > 1:
        raise EvolveError(f"{name} is ambiguous", f"it could be {', '.join(rule.id for rule in found[:5])}")
    return found[0]
