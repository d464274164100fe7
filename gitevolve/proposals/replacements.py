"""Rules for the guard: one replacement, made in separate fixes, whose old form the project is leaving behind."""

from collections import Counter, defaultdict
from typing import NamedTuple

from gitevolve.git.repo import Repo
from gitevolve.guard.avoidance import holds_text
from gitevolve.learn.progress import Progress, no_progress
from gitevolve.memory.index.changes import newest_change_time
from gitevolve.memory.index.database import Index
from gitevolve.memory.outcomes import Outcome, outcome_of
from gitevolve.memory.redact import redact
from gitevolve.proposals.mining import MinedChange, Swap, mine_changes
from gitevolve.proposals.occurrences import Occurrence, count_occurrences, find_occurrences, list_code_blobs
from gitevolve.syntax.forms import drop_variable_owner, find_bare_name, is_call, list_shorter_owners
from gitevolve.syntax.languages import endings_of_family, family_of, language_of
from gitevolve.syntax.symbols import defined_name

MIN_FIXES = 2
DAY_SECONDS = 24 * 60 * 60
# Fixes this close together, which the following year never needed again, were one piece of work.
BURST_SECONDS = 3 * DAY_SECONDS
QUIET_SECONDS = 365 * DAY_SECONDS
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

    @property
    def opposite(self) -> "Subject":
        return Subject(self.new, self.old, self.language)


class Replacement(NamedTuple):
    subject: Subject
    # The subject's forms, with their owner.
    old: str
    new: str
    # Oldest first.
    fixes: list[Outcome]
    # How many lines were replaced, by fixes and by other changes.
    lines: int
    # Where HEAD still has the old form.
    remaining: list[Occurrence]

    @property
    def scope(self) -> list[str]:
        return [f"*{ending}" for ending in endings_of_family(self.subject.language)]


def find_replacements(repo: Repo, index: Index, progress: Progress = no_progress) -> list[Replacement]:
    """Return the replacements that both history and HEAD support, those with the most fixes first."""
    changes_by_subject = _group_by_subject(mine_changes(repo, index, progress))

    candidates_by_language = defaultdict(list)
    for subject, changes in changes_by_subject.items():
        if len(changes) < MIN_FIXES:
            continue
        opposite_changes = changes_by_subject.get(subject.opposite, [])
        candidate = _judge_by_history(index, subject, changes, opposite_changes)
        if candidate:
            candidates_by_language[subject.language].append(candidate)

    rules = []
    for language, candidates in candidates_by_language.items():
        rules += _judge_by_head(repo, index, language, candidates)
    return sorted(rules, key=lambda rule: (-len(rule.fixes), rule.subject))


def _group_by_subject(changes: list[MinedChange]) -> dict[Subject, list[MinedChange]]:
    """Return the changes that made each replacement, each with only the swaps of that subject."""
    groups = defaultdict(list)
    for change in changes:
        for subject, swaps in _group_swaps(change.swaps).items():
            groups[subject].append(change._replace(swaps=swaps))
    return groups


def _group_swaps(swaps: list[Swap]) -> dict[Subject, list[Swap]]:
    groups = defaultdict(list)
    for swap in swaps:
        language = language_of(swap.path)
        if language:
            subject = Subject(swap.old, swap.new, family_of(language))
            groups[subject].append(swap)
    return groups


def _judge_by_history(
    index: Index,
    subject: Subject,
    changes: list[MinedChange],
    opposite_changes: list[MinedChange],
) -> Replacement | None:
    """Return the rule that these changes suggest, or None if history speaks against it."""
    outcomes = _find_standing_outcomes(index, changes)
    standing = [change for change in changes if change.commit in outcomes]
    all_fixes = [change for change in standing if change.is_fix]
    owner = _choose_owner(subject.old, all_fixes)
    fixes = [fix for fix in all_fixes if _count_lines(fix, owner)]
    if len(fixes) < MIN_FIXES:
        return None

    old = owner + subject.old
    new = owner + subject.new
    # Where the new form holds the old, the guard would warn of the cure.
    if holds_text(new, old):
        return None
    if _has_secret(f"{old} {new}"):
        return None
    if _was_one_piece_of_work(index, fixes):
        return None
    if _has_turned_back(index, fixes[-1], opposite_changes):
        return None

    return Replacement(
        subject,
        old,
        new,
        fixes=[outcomes[fix.commit] for fix in fixes],
        lines=sum(_count_lines(change, owner) for change in standing),
        remaining=[],
    )


