"""Undoing the last rollback, whether it finished or was cut short, and keeping all that was done since."""

from gitevolve.core.errors import EvolveError
from gitevolve.git.commits import head_commit
from gitevolve.git.objects import read_blobs
from gitevolve.git.refs import current_branch
from gitevolve.git.repo import Repo
from gitevolve.git.scratch import rehearsing
from gitevolve.learn.catch_up import current_memory
from gitevolve.learn.queue import queue_commit
from gitevolve.rollback import recording, snapshots, stash
from gitevolve.rollback.modes import NONE, REVERT
from gitevolve.rollback.move import check_at_rest, check_way, move
from gitevolve.rollback.operation import UNDO, Report, one_at_a_time, recoverable
from gitevolve.rollback.permissions import Permissions, select_folders
from gitevolve.rollback.plans import find_remote_branch
from gitevolve.rollback.snapshots import BEFORE_UNDO, DONE, UNDOING, UNDONE, Snapshot
from gitevolve.rollback.state import State, capture, find_work
from gitevolve.rollback.trees import blob_id, diff_entries, has_blob


def undo(repo: Repo, dry_run: bool = False) -> Report:
    """Bring back what this worktree's last rollback took away, after a snapshot of how things stand."""
    with one_at_a_time(repo):
        last = snapshots.last_rollback(repo)
        if not last:
            raise EvolveError("there is no rollback to undo in this worktree")
        if dry_run:
            with rehearsing(repo) as rehearsal:
                _, target = plan_undo(rehearsal, last)
            return Report(UNDO, last.mode, last.subject, list(target.files), dry_run=True)

        present, target = plan_undo(repo, last)
        snapshot = last._replace(ref=snapshots.next_ref(repo), status=BEFORE_UNDO, before=present, after=target)
        snapshots.take(repo, snapshot)
        with recoverable():
            _carry_out(repo, last, present, target)
    outcome = last.verdict.key if last.verdict else None
    paths = list(target.files)
    return Report(UNDO, last.mode, last.subject, paths, dry_run=False, snapshot=snapshot.ref, outcome=outcome)


def plan_undo(repo: Repo, last: Snapshot) -> tuple[State, State]:
    """Return the states before and after an undo. Refuses if it would lose anything done since the rollback."""
    check_at_rest(repo)
    # For its refusal of a conflict.
    find_work(repo)
    if last.mode == NONE:
        state = capture(repo, [])
        return state, state

    head = _choose_head(repo, last)
    before = last.before
    present = capture(repo, before.files)
    for path in before.files:
        if _was_edited(repo, last, present, path) or _was_staged(last, present, path):
            raise EvolveError(f"{path} has changed since the rollback", "set that aside with `git stash -u`, then undo")

    # A file that the rollback did not write stays as it is now.
    written = {path for path in before.files if _was_written(last, path)}
    files = dict(present.files)
    for path in written:
        files[path] = before.files[path]
    target = before._replace(
        head=head,
        files=files,
        verbatim={path: blob for path, blob in before.verbatim.items() if path in written},
        permissions={path: bits for path, bits in before.permissions.items() if path in written},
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
    folders = select_folders(present.folders, last.before.files)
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
    """Undo a rollback. Each step can be done twice, so an undo that is cut short is finished by the next."""
    snapshots.revise(repo, last._replace(status=UNDOING))
    if present.head and present.head != target.head:
        # Memory may have learned the revert and been stopped before it noted the branch's tip.
        queue_commit(repo.state_dir, present.head)
    move(repo, present, target, f"evolve rollback --undo: {last.subject}")
    if last.stash:
        stash.drop(repo, last.stash)
    with current_memory(repo) as memory:
        if last.verdict:
            recording.withdraw_rollback(memory, last.verdict)
    snapshots.revise(repo, last._replace(status=UNDONE))


def _choose_head(repo: Repo, last: Snapshot) -> str | None:
    """Return where HEAD will be after the undo. Refuses if that would drop a commit that was made or pushed since."""
    _check_same_branch(repo, last)
    head = head_commit(repo)
    old = last.before.head
    new = last.after.head
    by_hand = f"`{_suggest_command(last)}` brings the change back"
    if last.mode == REVERT and new and head == new:
        remote_branch = find_remote_branch(repo, new)
        if remote_branch:
            raise EvolveError(f"the revert is already pushed to {remote_branch}", by_hand)
    if head in (old, new):
        return old
    if old == new:
        # Uncommitted work can come back on top of later commits, if those changed other files.
        changed_since, _ = diff_entries(repo, old, head)
        if changed_since.keys().isdisjoint(last.before.files):
            return head
    raise EvolveError("undoing would discard commits made since the rollback", by_hand)


def _check_same_branch(repo: Repo, last: Snapshot) -> None:
    if current_branch(repo) == last.branch:
        return
    if last.branch:
        place = last.branch.removeprefix("refs/heads/")
    else:
        place = f"--detach {last.after.head or '':.10}"
    raise EvolveError("the last rollback was on another branch", f"run `git switch {place}`, then undo")


def _suggest_command(last: Snapshot) -> str:
    """Return the git command that brings a change back where an undo cannot."""
    if last.mode == REVERT and last.after.head:
        return f"git revert {last.after.head[:10]}"
    if last.stash:
        return f"git stash apply {last.stash[:10]}"
    return f"git cherry-pick {last.before.head or '':.10}"


def _was_written(last: Snapshot, path: str) -> bool:
    return last.before.files[path] != last.after.files[path]


def _was_edited(repo: Repo, last: Snapshot, present: State, path: str) -> bool:
    """Tell whether the user has changed a file that the undo would write."""
    if not _was_written(last, path):
        return False
    entry = present.files[path]
    verbatim = present.verbatim.get(path)
    for state in (last.before, last.after):
        if entry == state.files[path] and verbatim in (None, state.verbatim.get(path)):
            return False
    if last.status == DONE:
        return True
    return not _is_half_written(repo, entry, [last.before.files[path], last.after.files[path]])


def _is_half_written(repo: Repo, entry: str, versions: list[str]) -> bool:
    """Tell whether git may have been stopped between removing a file and writing the last of one of its versions."""
    if not entry:
        return True
    blobs = [blob_id(version) for version in (entry, *versions) if has_blob(version)]
    contents = [content or b"" for content in read_blobs(repo, blobs)]
    on_disk, *whole_versions = contents
    return any(whole.startswith(on_disk) for whole in whole_versions)


def _was_staged(last: Snapshot, present: State, path: str) -> bool:
    """Tell whether the user has staged something of their own at a path since the rollback."""
    expected = [last.before.staged[path], last.after.staged[path]]
    # `git stash pop` stages a new file as it stood in the work tree.
    if last.before.files[path]:
        expected.append(last.before.files[path])
    return present.staged[path] not in expected
