"""Rules for the guard: one replacement, made in separate fixes, whose old form the project is leaving behind."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from gitevolve.advise.avoidance import holds
from gitevolve.advise.mining import Mined, mined_changes
from gitevolve.advise.places import Place, places_of
from gitevolve.advise.swaps import QUALIFIER, Swap
from gitevolve.classify.paths import suffix
from gitevolve.classify.symbols import defined_name
from gitevolve.git.repo import Repo
from gitevolve.learn.catch_up import Progress, no_progress
from gitevolve.memory.index import Index
from gitevolve.memory.outcomes import Outcome, outcome_of
from gitevolve.memory.redact import redact

MIN_FIXES = 2
# A call is still normal with more than this many uses left for each one replaced, unless its uses have fallen as much.
LEFT_FOR_EACH_REPLACED = 3
# File types that share their functions.
RELATED_TYPES = ("c h", "cc cpp cxx hpp hh hxx", "js jsx mjs cjs ts tsx mts cts vue svelte", "py pyi", "kt kts")
TYPES_OF = {name: tuple(group.split()) for group in RELATED_TYPES for name in group.split()}


class Subject(NamedTuple):
    old: str
    new: str
    types: tuple[str, ...]


class Replacement(NamedTuple):
    # Leaves out the forms' owner, which more evidence may change.
    subject: str
    old: str
    new: str
    scope: list[str]
    # Oldest first.
    fixes: list[Outcome]
    lines: int
    remaining: list[Place]


def replacements(repo: Repo, index: Index, progress: Progress = no_progress) -> list[Replacement]:
    """Those with the most fixes first."""
    made: defaultdict[Subject, list[Mined]] = defaultdict(list)
    for change in mined_changes(repo, index, progress):
        for subject, swaps in _by_subject(change.swaps).items():
            made[subject].append(change._replace(swaps=swaps))
    candidates = (candidate for subject in made for candidate in _candidate(index, subject, made))
    rules = (rule for candidate in candidates for rule in _checked_against_tree(repo, candidate))
    return sorted(rules, key=lambda rule: (-len(rule.fixes), rule.subject))


def _by_subject(swaps: list[Swap]) -> dict[Subject, list[Swap]]:
    groups = defaultdict(list)
    for swap in swaps:
        if (file_type := suffix(swap.path)).isalnum():
            groups[Subject(swap.old, swap.new, TYPES_OF.get(file_type, (file_type,)))].append(swap)
    return groups


def _candidate(index: Index, subject: Subject, made: dict[Subject, list[Mined]]) -> Iterator[Replacement]:
    if len(made[subject]) < MIN_FIXES:
        return
    changes = _separate(index, made[subject])
    owner = _owner([change for change, _ in changes if change.is_fix])
    matching = [
        (change, outcome, lines)
        for change, outcome in changes
        if (lines := sum(_belongs(swap, owner) for swap in change.swaps))
    ]
    fixes = [(change, outcome) for change, outcome, _ in matching if change.is_fix]
    old, new = owner + subject.old, owner + subject.new
    # Where the new form holds the old, the guard would warn of the cure.
    if len(fixes) < MIN_FIXES or holds(new, old) or redact(f"{old} {new}") != f"{old} {new}":
        return
    # An earlier change the other way is only how the mistake came in.
    opposite = _separate(index, made.get(Subject(subject.new, subject.old, subject.types), []))
    if not any(change.is_fix or change.order > fixes[-1][0].order for change, _ in opposite):
        name, scope = f"{subject.old} {subject.new} {subject.types[0]}", [f"*.{one}" for one in subject.types]
        lines = sum(count for *_, count in matching)
        yield Replacement(name, old, new, scope, [outcome for _, outcome in fixes], lines, [])


def _separate(index: Index, changes: list[Mined]) -> list[tuple[Mined, Outcome]]:
    """Each change that still stands, once, however often it was amended, picked or rebased."""
    found = ((change, outcome_of(index, change.commit)) for change in changes)
    return [(c, outcome) for c, outcome in found if outcome and outcome.key == c.commit and _stands(outcome)]


def _stands(outcome: Outcome) -> bool:
    return not (outcome.failed or outcome.rewound)


def _owner(fixes: list[Mined]) -> str:
    """The longest that enough fixes share: `yaml.`, or only the dot if each fix called it on another object."""
    shared = Counter(end for fix in fixes for end in {end for swap in fix.swaps for end in _endings(swap.owner)})
    return max(
        (end for end in shared if shared[end] >= MIN_FIXES), key=lambda end: (shared[end], len(end), end), default=""
    )


def _belongs(swap: Swap, owner: str) -> bool:
    return owner in _endings(swap.owner)


def _endings(owner: str) -> list[str]:
    parts = QUALIFIER.findall(owner)
    return ["".join(parts[start:]) for start in range(len(parts))] + [re.sub(r"^\w*", "", parts[-1]) if parts else ""]


def _checked_against_tree(repo: Repo, rule: Replacement) -> Iterator[Replacement]:
    remaining = places_of(repo, "HEAD", rule.old, rule.scope)
    is_call = rule.old.endswith("(")
    few = len(remaining) <= rule.lines * (LEFT_FOR_EACH_REPLACED if is_call else 1)
    # Advice to use what is itself no longer used is out of date.
    if (not few and not is_call) or not places_of(repo, "HEAD", rule.new, rule.scope):
        return
    if not few or not remaining:
        before = places_of(repo, f"{rule.fixes[0].key}^", rule.old, rule.scope)
        if len(remaining) * (LEFT_FOR_EACH_REPLACED + 1) > len(before) or _is_gone_for_good(rule, before, remaining):
            return
    yield rule._replace(remaining=remaining)


def _is_gone_for_good(rule: Replacement, before: list[Place], remaining: list[Place]) -> bool:
    """A name that the project defined and has removed needs no rule: nothing that uses it would run."""
    name = re.findall(r"\w+", rule.old)[-1]
    return not remaining and any(defined_name(place.text) == name for place in before)
