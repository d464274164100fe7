"""Which of the library's rules bear on the work in hand."""

from collections.abc import Iterable
from typing import NamedTuple

from gitevolve.context.surroundings import Surroundings
from gitevolve.core.patterns import matches
from gitevolve.library.rules import Rule, find_reachable, find_successors, keep_in_force, keys
from gitevolve.library.triggers import Words, words_of
from gitevolve.syntax.languages import language_of, names_of

# The rules of this level apply to all work.
SAFETY_LEVEL = "G0"
# The nearer to the task, the sooner a rule gets room in the budget.
WEIGHTS = {"query": 100, "path": 20, "folder": 10, "dependency": 3, "language": 1}


class Routed(NamedTuple):
    rule: Rule
    why: list[str]
    score: int = 0


class Cue(NamedTuple):
    """A trigger or a path that calls for a rule."""

    # Where it was found: a key of WEIGHTS.
    source: str
    text: str


def route_rules(rules: list[Rule], work: Surroundings) -> list[Routed]:
    """Return the safety rules, then the rules that match the work, best first."""
    sources = _collect_words(work)
    routed = []
    for rule in keep_in_force(rules):
        cues = _find_cues(rule, sources, work.paths)
        why = ["always"] if rule.level == SAFETY_LEVEL else []
        why += [f"{cue.source}: {cue.text}" for cue in cues]
        if why:
            score = sum(WEIGHTS[cue.source] for cue in cues)
            routed.append(Routed(rule, why, score))
    return sorted(routed, key=_rank)


def find_needed_rules(rules: list[Rule], routed: list[Routed]) -> list[Routed]:
    """Return what the routed rules depend on, at any remove. A link to a superseded rule leads to its heir."""
    by_key = {rule.key: rule for rule in keep_in_force(rules)}
    heir_of = find_successors(rules)
    needed_by: dict[str, str] = {}

    def follow_links(key: str) -> list[str]:
        rule = by_key[key]
        needed = [heir_of.get(link, link) for link in keys(rule.depends_on)]
        for link in needed:
            needed_by.setdefault(link, rule.id)
        return [link for link in needed if link in by_key]

    starts = list(dict.fromkeys(one.rule.key for one in routed))
    beyond_starts = find_reachable(starts, follow_links)[len(starts) :]
    return [Routed(by_key[key], [f"needed by {needed_by[key]}"]) for key in beyond_starts]


def _rank(routed: Routed) -> tuple[bool, int, str, str]:
    rule = routed.rule
    return rule.level != SAFETY_LEVEL, -routed.score, rule.level, rule.key


def _collect_words(work: Surroundings) -> dict[str, Words]:
    """Return the words that may trigger a rule, by their source."""
    touched_languages = set()
    for path in work.paths:
        language = language_of(path)
        if language:
            touched_languages.add(language)
    return {
        "query": Words([work.query]),
        "path": Words(work.paths + _name_languages(touched_languages)),
        "folder": Words([work.project, *work.folder.split("/")]),
        "dependency": Words(work.dependencies),
        "language": Words(_name_languages(work.languages)),
    }


def _name_languages(languages: Iterable[str]) -> list[str]:
    return [name for language in languages for name in names_of(language)]


def _find_cues(rule: Rule, sources: dict[str, Words], paths: list[str]) -> list[Cue]:
    """Return each trigger of a rule that a source has, and the first path in the rule's scope."""
    triggers = [(trigger, words_of(trigger)) for trigger in rule.triggers]
    cues = []
    for source, text in sources.items():
        for trigger, words in triggers:
            if text.has(words):
                cues.append(Cue(source, trigger))
    if not rule.scope:
        return cues
    for path in paths:
        if matches(rule.scope, path):
            cues.append(Cue("path", path))
            break
    return cues
