"""From matching lines to a warning: does the fix or failure stand in this history, and what is there to say of it?"""

from typing import NamedTuple

from gitevolve.core.text import one_line
from gitevolve.git.commits import find_commits, shallow_boundary
from gitevolve.guard.repeats import Repeat
from gitevolve.guard.warnings import REASON_WIDTH, GuardWarning
from gitevolve.memory.branch import BranchHistory
from gitevolve.memory.events.base import pick_latest
from gitevolve.memory.events.change_events import Evidence, LinkEvent, Relation, VerdictEvent
from gitevolve.memory.index.precedents import REPEATS_FAILURE, UNDOES_FIX
from gitevolve.memory.lessons import FORGOTTEN, Lesson, drop_overruled, find_dismissals, lessons_from
from gitevolve.memory.outcomes import (
    COMMIT_ID_LENGTH,
    Outcome,
    carriers_of,
    find_reverts_in_force,
    links_to,
    outcome_of,
)

MAX_WARNINGS = 5
FAILED_AS: dict[str, str] = {
    Evidence.ROLLED_BACK: "was rolled back",
    Evidence.VALIDATION_FAILED: "failed validation",
}


class StandingFix(NamedTuple):
    # The commit that carries it in this history.
    commit: str
    outcome: Outcome
    lesson: Lesson | None


def build_warnings(history: BranchHistory, repeats: list[Repeat], own_commit: str | None) -> list[GuardWarning]:
    """Return a warning for each precedent that stands in `history`. `own_commit` holds the change, if one does."""
    warnings: dict[str, GuardWarning] = {}
    for repeat in repeats:
        # Memory may know the very commit that is checked, and it is no precedent for itself.
        if own_commit in carriers_of(history.index, repeat.precedent.key):
            continue
        if repeat.precedent.type == UNDOES_FIX:
            warning = _warn_of_undone_fix(history, repeat)
        else:
            warning = _warn_of_reverted_change(history, repeat) or _warn_of_failed_attempt(history, repeat)
        if warning:
            warnings.setdefault(warning.id, warning)
        if len(warnings) == MAX_WARNINGS:
            break
    return list(warnings.values())


def find_standing_fix(history: BranchHistory, key: str) -> StandingFix | None:
    """Return a fix if it is in this history, and was not reverted, acknowledged or forgotten."""
    fix = outcome_of(history.index, key)
    if not fix or fix.line.evidence == Evidence.ROLLED_BACK:
        return None
    lessons = lessons_from(history.index, fix, history)
    # A fixup that was squashed into its feature is no longer a fix of anything.
    if fix.key != key and fix.line.kind != "fix" and not lessons:
        return None
    sha = history.find_carrier(fix.key)
    # A shallow clone lacks the commit, and so may one that got the fix in a squash. Its lines are here, at any rate.
    if not sha and not fix.rewound and _is_absent(history, fix):
        sha = fix.commit
    if not sha or _is_reverted(history, fix, lessons) or _is_dismissed(history, fix.key, lessons):
        return None
    remembered = [lesson for lesson in lessons if lesson.state != FORGOTTEN]
    return StandingFix(sha, fix, remembered[0] if remembered else None)


def _warn_of_undone_fix(history: BranchHistory, repeat: Repeat) -> GuardWarning | None:
    fix = find_standing_fix(history, repeat.precedent.key)
    if not fix:
        return None
    what = f"this undoes the fix {fix.commit[:10]} of {fix.outcome.line.date}"
    if repeat.in_part:
        what += " here: the code that it replaced is back"
    lessons = [fix.lesson] if fix.lesson else []
    return _make_warning(UNDOES_FIX, fix.commit, repeat, what, [fix.outcome.note], lessons)


def _warn_of_reverted_change(history: BranchHistory, repeat: Repeat) -> GuardWarning | None:
    index, key = history.index, repeat.precedent.key
    # A reverted merge, or a commit older than what was learned, has no outcome: only the link names it.
    failure = outcome_of(index, key)
    for link in links_to(index, key, Relation.REVERTS):
        revert = outcome_of(index, link.commit)
        if not revert:
            continue
        sha = _locate_revert(history, revert, key)
        if not sha:
            continue
        lessons = lessons_from(index, revert, history)
        if _is_reverted(history, revert, lessons) or _is_dismissed(history, key, lessons):
            continue
        what = f"this repeats {key[:10]}, which {sha[:10]} reverted on {revert.line.date}"
        return _make_warning(REPEATS_FAILURE, key, repeat, what, [(failure or revert).note], lessons)
    return None


