"""Recording evidence that no commit shows: uncommitted work, a validation run, a rollback."""

import time

from gitevolve.core.text import one_line
from gitevolve.git.change import Change
from gitevolve.git.commits import Commit, head_commit, read_commits
from gitevolve.learn.distil.lesson import distil_rollback
from gitevolve.learn.pipeline import learn_graph
from gitevolve.learn.study import study
from gitevolve.learn.trace import trace
from gitevolve.memory.events.legacy import COMMIT, content_id, lesson_event, new_event
from gitevolve.memory.events.legacy_evidence import FAILURES, next_revision
from gitevolve.memory.index.lines import stored_spots
from gitevolve.memory.lessons import revisions_of
from gitevolve.memory.outcomes import outcome_of
from gitevolve.memory.redact import redact
from gitevolve.memory.store import Memory


def record_work(memory: Memory, change: Change, summary: str = "", evidence: str = "uncommitted") -> str:
    """The key of an outcome for uncommitted work: one for each diff, which its commit joins when that comes."""
    paths = ", ".join(change.paths[:3]) + (f" and {len(change.files) - 3} more" if len(change.files) > 3 else "")
    now = int(time.time())
    one = study(Commit("", (), now, now, summary), change, memory.repo.config)
    one = one._replace(commit=one.commit._replace(message=summary or f"Uncommitted work in {paths}"))
    with memory.writing():
        for key in memory.index.column("SELECT key FROM changes WHERE diff_hash = ? AND merged IS NULL", one.diff_hash):
            if (known := outcome_of(memory.index, key)) and not known.commit:
                return known.key
        key = content_id("work", one.diff_hash, head_commit(memory.repo))
        if not memory.index.knows(key):
            memory.record(one.as_outcome(key, evidence))
    return key


def record_commit(memory: Memory, sha: str) -> None:
    """Make sure that one commit has an outcome, however old it is."""
    learn_graph(memory, {commit.sha: list(commit.parents) for commit in read_commits(memory.repo, [sha])})


def judge(memory: Memory, key: str, change: Change, evidence: str, reason: str = "") -> None:
    """Revise the verdict on a commit or on uncommitted work. A failure arms the guard and gives a lesson.

    Plain `committed` or `uncommitted` evidence withdraws an earlier verdict.
    """
    commit, config = key if COMMIT.fullmatch(key) else None, memory.repo.config
    with memory.writing():
        outcome = outcome_of(memory.index, key)
        revision = next_revision(outcome.of_type("verdict") if outcome else [])
        verdict = new_event("verdict", content_id("verdict", key, evidence, revision), commit=commit, target=key)
        verdict |= {"revision": revision, "evidence": evidence, "reason": one_line(redact(reason), 400)}
        if evidence not in FAILURES:
            return memory.record(verdict)
        traced = trace(change, config, guarded=True)
        # A failed validation is repeated only by the very same attempt, tests included.
        lines = traced.product + traced.tests if evidence == "validation_failed" else traced.guarded
        memory.record(verdict | {"lines": stored_spots(lines)})
        fate = "Validation rejected" if evidence == "validation_failed" else "Rolled back"
        if text := distil_rollback(reason, change, config, outcome.note_on(key) if outcome and commit else "", fate):
            lesson_id, words = content_id("rollback", key), text._asdict()
            words |= {"commit": commit, "target": key, "revision": next_revision(revisions_of(memory.index, lesson_id))}
            memory.record(lesson_event(lesson_id, "rollback", words.pop("title"), **words))
    return None
