"""Lifting a lesson into the library: as a new rule, or as a refinement of a similar one."""

from collections.abc import Sequence
from typing import NamedTuple

from gitevolve.classify.words import stem, word_set, words
from gitevolve.core.errors import EvolveError
from gitevolve.core.files import read_text
from gitevolve.git.repo import Repo
from gitevolve.library.folder import library_dir
from gitevolve.library.generalising import draft_rule, subject_words
from gitevolve.library.loading import read_library
from gitevolve.library.markdown import edited, parse_rule, rendered
from gitevolve.library.naming import free_name
from gitevolve.library.promoted import note_promoted, promoted_rules
from gitevolve.library.repository import Confirm, open_library
from gitevolve.library.rules import Rule, find_rule, heirs, in_force
from gitevolve.library.triggers import Words, words_of
from gitevolve.memory.lessons import ACTIVE, Lesson

ADDED, REFINED, UNCHANGED = "added", "refined", "unchanged"
# Of the words in either text, the share that is in both: with a few words in common, and with fewer.
MIN_SHARED_WORDS = 3
SIMILAR, SIMILAR_IF_SHORT = 0.5, 0.75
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
        raise EvolveError(f"lesson {lesson.id[:8]} no longer holds: {lesson.why}")
    draft = draft_rule(repo, lesson, choices.kept)
    draft = draft._replace(level=choices.level or draft.level, triggers=list(choices.triggers or draft.triggers))
    earlier = promoted_rules(repo.state_dir).get(lesson.id, "")
    if dry_run:
        return _planned(draft, choices, earlier)
    with open_library() as library:
        plan = _planned(draft, choices, earlier)
        if plan.action != UNCHANGED:
            verb = "Add" if plan.action == ADDED else "Refine"
            library.save({plan.rule.file: plan.text}, f"{verb} {plan.rule.id}", confirm)
    note_promoted(repo.state_dir, lesson.id, plan.rule.id)
    return plan


def similar_rule(draft: Rule, rules: list[Rule]) -> Rule | None:
    """Where the likest may say the opposite, the choice is the user's."""
    best = max(rules, key=lambda rule: _likeness(draft, rule), default=None)
    if not (best and _likeness(draft, best)):
        return None
    if not (draft.avoid and best.avoid) and _is_negative(draft) != _is_negative(best):
        raise EvolveError(f'this may contradict the rule "{best.title}"', f"add --into {best.id}, or --new")
    return best


def _is_negative(rule: Rule) -> bool:
    return not NEGATIONS.isdisjoint(words(rule.title))


def _planned(draft: Rule, choices: Choices, earlier: str) -> Promotion:
    rules = read_library().rules
    standing = in_force(rules)
    if choices.into:
        return _refined(find_rule(standing, choices.into), draft, choices)
    successor = heirs(rules).get(earlier.lower(), earlier.lower())
    known = next((rule for rule in standing if rule.key == successor), None)
    if not choices.new and (similar := known or similar_rule(draft, standing)):
        return _refined(similar, draft, choices)
    taken = {rule.key for rule in rules}
    name = free_name(draft.id, lambda name: name in taken or (library_dir() / f"{name}.md").exists())
    text = rendered(draft._replace(id=name))
    return Promotion(ADDED, parse_rule(text, f"{name}.md"), text)


def _likeness(draft: Rule, rule: Rule) -> float:
    """0 unless they are similar. Two guard rules are so only by what they forbid: their words always are."""
    if draft.avoid and rule.avoid:
        same_advice = not draft.instead or rule.instead in ("", draft.instead)
        same_files = not (draft.paths and rule.paths) or not set(draft.paths).isdisjoint(rule.paths)
        return 2 if not set(draft.avoid).isdisjoint(rule.avoid) and (same_advice or same_files) else 0
    return max(_overlap(draft.title, rule.title), _overlap(f"{draft.title} {draft.body}", f"{rule.title} {rule.body}"))


def _overlap(one: str, other: str) -> float:
    ours, theirs = (set(map(stem, subject_words(text))) for text in (one, other))
    shared = len(ours & theirs)
    share = shared / max(1, len(ours | theirs))
    return share if share >= (SIMILAR if shared >= MIN_SHARED_WORDS else SIMILAR_IF_SHORT) else 0


def _refined(rule: Rule, draft: Rule, choices: Choices) -> Promotion:
    """Refining only ever adds: to the triggers, to what is avoided and where, and to the text."""
    path = library_dir() / rule.file
    old = read_text(path) if path.exists() else rendered(rule)
    is_everywhere = any(one.avoid and not one.paths for one in (rule, draft))
    merged: dict[str, str | list[str]] = {
        "level": choices.level or rule.level,
        "triggers": list(dict.fromkeys(rule.triggers + draft.triggers)),
        "avoid": list(dict.fromkeys(rule.avoid + draft.avoid)),
        "instead": rule.instead or draft.instead,
        "paths": [] if is_everywhere else _scope(rule, draft),
    }
    fields = {name: value for name, value in merged.items() if value != getattr(rule, name)}
    said = Words([rule.title, rule.rationale, rule.body])
    news = [text for text in (f"{draft.title}.", draft.body) if (phrase := words_of(text)) and not said.has(phrase)]
    if not fields and not news:
        return Promotion(UNCHANGED, rule, old)
    text = edited(old, fields, " ".join(news))
    return Promotion(REFINED, parse_rule(text, rule.file), text)


def _scope(rule: Rule, draft: Rule) -> list[str]:
    """Advice about other files does not widen what the guard watches."""
    return rule.paths if rule.avoid and not draft.avoid else list(dict.fromkeys(rule.paths + draft.paths))
