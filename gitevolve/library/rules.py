"""What a rule is, and which rules are in force."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.patterns import Patterns
from gitevolve.library.folder import library_dir

LEVELS = {"G0": "Safety", "G1": "Standards", "G2": "Domain rules", "G3": "Fragments"}
# What one rule of a level is called.
RULE_NAMES = {"G0": "safety rule", "G1": "standard", "G2": "domain rule", "G3": "fragment"}
PROTECTED_LEVELS = ("G0", "G1")
ACTIVE = "active"
DEPRECATED = "deprecated"
SUPERSEDED = "superseded"
LINKS = ("depends_on", "supersedes")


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

    @property
    def links(self) -> dict[str, list[str]]:
        """The ids that it names, by each of LINKS."""
        return {"depends_on": self.depends_on, "supersedes": self.supersedes}

    def as_json(self) -> dict[str, Any]:
        data = self._asdict()
        del data["scope"]
        data["path"] = self.path
        return data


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


def find_reachable(starts: Iterable[str], step: Callable[[str], Iterable[str]]) -> list[str]:
    """Return the starts and all that they lead to, nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for key in found:
        fresh = [other for other in dict.fromkeys(step(key)) if other not in seen]
        seen.update(fresh)
        found += fresh
    return found


def find_successors(rules: list[Rule]) -> dict[str, str]:
    """Return, for each superseded rule, the one in its place. Rules that only supersede each other all stand."""
    unvisited = {rule.key: keys(rule.supersedes) for rule in rules}
    superseded: set[str] = set()
    for old_keys in unvisited.values():
        superseded.update(old_keys)

    def visit(key: str) -> list[str]:
        # Popping follows each link once, however many rules lead to it.
        return unvisited.pop(key, [])

    found: dict[str, str] = {}
    for rule in rules:
        if rule.status != ACTIVE or rule.key in superseded:
            continue
        for old_key in find_reachable(keys(rule.supersedes), visit):
            found.setdefault(old_key, rule.key)
    return found


def mark_superseded(rules: list[Rule]) -> list[Rule]:
    """Return the rules, with those that another supersedes marked so."""
    superseded = find_successors(rules)
    marked = []
    for rule in rules:
        if rule.key in superseded:
            rule = rule._replace(status=SUPERSEDED)
        marked.append(rule)
    return marked


def keep_in_force(rules: list[Rule]) -> list[Rule]:
    return [rule for rule in mark_superseded(rules) if rule.status == ACTIVE]


def find_rule(rules: list[Rule], name: str) -> Rule:
    """Return the one rule whose id is `name`, or starts with it."""
    key = name.lower()
    found = [rule for rule in rules if rule.key == key]
    if key and not found:
        found = [rule for rule in rules if rule.key.startswith(key)]
    if not found:
        raise EvolveError(f"the library has no rule {name}", "`git evolve library list` lists them")
    if len(found) > 1:
        choices = ", ".join(rule.id for rule in found[:5])
        raise EvolveError(f"{name} is ambiguous", f"it could be {choices}")
    return found[0]
