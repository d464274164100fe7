"""What memory is told of a rollback, an undo and a validation."""

from gitevolve.git.commits import Commit
from gitevolve.git.diffs import tree_change
from gitevolve.learn.verdicts import judge, record_commit, record_work
from gitevolve.memory.events.legacy_evidence import latest
from gitevolve.memory.outcomes import outcome_of
from gitevolve.memory.store import Memory
from gitevolve.rollback.snapshots import Verdict

ROLLED_BACK, VALIDATED, VALIDATION_FAILED = "rolled_back", "validated", "validation_failed"


def present_verdict(memory: Memory, commit: Commit | None, old: str | None, new: str, summary: str = "") -> Verdict:
    """The change gets an outcome if it has none. A merge has none of its own, so it counts as a piece of work."""
    if commit:
        record_commit(memory, commit.sha)
    if commit and memory.index.knows(commit.sha):
        key, unjudged = commit.sha, "committed"
    else:
        change = tree_change(memory.repo, old, new)
        key, unjudged = record_work(memory, change, commit.subject if commit else summary), "uncommitted"
    last = _last_verdict(memory, key)
    return Verdict(key, *(last or (unjudged, "")), old, new)


def record(memory: Memory, about: Verdict, evidence: str, reason: str) -> None:
    judge(memory, about.key, tree_change(memory.repo, about.old, about.new), evidence, reason)


def withdraw(memory: Memory, earlier: Verdict) -> None:
    """Back to what was known before the rollback, unless something has been learned since."""
    last = _last_verdict(memory, earlier.key)
    if last and last[0] == ROLLED_BACK:
        record(memory, earlier, earlier.evidence, earlier.reason)


def _last_verdict(memory: Memory, key: str) -> tuple[str, str] | None:
    """Of this very content: the verdict on a version from before an amend says nothing of it."""
    outcome = outcome_of(memory.index, key)
    if not outcome:
        return None
    query = "SELECT key FROM changes WHERE diff_hash = (SELECT diff_hash FROM changes WHERE key = ?)"
    same = {key, *memory.index.column(query, key)}
    verdicts = [event for event in outcome.of_type("verdict") if event["target"] in same]
    return (latest(verdicts)["evidence"], latest(verdicts)["reason"]) if verdicts else None