def _warn_of_failed_attempt(history: BranchHistory, repeat: Repeat) -> GuardWarning | None:
    """Warn of work that was rolled back or failed validation. It is in no history, so it counts on every branch."""
    key = repeat.precedent.key
    failure = outcome_of(history.index, key)
    if not failure or failure.line.evidence not in FAILED_AS:
        return None
    # After a failed validation, the natural next step is the same work with a correction.
    if failure.line.evidence == Evidence.VALIDATION_FAILED and not repeat.exact:
        return None
    lessons = lessons_from(history.index, failure, history)
    if _is_dismissed(history, key, lessons):
        return None
    verdicts = failure.of_type(VerdictEvent)
    when = pick_latest(verdicts).date if verdicts else failure.line.date
    name = key[:10] if failure.commit else "an attempt"
    what = f"this repeats {name}, which {FAILED_AS[failure.line.evidence]} on {when}"
    said = [failure.note, failure.line.verdict_reason]
    return _make_warning(REPEATS_FAILURE, key, repeat, what, said, lessons)


def _locate_revert(history: BranchHistory, revert: Outcome, reverted: str) -> str | None:
    """Return the commit by which a revert is in this history, or None if it is not."""
    sha = history.find_carrier(revert.key)
    if sha or revert.rewound or not _is_absent(history, revert):
        return sha
    # This clone lacks the revert. It may lie beyond a shallow clone's edge, or have come in a squash.
    may_be_here = shallow_boundary(history.repo) or history.find_carrier(reverted)
    if may_be_here and not find_reverts_in_force(history.index, revert):
        return revert.commit
    return None


def _is_absent(history: BranchHistory, outcome: Outcome) -> bool:
    """Return whether this clone has none of the commits that carried a change."""
    return not find_commits(history.repo, carriers_of(history.index, outcome.key))


def _is_reverted(history: BranchHistory, precedent: Outcome, lessons: list[Lesson]) -> bool:
    return bool(_drop_overruled(history, history.find_reverts(precedent.key), lessons))


def _is_dismissed(history: BranchHistory, key: str, lessons: list[Lesson]) -> bool:
    """Return whether its lessons were all forgotten, or a commit in this history went against it on purpose."""
    if lessons and all(lesson.state == FORGOTTEN for lesson in lessons):
        return True
    return bool(find_dismissals(history, key, lessons))


def _drop_overruled(history: BranchHistory, links: list[LinkEvent], lessons: list[Lesson]) -> list[LinkEvent]:
    overruled = {sha for lesson in lessons for sha in lesson.event.overrules}
    return drop_overruled(history.index, links, overruled)


def _make_warning(
    kind: str, key: str, repeat: Repeat, what: str, said: list[str], lessons: list[Lesson]
) -> GuardWarning:
    """Word a warning. `said` is the precedent's subject, then whatever else is known of it without a lesson."""
    remembered = [lesson for lesson in lessons if lesson.state != FORGOTTEN]
    lesson_id = None
    if remembered:
        lesson_id = remembered[0].id
        said = _explain(remembered[0], subject=said[0], fallback=said[1:])
    why = [one_line(line, REASON_WIDTH) for line in said if line]
    commit = key if len(key) >= COMMIT_ID_LENGTH else None
    return GuardWarning(kind, commit, key[:10], repeat.path, repeat.line, what, why, lesson_id)


def _explain(lesson: Lesson, subject: str, fallback: list[str]) -> list[str]:
    """Return the subject, what the lesson adds to it, and the test that covers it."""
    event = lesson.event
    texts = {"Symptom": event.symptom, "Cause": event.cause, "Remedy": event.remedy, "Details": event.details}
    # A terse message gives fields that only repeat its subject.
    news = {label: text for label, text in texts.items() if text.rstrip(".").lower() not in subject.lower()}
    # The remedy and the details are told only for want of a symptom or a cause.
    for label in ("Remedy", "Details"):
        if len(news) > 1:
            news.pop(label, None)
    told = [f"{label}: {text}" for label, text in news.items()]
    lines = [subject, *(told or fallback)]
    if event.tests:
        lines.append(f"Covered by {event.tests[0]}")
    return lines
