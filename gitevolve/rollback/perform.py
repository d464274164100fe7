"""Carrying out a plan: the snapshot, then the stash or the revert, then HEAD, files and index, then memory."""

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import one_line
from gitevolve.git.repo import Repo
from gitevolve.git.scratch import rehearsing
from gitevolve.learn.catch_up import catch_up, current_memory, no_progress
from gitevolve.memory.redact import redact
from gitevolve.memory.store import WRITE_WAIT_SECONDS, Memory
from gitevolve.rollback import recording, snapshots, stash
from gitevolve.rollback.modes import NONE, REVERT, Mode
from gitevolve.rollback.move import move
from gitevolve.rollback.operation import UNDO_COMMAND, Report, one_at_a_time, recoverable
from gitevolve.rollback.plans import Plan, plan_rollback
from gitevolve.rollback.revert import has_identity, revert_commit
from gitevolve.rollback.snapshots import BEGUN, DONE, Snapshot, Verdict
from gitevolve.rollback.state import capture, current_branch
from gitevolve.rollback.undo import plan_undo

MAX_REASON_LENGTH = 2_000
NO_IDENTITY = "Git does not know who you are, so the revert's author is gitevolve."


def roll_back(repo: Repo, revision: str | None, mode: Mode, reason: str = "", dry_run: bool = False) -> Report:
    if len(reason) > MAX_REASON_LENGTH:
        raise EvolveError(f"a reason holds at most {MAX_REASON_LENGTH:,} characters", "shorten it")
    if dry_run:
        with rehearsing(repo) as rehearsal:
            return _report(plan_rollback(rehearsal, revision, mode), dry_run=True)
    with one_at_a_time(repo):
        check_finished(repo)
        plan = plan_rollback(repo, revision, mode)
        with current_memory(repo) as memory:
            earlier = recording.present_verdict(memory, plan.commit, plan.old, plan.new)
            return perform(memory, plan, reason or earlier.reason, earlier)


def check_finished(repo: Repo) -> None:
    """Running the same command again after a crash could take a second commit away."""
    try:
        last = snapshots.last_rollback(repo)
    except snapshots.UnusableSnapshot:
        return
    if not last or last.status == DONE:
        return
    try:
        plan_undo(repo, last)
    except EvolveError:
        # Work has gone on since, and undoing is no longer a way out.
        return
    raise EvolveError(f"the rollback of {last.subject} was cut short", f"run `{UNDO_COMMAND}` first")


def perform(memory: Memory, plan: Plan, reason: str, earlier: Verdict | None = None) -> Report:
    """Call it with the lock held. Without `earlier`, the caller has recorded the failure, and an undo leaves it."""
    repo, reason = memory.repo, redact(reason).strip()
    snapshots.expire(repo)
    snapshot = _prepare(repo, plan, reason)._replace(verdict=earlier)
    snapshots.take(repo, snapshot)
    with recoverable():
        if snapshot.stash:
            stash.store(repo, snapshot.stash)
        if plan.mode != NONE:
            move(repo, plan.before, snapshot.after, f"evolve rollback: {plan.subject}")
            # As read back, so that an undo compares like with like even where a filter alters what it checks out.
            snapshot = snapshot._replace(after=capture(repo, plan.before.files)._replace(head=snapshot.after.head))
        # A revert commit carries the verdict on its target by itself.
        if earlier and not (plan.mode == REVERT and earlier.key == plan.new):
            recording.record(memory, earlier, recording.ROLLED_BACK, reason)
        catch_up(memory, no_progress, WRITE_WAIT_SECONDS)
        snapshots.revise(repo, snapshot._replace(status=DONE))
    report = _report(plan, dry_run=False)._replace(snapshot=snapshot.ref, stash=snapshot.stash)
    if plan.mode == REVERT:
        notices = report.notices if has_identity(repo) else (*report.notices, NO_IDENTITY)
        report = report._replace(revert=snapshot.after.head, notices=notices)
    return report._replace(outcome=earlier.key if earlier else None)


def _prepare(repo: Repo, plan: Plan, reason: str) -> Snapshot:
    """Write the commits that the plan needs. No ref has them yet."""
    ref, branch, after, stashed = snapshots.next_ref(repo), current_branch(repo), plan.after, None
    if plan.stash:
        place = branch.removeprefix("refs/heads/") if branch else "(no branch)"
        title = one_line(f"On {place}: evolve rollback of {plan.subject}" + (f": {reason}" if reason else ""))
        stashed = stash.stash_commit(repo, plan.stash, f"{title}\n\nSnapshot: {ref}")
    if plan.commit and plan.reverted_tree and plan.before.head:
        after = after._replace(head=revert_commit(repo, plan.commit, plan.reverted_tree, plan.before.head, reason))
    worktree = snapshots.worktree_name(repo)
    return Snapshot(ref, BEGUN, worktree, branch, plan.subject, plan.mode, plan.before, after, stashed)


def _report(plan: Plan, dry_run: bool) -> Report:
    commit = plan.commit.sha if plan.commit else None
    return Report("rollback", plan.mode, plan.subject, list(plan.before.files), dry_run, commit, notices=plan.notices)
