"""Undoing the last rollback, whether it finished or was cut short, and keeping all that was done since."""

from contextlib import nullcontext

from gitevolve.core.errors import EvolveError
from gitevolve.git.commits import head_commit
from gitevolve.git.objects import read_blobs
from gitevolve.git.repo import Repo
from gitevolve.git.scratch import rehearsing
from gitevolve.learn.catch_up import current_memory
from gitevolve.learn.queue import queue_commit
from gitevolve.rollback import recording, snapshots, stash
from gitevolve.rollback.modes import NONE, REVERT
from gitevolve.rollback.move import check_at_rest, check_way, move
from gitevolve.rollback.operation import Report, one_at_a_time, recoverable
from gitevolve.rollback.permissions import Permissions, parents
from gitevolve.rollback.plans import pushed_to
from gitevolve.rollback.snapshots import BEFORE_UNDO, DONE, UNDOING, UNDONE, Snapshot
from gitevolve.rollback.state import State, capture, current_branch, find_work
from gitevolve.rollback.trees import differences, is_submodule


def undo(repo: Repo, dry_run: bool = False) -> Report:
    with one_at_a_time(repo):
        if not (last := snapshots.last_rollback(repo)):
            raise EvolveError("there is no rollback to undo in this worktree")
        with rehearsing(repo) if dry_run else nullcontext(repo) as planned_in:
            present, target = plan_undo(planned_in, last)
        report = Report("undo", last.mode, last.subject, list(target.files), dry_run)
        if dry_run:
            return report
        own = last._replace(ref=snapshots.next_ref(repo), status=BEFORE_UNDO, before=present, after=target)
        snapshots.take(repo, own)
        with recoverable():
            _carry_out(repo, last, present, target)
    return report._replace(snapshot=own.ref, outcome=last.verdict.key if last.verdict else None)


def plan_undo(repo: Repo, last: Snapshot) -> tuple[State, State]:
    """How things stand, and how they will."""
    check_at_rest(repo)
    find_work(repo)
    if last.mode == NONE:
        state = capture(repo, [])
        return state, state
    head = _head_after_undo(repo, last)
    present, before = capture(repo, last.before.files), last.before
    for path in before.files:
        if _was_edited(repo, last, present, path) or _was_staged(last, present, path):
            raise EvolveError(f"{path} has changed since the rollback", "set that aside with `git stash -u`, then undo")
    # A file that the rollback did not write stays as it is now.
    written = {path for path in before.files if _was_written(last, path)}
    target = before._replace(
        head=head,
        files={path: (before if path in written else present).files[path] for path in before.files},
        verbatim={path: blob for path, blob in before.verbatim.items() if path in written},
        permissions={path: mode for path, mode in before.permissions.items() if path in written},
        folders=_choose_folders(last, present),
    )
    check_way(repo, present, target)
    return present, target


def _choose_folders(last: Snapshot, present: State) -> Permissions:
    """Return the folders as they were before the rollback, but for what the user has done to them since."""
    if last.status != DONE:
        # Git may have made any of them, with its own permissions, before we were stopped.
        return last.before.folders
    # This is all there is to go by in a snapshot of the first release, which saved no folders.
    staying = {folder for path, entry in last.before.files.items() if entry for folder in parents(path)}
    folders = {folder: permissions for folder, permissions in present.folders.items() if folder in staying}
    for folder, permissions in last.before.folders.items():
        if folder not in present.folders:
            folders[folder] = permissions
        elif folder in last.after.folders:
            folders[folder] = present.folders[folder]
        else:
            # The rollback removed it and someone has made it again: what either kept private stays so.
            folders[folder] = permissions & present.folders[folder]
    return folders


def _carry_out(repo: Repo, last: Snapshot, present: State, target: State) -> None:
    """Each step can be done twice, so an undo that is cut short is finished by the next."""
    snapshots.revise(repo, last._replace(status=UNDOING))
    if present.head and present.head != target.head:
        # Memory may have learned the revert and been stopped before it noted the branch's tip.
        queue_commit(repo.state_dir, present.head)
    move(repo, present, target, f"evolve rollback --undo: {last.subject}")
    if last.stash:
        stash.drop(repo, last.stash)
    with current_memory(repo) as memory:
        if last.verdict:
            recording.withdraw(memory, last.verdict)
    snapshots.revise(repo, last._replace(status=UNDONE))


def _head_after_undo(repo: Repo, last: Snapshot) -> str | None:
    head, old, new = head_commit(repo), last.before.head, last.after.head
    if current_branch(repo) != last.branch:
        place = last.branch.removeprefix("refs/heads/") if last.branch else f"--detach {(new or '')[:10]}"
        raise EvolveError("the last rollback was on another branch", f"run `git switch {place}`, then undo")
    by_hand = f"`git stash apply {last.stash[:10]}`" if last.stash else f"`git cherry-pick {(old or '')[:10]}`"
    if last.mode == REVERT and new:
        by_hand = f"`git revert {new[:10]}`"
        if head == new and (remote := pushed_to(repo, new)):
            raise EvolveError(f"the revert is already pushed to {remote}", f"{by_hand} brings the change back")
    if head in (old, new):
        return old
    if old == new and not differences(repo, old, head)[0].keys() & last.before.files:
        return head
    raise EvolveError("undoing would discard commits made since the rollback", f"{by_hand} brings the change back")


def _was_written(last: Snapshot, path: str) -> bool:
    return last.before.files[path] != last.after.files[path]


def _was_edited(repo: Repo, last: Snapshot, present: State, path: str) -> bool:
    if not _was_written(last, path):
        return False
    sides = (last.before, last.after)
    entry, verbatim = present.files[path], present.verbatim.get(path)
    if any(entry == side.files[path] and verbatim in (None, side.verbatim.get(path)) for side in sides):
        return False
    if last.status == DONE:
        return True
    # Git was stopped between removing the file and writing the last of it.
    entries = [found for found in (entry, *(side.files[path] for side in sides)) if found and not is_submodule(found)]
    now, *wholes = read_blobs(repo, [found.split()[1] for found in entries]) if entry else [b"", b""]
    return not any((whole or b"").startswith(now or b"") for whole in wholes)


def _was_staged(last: Snapshot, present: State, path: str) -> bool:
    """`git stash pop` stages a new file as it stood in the work tree."""
    return present.staged[path] not in (
        last.before.staged[path],
        last.after.staged[path],
        last.before.files[path] or None,
    )
