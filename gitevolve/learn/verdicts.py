"""Recording evidence that no commit shows: uncommitted work, a validation run, a rollback."""

import time

from gitevolve.core.config import Config
from gitevolve.core.text import one_line
from gitevolve.git.change import Change
from gitevolve.git.commits import Commit, head_commit
from gitevolve.learn.analysed import AnalysedCommit, analyse_commit
from gitevolve.learn.commit_lessons import make_lesson
from gitevolve.learn.distil.lesson import distil_rollback
from gitevolve.learn.hashed_change import hash_change
from gitevolve.learn.new_commits import read_parents
from gitevolve.learn.pipeline import learn_graph
from gitevolve.memory.events.base import content_id, is_commit_id, next_revision
from gitevolve.memory.events.change_events import FAILURES, Evidence, VerdictEvent
from gitevolve.memory.events.lesson_events import LessonEvent, Origin
from gitevolve.memory.events.stored_edits import limit_edits
from gitevolve.memory.index.changes import list_uncommitted
from gitevolve.memory.index.database import Index
from gitevolve.memory.lessons import revisions_of
from gitevolve.memory.outcomes import Outcome, outcome_of
from gitevolve.memory.redact import redact
from gitevolve.memory.store import Memory
from gitevolve.syntax.fingerprints import HashedEdit

MAX_REASON_LENGTH = 400
# Uncommitted work with no summary is named after this many of its paths.
NAMED_PATHS = 3


def record_work(memory: Memory, change: Change, summary: str = "", evidence: str = Evidence.UNCOMMITTED) -> str:
    """Give uncommitted work an outcome, and return its key.

    There is one for each diff, which its commit joins when that comes.
    """
    analysed = _analyse_work(change, summary, memory.repo.config)
    with memory.writing():
        known_key = _find_uncommitted(memory.index, analysed.diff_hash)
        if known_key:
            return known_key
        key = content_id("work", analysed.diff_hash, head_commit(memory.repo))
        if not memory.index.knows(key):
            memory.record(analysed.make_outcome(key, evidence))
    return key


def record_commit(memory: Memory, sha: str) -> None:
    """Make sure that one commit has an outcome, however old it is."""
    learn_graph(memory, read_parents(memory.repo, [sha]))


def record_verdict(memory: Memory, key: str, change: Change, evidence: str, reason: str = "") -> None:
    """Revise the verdict on a commit or on uncommitted work. A failure arms the guard and gives a lesson.

    Plain `committed` or `uncommitted` evidence withdraws an earlier verdict.
    """
    config = memory.repo.config
    with memory.writing():
        outcome = outcome_of(memory.index, key)
        verdict = _make_verdict(key, outcome, evidence, reason)
        if evidence not in FAILURES:
            memory.record(verdict)
            return
        verdict.failed_edits = _find_failed_edits(change, config, evidence)
        memory.record(verdict)

        subject = outcome.note_on(key) if outcome and verdict.commit else ""
        lesson = _distil_failure(memory.index, verdict, change, config, subject, reason)
        if lesson:
            memory.record(lesson)


def _analyse_work(change: Change, summary: str, config: Config) -> AnalysedCommit:
    now = int(time.time())
    analysed = analyse_commit(Commit("", (), now, now, summary), change, config)
    # Named only now, so that our own words play no part in classifying it.
    named = analysed.commit._replace(message=summary or _describe_work(change))
    return analysed._replace(commit=named)


def _describe_work(change: Change) -> str:
    description = f"Uncommitted work in {', '.join(change.paths[:NAMED_PATHS])}"
    others = len(change.files) - NAMED_PATHS
    if others > 0:
        description += f" and {others} more"
    return description


def _find_uncommitted(index: Index, diff_hash: str | None) -> str | None:
    """Return the key of work with this diff that no commit has joined yet."""
    for key in list_uncommitted(index, diff_hash):
        outcome = outcome_of(index, key)
        if outcome and not outcome.commit:
            return outcome.key
    return None


def _make_verdict(key: str, outcome: Outcome | None, evidence: str, reason: str) -> VerdictEvent:
    earlier = outcome.of_type(VerdictEvent) if outcome else []
    revision = next_revision(earlier)

    verdict = VerdictEvent.create(content_id("verdict", key, evidence, revision))
    verdict.commit = key if is_commit_id(key) else None
    verdict.target = key
    verdict.revision = revision
    verdict.evidence = evidence
    verdict.reason = one_line(redact(reason), MAX_REASON_LENGTH)
    return verdict


def _find_failed_edits(change: Change, config: Config, evidence: str) -> list[HashedEdit]:
    hashed = hash_change(change, config, guarded=True)
    if evidence == Evidence.VALIDATION_FAILED:
        # A failed validation is repeated only by the very same attempt, tests included.
        return limit_edits(hashed.product + hashed.tests)
    return limit_edits(hashed.guarded_edits)


def _distil_failure(
    index: Index, verdict: VerdictEvent, change: Change, config: Config, subject: str, reason: str
) -> LessonEvent | None:
    fate = "Validation rejected" if verdict.evidence == Evidence.VALIDATION_FAILED else "Rolled back"
    text = distil_rollback(reason, change, config, subject, fate)
    if not text:
        return None
    lesson_id = content_id("rollback", verdict.target)
    lesson = make_lesson(lesson_id, Origin.ROLLBACK, text, verdict.commit, when=None)
    lesson.target = verdict.target
    lesson.revision = next_revision(revisions_of(index, lesson_id))
    return lesson
