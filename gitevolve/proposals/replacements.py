"""Rules for the guard: one replacement, made in separate fixes, whose old form the project is leaving behind."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from gitevolve.git.repo import Repo
from gitevolve.guard.avoidance import holds
from gitevolve.learn.catch_up import Progress, no_progress
from gitevolve.memory.index.database import Index
from gitevolve.memory.outcomes import Outcome, outcome_of
from gitevolve.memory.redact import redact
from gitevolve.proposals.mining import Mined, mined_changes
from gitevolve.proposals.occurrences import Place, places_of
from gitevolve.proposals.swaps import Swap
from gitevolve.syntax.languages import endings_of_family, family_of, language_of
from gitevolve.syntax.symbols import defined_name
from gitevolve.syntax.tokens import find_qualifiers

MIN_FIXES = 2
# Fixes this close together, which the following year never needed again, were one piece of work.
BURST_SECONDS, QUIET_SECONDS = 3 * 86400, 365 * 86400
# A call is still normal with more uses left than this for each one that was replaced.
LEFT_FOR_EACH_REPLACED = 3
# So is a form that is commoner than its replacement, unless it has only a handful of uses.
HANDFUL = 6
# Unless the replacements themselves brought the new call in: then up to this many uses are the work that remains.
BACKLOG = 25


class Subject(NamedTuple):
    """What a rule is about. The forms' owner is left out, since more evidence may change it."""

    old: str
    new: str
    language: str


class Replacement(NamedTuple):
    subject: Subject
    old: str
    new: str
    # Oldest first.
    fixes: list[Outcome]
    lines: int
    remaining: list[Place]

    @property
    def scope(self) -> list[str]:
        return [f"*{ending}" for ending in endings_of_family(self.subject.language)]


def replacements(repo: Repo, index: Index, progress: Progress = no_progress) -> list[Replacement]:
    """Those with the most fixes first."""
    made: defaultdict[Subject, list[Mined]] = defaultdict(list)
    for change in mined_changes(repo, index, progress):
        for subject, swaps in _by_subject(change.swaps).items():
            made[subject].append(change._replace(swaps=swaps))
    candidates = defaultdict(list)
    for subject in made:
        if len(made[subject]) >= MIN_FIXES and (rule := _candidate(index, subject, made)):
            candidates[subject.language].append(rule)
    rules = [rule for language in candidates for rule in _borne_out(repo, language, candidates[language])]
    return sorted(rules, key=lambda rule: (-len(rule.fixes), rule.subject))


def _by_subject(swaps: list[Swap]) -> dict[Subject, list[Swap]]:
    groups = defaultdict(list)
    for swap in swaps:
        if language := language_of(swap.path):
            groups[Subject(swap.old, swap.new, family_of(language))].append(swap)
    return groups


def _candidate(index: Index, subject: Subject, made: dict[Subject, list[Mined]]) -> Replacement | None:
    """What history alone has to say."""
    changes = _separate(index, made[subject])
    owner = _owner(subject.old, [change for change, _ in changes if change.is_fix])
    lines = Counter(change.commit for change, _ in changes for swap in change.swaps if owner in _owners(swap))
    fixes = [(change, outcome) for change, outcome in changes if change.is_fix and lines[change.commit]]
    old, new = owner + subject.old, owner + subject.new
    # Where the new form holds the old, the guard would warn of the cure.
    if len(fixes) < MIN_FIXES or holds(new, old) or redact(f"{old} {new}") != f"{old} {new}":
        return None
    first, last = fixes[0][0], fixes[-1][0]
    newest = index.value("SELECT max(time) FROM changes")
    if last.time - first.time < BURST_SECONDS and newest - last.time > QUIET_SECONDS:
        return None
    # An earlier change the other way, unless it was a fix, is only how the mistake came in.
    opposite = _separate(index, made.get(subject._replace(old=subject.new, new=subject.old), []))
    if any(change.is_fix or change > last for change, _ in opposite):
        return None
    return Replacement(subject, old, new, [outcome for _, outcome in fixes], lines.total(), [])


def _separate(index: Index, changes: list[Mined]) -> list[tuple[Mined, Outcome]]:
    """Each change that still stands, once, however often it was amended, picked or rebased."""
    return [
        (change, outcome)
        for change in changes
        if (outcome := outcome_of(index, change.commit))
        and outcome.key == change.commit
        and not (outcome.failed or outcome.rewound)
    ]


def _owner(member: str, fixes: list[Mined]) -> str:
    """The longest of those that most fixes share: `yaml.`, or only the dot if each called it on another object."""
    shared = Counter(owner for fix in fixes for owner in {owner for swap in fix.swaps for owner in _owners(swap)})
    owner = max(shared, key=lambda owner: (shared[owner], len(owner), owner), default="")
    # `.innerHTML` is one thing whatever the variable is called, as `.load(` is not. Go's `pkg.ReadAll(` keeps its own.
    return "." if re.fullmatch(r"(?:[a-z_]\w*\.)+", owner) and re.match("[a-z]+[A-Z]", member) else owner


def _owners(swap: Swap) -> list[str]:
    """`a.b.` gives itself, `b.` and `.`."""
    parts = find_qualifiers(swap.owner) or [""]
    return [*("".join(parts[start:]) for start in range(len(parts))), re.sub(r"^\w*", "", parts[-1])]


def _borne_out(repo: Repo, language: str, rules: list[Replacement]) -> list[Replacement]:
    """Those that HEAD agrees with, each with the places that still have its old form."""
    forms = {form for rule in rules for form in (rule.old, rule.new)}
    places = places_of(repo, "HEAD", forms, endings_of_family(language))
    return [
        rule._replace(remaining=places[rule.old])
        for rule in rules
        if _is_giving_way(rule, len(places[rule.old]), len(places[rule.new]))
        and (places[rule.old] or not _was_own_name(repo, rule))
    ]


def _is_giving_way(rule: Replacement, left: int, adopted: int) -> bool:
    """One constant or field for another is more often a slip of that place, so fewer may be left."""
    is_call = rule.old.endswith("(")
    allowed = min(rule.lines * (LEFT_FOR_EACH_REPLACED if is_call else 1), max(HANDFUL, adopted))
    return adopted > 0 and (left <= allowed or (is_call and adopted == rule.lines and left <= BACKLOG))


def _was_own_name(repo: Repo, rule: Replacement) -> bool:
    """A name that the project defined and has removed needs no rule: nothing that uses it would run."""
    name = re.findall(r"\w+", rule.old)[-1]
    before = places_of(repo, f"{rule.fixes[0].key}^", [rule.old], endings_of_family(rule.subject.language))
    return any(defined_name(place.text) == name for place in before[rule.old])
