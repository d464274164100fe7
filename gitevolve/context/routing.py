"""Which of the library's rules bear on the work in hand."""

from typing import NamedTuple

from gitevolve.context.surroundings import Surroundings
from gitevolve.core.patterns import matches
from gitevolve.library.rules import Rule, heirs, in_force, keys, reachable
from gitevolve.library.triggers import Words, words_of
from gitevolve.syntax.languages import language_of, names_of

# The nearer to the task, the sooner a rule gets room in the budget.
WEIGHTS = {"query": 100, "path": 20, "folder": 10, "dependency": 3, "language": 1}


class Routed(NamedTuple):
    rule: Rule
    why: list[str]
    score: int = 0


def route(rules: list[Rule], work: Surroundings) -> list[Routed]:
    """G0, then the rules that match, best first."""
    sources = _sources(work)
    routed = [_routed(rule, sources, work.paths) for rule in in_force(rules)]
    found = [one for one in routed if one.why]
    return sorted(found, key=lambda one: (one.rule.level != "G0", -one.score, one.rule.level, one.rule.key))


def dependencies(rules: list[Rule], routed: list[Routed]) -> list[Routed]:
    """What the routed rules depend on, at any remove. A link to a superseded rule leads to its heir."""
    standing, heir = {rule.key: rule for rule in in_force(rules)}, heirs(rules)
    needed_by: dict[str, str] = {}

    def needs(key: str) -> list[str]:
        found = [heir.get(link, link) for link in keys(standing[key].depends_on)]
        for link in found:
            needed_by.setdefault(link, standing[key].id)
        return [link for link in found if link in standing]

    starts = list(dict.fromkeys(one.rule.key for one in routed))
    return [Routed(standing[key], [f"needed by {needed_by[key]}"]) for key in reachable(starts, needs)[len(starts) :]]


def _sources(work: Surroundings) -> dict[str, Words]:
    touched = {language for path in work.paths if (language := language_of(path))}
    return {
        "query": Words([work.query]),
        "path": Words([*work.paths, *(name for language in touched for name in names_of(language))]),
        "folder": Words([work.project, *work.folder.split("/")]),
        "dependency": Words(work.dependencies),
        "language": Words(name for language in work.languages for name in names_of(language)),
    }


def _routed(rule: Rule, sources: dict[str, Words], paths: list[str]) -> Routed:
    triggers = [(trigger, words_of(trigger)) for trigger in rule.triggers]
    found = [(source, trigger) for source, text in sources.items() for trigger, words in triggers if text.has(words)]
    if rule.scope:
        found += [("path", path) for path in paths if matches(rule.scope, path)][:1]
    why = ["always"] if rule.level == "G0" else []
    why += [f"{source}: {what}" for source, what in found]
    return Routed(rule, why, sum(WEIGHTS[source] for source, _ in found))
