"""Lifting a lesson into the library: as a new rule, or as a refinement of a similar one."""

from collections.abc import Sequence
from typing import NamedTuple

from gitevolve.classify.words import stem, word_set, words
from gitevolve.core.errors import EvolveError
from gitevolve.core.files import read_text
from gitevolve.core.plain_words import short_id
from gitevolve.git.repo import Repo
from gitevolve.library.folder import library_dir
from gitevolve.library.generalising import draft_rule, find_subject_words
from gitevolve.library.loading import read_library
from gitevolve.library.markdown import edit_rule_text, format_rule, parse_rule
from gitevolve.library.naming import find_free_name
from gitevolve.library.promoted import note_promoted, read_promoted_rules
from gitevolve.library.repository import Confirm, open_library
from gitevolve.library.rules import Rule, find_rule, find_successors, keep_in_force
from gitevolve.library.triggers import Words, words_of
from gitevolve.memory.lessons import ACTIVE, Lesson

ADDED = "added"
REFINED = "refined"
UNCHANGED = "unchanged"
# Of the words in either text, the share that is in both: with a few words in common, and with fewer.
MIN_SHARED_WORDS = 3
SIMILAR = 0.5
SIMILAR_IF_SHORT = 0.75
# Above any share of words.
SAME_GUARD = 2
NEGATIONS = word_set("avoid dont never no not stop")


class Choices(NamedTuple):
    """What the user decided, where gitevolve would otherwise."""

    level: str | None = None
    triggers: Sequence[str] = ()
    kept: Sequence[str] = ()
    into: str | None = None
    new: bool = False


class Promotion(NamedTuple):
    action: str
    rule: Rule
    # The rule's whole file.
    text: str


def promote(repo: Repo, lesson: Lesson, choices: Choices, confirm: Confirm, dry_run: bool = False) -> Promotion:
    if lesson.state != ACTIVE:
        raise EvolveError(f"lesson {short_id(lesson.id, lesson.commit)} no longer holds: {lesson.why}")
    draft = draft_rule(repo, lesson, choices.kept)
    draft = draft._replace(level=choices.level or draft.level, triggers=list(choices.triggers or draft.triggers))
    earlier = read_promoted_rules(repo.state_dir).get(lesson.id, "")
    if dry_run:
        return _plan_promotion(draft, choices, earlier)
    with open_library() as library:
        plan = _plan_promotion(draft, choices, earlier)
        if plan.action != UNCHANGED:
            verb = "Add" if plan.action == ADDED else "Refine"
            library.save({plan.rule.file: plan.text}, f"{verb} {plan.rule.id}", confirm)
    note_promoted(repo.state_dir, lesson.id, plan.rule.id)
    return plan


def find_similar_rule(draft: Rule, rules: list[Rule]) -> Rule | None:
    """Return the rule most like a draft. If it may say the opposite, raise: the choice is the user's."""
    best = max(rules, key=lambda rule: _measure_likeness(draft, rule), default=None)
    if not best or not _measure_likeness(draft, best):
        return None
    are_guards = draft.avoid and best.avoid
    if not are_guards and _is_negative(draft) != _is_negative(best):
        raise EvolveError(f'this may contradict the rule "{best.title}"', f"add --into {best.id}, or --new")
    return best


def _is_negative(rule: Rule) -> bool:
    return not NEGATIONS.isdisjoint(words(rule.title))


def _plan_promotion(draft: Rule, choices: Choices, earlier_id: str) -> Promotion:
    """Decide which rule a draft refines, or that it is new. `earlier_id` is the rule that its lesson once became."""
    rules = read_library().rules
    standing = keep_in_force(rules)
    if choices.into:
        return _refine(find_rule(standing, choices.into), draft, choices)
    if not choices.new:
        similar = _find_successor(rules, earlier_id) or find_similar_rule(draft, standing)
        if similar:
            return _refine(similar, draft, choices)
    name = find_free_name(draft.id, {rule.key for rule in rules})
    text = format_rule(draft._replace(id=name))
    return Promotion(ADDED, parse_rule(text, f"{name}.md"), text)


def _find_successor(rules: list[Rule], rule_id: str) -> Rule | None:
    """Return a rule if it is in force, or else the one that supersedes it."""
    key = rule_id.lower()
    key = find_successors(rules).get(key, key)
    for rule in keep_in_force(rules):
        if rule.key == key:
            return rule
    return None


def _measure_likeness(draft: Rule, rule: Rule) -> float:
    """Return how alike two rules are; 0 unless they are similar."""
    # Two guard rules are similar only by what they forbid: their words always are.
    if draft.avoid and rule.avoid:
        return SAME_GUARD if _is_same_guard(draft, rule) else 0
    by_title = _measure_overlap(draft.title, rule.title)
    by_text = _measure_overlap(f"{draft.title} {draft.body}", f"{rule.title} {rule.body}")
    return max(by_title, by_text)


def _is_same_guard(draft: Rule, rule: Rule) -> bool:
    """Return whether two guard rules forbid the same text, with the same advice or in the same files."""
    if set(draft.avoid).isdisjoint(rule.avoid):
        return False
    if not draft.instead or rule.instead in ("", draft.instead):
        return True
    if not draft.paths or not rule.paths:
        return True
    return not set(draft.paths).isdisjoint(rule.paths)


def _measure_overlap(one: str, other: str) -> float:
    """Return the share of two texts' words that is in both; 0 if that is too small to count."""
    ours = {stem(word) for word in find_subject_words(one)}
    theirs = {stem(word) for word in find_subject_words(other)}
    shared = len(ours & theirs)
    share = shared / max(1, len(ours | theirs))
    needed = SIMILAR if shared >= MIN_SHARED_WORDS else SIMILAR_IF_SHORT
    return share if share >= needed else 0


def _refine(rule: Rule, draft: Rule, choices: Choices) -> Promotion:
    """Refine a rule, which only ever adds: to the triggers, to what is avoided and where, and to the text."""
    path = library_dir() / rule.file
    old_text = read_text(path) if path.exists() else format_rule(rule)
    merged: dict[str, str | list[str]] = {
        "level": choices.level or rule.level,
        "triggers": list(dict.fromkeys(rule.triggers + draft.triggers)),
        "avoid": list(dict.fromkeys(rule.avoid + draft.avoid)),
        "instead": rule.instead or draft.instead,
        "paths": _merge_paths(rule, draft),
    }
    changed = {name: value for name, value in merged.items() if value != getattr(rule, name)}
    sentences = _find_unsaid(rule, draft)
    if not changed and not sentences:
        return Promotion(UNCHANGED, rule, old_text)
    text = edit_rule_text(old_text, changed, " ".join(sentences))
    return Promotion(REFINED, parse_rule(text, rule.file), text)


def _find_unsaid(rule: Rule, draft: Rule) -> list[str]:
    """Return the draft's title and body, but for those that the rule already has word for word."""
    said = Words([rule.title, rule.rationale, rule.body])
    unsaid = []
    for text in (f"{draft.title}.", draft.body):
        phrase = words_of(text)
        if phrase and not said.has(phrase):
            unsaid.append(text)
    return unsaid


def _merge_paths(rule: Rule, draft: Rule) -> list[str]:
    # A guard rule with no paths holds everywhere, and so does whatever it joins.
    if any(one.avoid and not one.paths for one in (rule, draft)):
        return []
    # Advice about other files does not widen what the guard watches.
    if rule.avoid and not draft.avoid:
        return rule.paths
    return list(dict.fromkeys(rule.paths + draft.paths))
