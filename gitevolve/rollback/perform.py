"""Carrying out a plan: the snapshot, then the stash or the revert, then HEAD, files and index, then memory."""

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import one_line
from gitevolve.git.refs import current_branch
from gitevolve.git.repo import Repo
from gitevolve.git.scratch import rehearsing
from gitevolve.learn.catch_up import catch_up, current_memory
from gitevolve.learn.progress import no_progress
from gitevolve.memory.events.change_events import Evidence
from gitevolve.memory.redact import redact
from gitevolve.memory.store import WRITE_WAIT_SECONDS, Memory
from gitevolve.rollback import recording, snapshots, stash
from gitevolve.rollback.modes import NONE, REVERT, Mode
from gitevolve.rollback.move import move
from gitevolve.rollback.operation import ROLLBACK, UNDO_COMMAND, Report, one_at_a_time, recoverable
from gitevolve.rollback.plans import Plan, plan_rollback
from gitevolve.rollback.revert import has_identity, write_revert_commit
from gitevolve.rollback.snapshots import BEGUN, DONE, Snapshot, Verdict
from gitevolve.rollback.state import capture
from gitevolve.rollback.undo import plan_undo

MAX_REASON_LENGTH = 2_000
NO_IDENTITY = "Git does not know who you are, so the revert's author is gitevolve."


def roll_back(repo: Repo, revision: str | None, mode: Mode, reason: str = "", dry_run: bool = False) -> Report:
    """Roll back a commit or the uncommitted work, and record the failure."""
    if len(reason) > MAX_REASON_LENGTH:
        raise EvolveError(f"a reason holds at most {MAX_REASON_LENGTH:,} characters", "shorten it")
    if dry_run:
        with rehearsing(repo) as rehearsal:
            return _make_report(plan_rollback(rehearsal, revision, mode), dry_run=True)
    with one_at_a_time(repo):
        check_finished(repo)
        plan = plan_rollback(repo, revision, mode)
        with current_memory(repo) as memory:
            earlier = recording.read_verdict(memory, plan.commit, plan.old, plan.new)
            return perform(memory, plan, reason or earlier.reason, earlier)


def check_finished(repo: Repo) -> None:
    """Refuse after a rollback that was cut short: the same command again could take a second commit away."""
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
    """Carry out a plan. Call it with the lock held.

    Without `earlier`, the caller has recorded the failure, and an undo leaves it.
    """
    repo = memory.repo
    reason = redact(reason).strip()
    snapshots.expire(repo)
    snapshot = _prepare_snapshot(repo, plan, reason, earlier)
    snapshots.take(repo, snapshot)
    with recoverable():
        if snapshot.stash:
            stash.store(repo, snapshot.stash)
        if plan.mode != NONE:
            move(repo, plan.before, snapshot.after, f"evolve rollback: {plan.subject}")
            # As read back, so that an undo compares like with like even where a filter alters what it checks out.
            after = capture(repo, plan.before.files)._replace(head=snapshot.after.head)
            snapshot = snapshot._replace(after=after)
        # A revert commit carries the verdict on its target by itself.
        if earlier and not (plan.mode == REVERT and earlier.key == plan.new):
            recording.revise_verdict(memory, earlier, Evidence.ROLLED_BACK, reason)
        catch_up(memory, no_progress, WRITE_WAIT_SECONDS)
        snapshots.revise(repo, snapshot._replace(status=DONE))
    return _report_done(repo, plan, snapshot)


def _prepare_snapshot(repo: Repo, plan: Plan, reason: str, earlier: Verdict | None) -> Snapshot:
    """Write the commits that a plan needs, and return its snapshot. No ref has them yet."""
    ref = snapshots.next_ref(repo)
    branch = current_branch(repo)
    stash_commit = None
    if plan.stash:
        title = _make_stash_title(branch, plan.subject, reason)
        stash_commit = stash.write_stash_commit(repo, plan.stash, f"{title}\n\nSnapshot: {ref}")
    after = plan.after
    if plan.commit and plan.reverted_tree and plan.before.head:
        revert = write_revert_commit(repo, plan.commit, plan.reverted_tree, plan.before.head, reason)
        after = after._replace(head=revert)
    return Snapshot(
        ref=ref,
        status=BEGUN,
        worktree=snapshots.worktree_name(repo),
        branch=branch,
        subject=plan.subject,
        mode=plan.mode,
        before=plan.before,
        after=after,
        stash=stash_commit,
        verdict=earlier,
    )


def _make_stash_title(branch: str | None, subject: str, reason: str) -> str:
    place = branch.removeprefix("refs/heads/") if branch else "(no branch)"
    title = f"On {place}: evolve rollback of {subject}"
    if reason:
        title += f": {reason}"
    return one_line(title)


def _make_report(plan: Plan, dry_run: bool) -> Report:
    commit = plan.commit.sha if plan.commit else None
    paths = list(plan.before.files)
    return Report(ROLLBACK, plan.mode, plan.subject, paths, dry_run, commit, notices=plan.notices)


def _report_done(repo: Repo, plan: Plan, snapshot: Snapshot) -> Report:
    report = _make_report(plan, dry_run=False)
    report = report._replace(snapshot=snapshot.ref, stash=snapshot.stash)
    if snapshot.verdict:
        report = report._replace(outcome=snapshot.verdict.key)
    if plan.mode == REVERT:
        report = report._replace(revert=snapshot.after.head)
        if not has_identity(repo):
            report = report._replace(notices=(*report.notices, NO_IDENTITY))
    return report
