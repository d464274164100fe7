"""What memory is told of a rollback, an undo and a validation."""

from gitevolve.git.commits import Commit
from gitevolve.git.diffs import tree_change
from gitevolve.learn.verdicts import record_commit, record_verdict, record_work
from gitevolve.memory.events.base import pick_latest
from gitevolve.memory.events.change_events import Evidence, VerdictEvent
from gitevolve.memory.index.changes import find_change, list_with_diff_hash
from gitevolve.memory.outcomes import outcome_of
from gitevolve.memory.store import Memory
from gitevolve.rollback.snapshots import Verdict


def read_verdict(memory: Memory, commit: Commit | None, old: str | None, new: str, summary: str = "") -> Verdict:
    """Return what memory says of a change now. The change gets an outcome if it has none."""
    if commit:
        record_commit(memory, commit.sha)
    if commit and memory.index.knows(commit.sha):
        key = commit.sha
        evidence = Evidence.COMMITTED
    else:
        # A merge has no outcome of its own, so it too counts as a piece of work.
        change = tree_change(memory.repo, old, new)
        key = record_work(memory, change, commit.subject if commit else summary)
        evidence = Evidence.UNCOMMITTED
    last = _find_last_verdict(memory, key)
    if last:
        return Verdict(key, last.evidence, last.reason, old, new)
    return Verdict(key, evidence, "", old, new)


def revise_verdict(memory: Memory, about: Verdict, evidence: str, reason: str) -> None:
    """Record a new verdict on the change that `about` speaks of."""
    change = tree_change(memory.repo, about.old, about.new)
    record_verdict(memory, about.key, change, evidence, reason)


def withdraw_rollback(memory: Memory, earlier: Verdict) -> None:
    """Go back to the verdict from before a rollback, unless something has been learned since."""
    last = _find_last_verdict(memory, earlier.key)
    if last and last.evidence == Evidence.ROLLED_BACK:
        revise_verdict(memory, earlier, earlier.evidence, earlier.reason)


def _find_last_verdict(memory: Memory, key: str) -> VerdictEvent | None:
    """Return the last verdict on this very content. One on a version from before an amend says nothing of it."""
    outcome = outcome_of(memory.index, key)
    if not outcome:
        return None
    same_content = {key}
    change = find_change(memory.index, key)
    if change:
        same_content.update(row.key for row in list_with_diff_hash(memory.index, change.diff_hash))
    verdicts = [verdict for verdict in outcome.of_type(VerdictEvent) if verdict.target in same_content]
    return pick_latest(verdicts) if verdicts else None