def _find_standing_outcomes(index: Index, changes: list[MinedChange]) -> dict[str, Outcome]:
    """Return, by commit, each change that still stands: once, however often it was amended, picked or rebased."""
    outcomes = {}
    for change in changes:
        outcome = outcome_of(index, change.commit)
        if not outcome or outcome.failed or outcome.rewound:
            continue
        if outcome.key == change.commit:
            outcomes[change.commit] = outcome
    return outcomes


def _choose_owner(member: str, fixes: list[MinedChange]) -> str:
    """Return the longest owner that most fixes share: `yaml.`, or only the dot if each had another object."""
    fix_counts = Counter[str]()
    for fix in fixes:
        owners: set[str] = set()
        for swap in fix.swaps:
            owners.update(list_shorter_owners(swap.owner))
        fix_counts.update(owners)

    def rank(owner: str) -> tuple[int, int, str]:
        return fix_counts[owner], len(owner), owner

    commonest = max(fix_counts, key=rank, default="")
    return drop_variable_owner(commonest, member)


def _count_lines(change: MinedChange, owner: str) -> int:
    """Return how many of a change's swaps have this owner, or one that ends with it."""
    return sum(owner in list_shorter_owners(swap.owner) for swap in change.swaps)


def _has_secret(text: str) -> bool:
    return redact(text) != text


def _was_one_piece_of_work(index: Index, fixes: list[MinedChange]) -> bool:
    span = fixes[-1].time - fixes[0].time
    time_since = newest_change_time(index) - fixes[-1].time
    return span < BURST_SECONDS and time_since > QUIET_SECONDS


def _has_turned_back(index: Index, last_fix: MinedChange, opposite_changes: list[MinedChange]) -> bool:
    """Return whether the opposite replacement was made by a fix, or after the last of ours."""
    outcomes = _find_standing_outcomes(index, opposite_changes)
    for change in opposite_changes:
        # An earlier change the other way, unless it was a fix, is only how the fault came in.
        if change.commit in outcomes and (change.is_fix or change > last_fix):
            return True
    return False


def _judge_by_head(repo: Repo, index: Index, language: str, candidates: list[Replacement]) -> list[Replacement]:
    """Return the candidates that HEAD agrees with, each with the lines that still have its old form."""
    forms = set()
    for rule in candidates:
        forms |= {rule.old, rule.new}
    blobs = list_code_blobs(repo, "HEAD", endings_of_family(language))
    counts = count_occurrences(repo, index, f"forms in {language}", blobs, forms)

    rules = []
    for rule in candidates:
        if not _is_giving_way(rule, counts[rule.old].total(), counts[rule.new].total()):
            continue
        holders = {path: blobs[path] for path in blobs if path in counts[rule.old]}
        remaining = find_occurrences(repo, holders, rule.old)
        # A name that the project defined and has removed needs no rule: nothing that uses it would run.
        if not remaining and _was_defined_here(repo, index, rule):
            continue
        rules.append(rule._replace(remaining=remaining))
    return rules


def _is_giving_way(rule: Replacement, left: int, adopted: int) -> bool:
    """Return whether so few uses of the old form are left, beside those of the new, that it is on its way out."""
    if not adopted:
        return False
    if left <= BACKLOG and is_call(rule.old) and adopted == rule.lines:
        return True
    if left > max(HANDFUL, adopted):
        return False
    if is_call(rule.old):
        return left <= rule.lines * LEFT_FOR_EACH_REPLACED
    # One constant or field for another is more often a slip of that line, so fewer may be left.
    return left <= rule.lines


def _was_defined_here(repo: Repo, index: Index, rule: Replacement) -> bool:
    """Return whether the project itself defined the old name, before the first fix."""
    name = find_bare_name(rule.old)
    before_first_fix = f"{rule.fixes[0].key}^"
    blobs = list_code_blobs(repo, before_first_fix, endings_of_family(rule.subject.language))
    counts = count_occurrences(repo, index, f"earlier {rule.old} in {rule.subject.language}", blobs, {rule.old})
    holders = {path: blobs[path] for path in counts[rule.old]}
    return any(defined_name(occurrence.text) == name for occurrence in find_occurrences(repo, holders, rule.old))
