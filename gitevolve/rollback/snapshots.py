"""Snapshots: a ref for each operation, written before anything changes, with all that undoing it needs.

The ref's tree is the work tree as it was. Its parent holds the rest: `index/`, `plan.json`, `folders.json`, and files'
own bytes. The first release wrote no `folders.json`, and cannot read a `plan.json` with further keys.
"""

import json
import time
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.git.objects import read_blobs
from gitevolve.git.refs import move_refs, read_refs
from gitevolve.git.repo import Repo
from gitevolve.rollback.state import SKIPPED, State, write_index_tree
from gitevolve.rollback.trees import blob_id, has_blob, write_own_commit, write_tree

SNAPSHOTS = "refs/evolve/rollbacks/"
KEPT_SECONDS = 90 * 86400
SIDES = ("before", "after")
# A rollback goes through the first four. An undo's own snapshot has the last.
BEGUN = "begun"
DONE = "done"
UNDOING = "undoing"
UNDONE = "undone"
BEFORE_UNDO = "before undo"


class Verdict(NamedTuple):
    """What memory said of a change before it was rolled back."""

    key: str
    evidence: str
    reason: str
    # The change lies between these two commits or trees.
    old: str | None
    new: str


class Snapshot(NamedTuple):
    ref: str
    status: str
    worktree: str
    branch: str | None
    # What was rolled back, in words.
    subject: str
    mode: str
    before: State
    after: State
    stash: str | None = None
    verdict: Verdict | None = None


class SnapshotRef(NamedTuple):
    number: int
    name: str
    sha: str


class UnusableSnapshot(EvolveError):
    def __init__(self, ref: str, why: str) -> None:
        super().__init__(
            f"the snapshot {ref} cannot be undone, since {why}",
            f"look for the work in `git stash list`, or pass over this snapshot with `git update-ref -d {ref}`",
        )


def worktree_name(repo: Repo) -> str:
    """Return git's name for this worktree; "" for the main one."""
    return "" if repo.git_dir == repo.common_dir else repo.git_dir.name


def next_ref(repo: Repo) -> str:
    """Return the name for a new snapshot. Call it with the lock held."""
    # Numbered, so that their order does not hang on the clock.
    last_number = max((ref.number for ref in _list_refs(repo)), default=0)
    return f"{SNAPSHOTS}{last_number + 1:04}-{_format_stamp(time.time())}"


def take(repo: Repo, snapshot: Snapshot) -> None:
    """Store a snapshot under its ref, with the whole index as it is now."""
    files = write_tree(repo, snapshot.before.head, snapshot.before.content())
    commit = _write_commit(repo, snapshot, files, write_index_tree(repo))
    move_refs(repo, {snapshot.ref: (None, commit)})


def revise(repo: Repo, snapshot: Snapshot) -> None:
    """Store a later status. The saved files and index stay as they are."""
    ref = snapshot.ref
    old, files, index = repo.text("rev-parse", ref, f"{ref}^{{tree}}", f"{ref}^:index").split()
    move_refs(repo, {ref: (old, _write_commit(repo, snapshot, files, index))})


def last_rollback(repo: Repo) -> Snapshot | None:
    """Return the newest rollback in this worktree that has not been undone.

    Raises UnusableSnapshot on meeting a damaged one that may be it, since to undo an older one would be a surprise.
    """
    for _, ref, sha in sorted(_list_refs(repo), reverse=True):
        snapshot = _read_snapshot(repo, ref, sha)
        if snapshot.worktree == worktree_name(repo) and snapshot.status in (BEGUN, DONE, UNDOING):
            _check_usable(repo, snapshot, sha)
            return snapshot
    return None


def expire(repo: Repo) -> None:
    """Delete the snapshots that are past their time."""
    oldest_kept = _format_stamp(time.time() - KEPT_SECONDS)
    deletions = {}
    for ref in _list_refs(repo):
        stamp = ref.name.rpartition("-")[2]
        if stamp < oldest_kept:
            deletions[ref.name] = (ref.sha, None)
    if deletions:
        move_refs(repo, deletions)


def _read_snapshot(repo: Repo, ref: str, sha: str) -> Snapshot:
    plan, saved_folders = read_blobs(repo, [f"{sha}^:plan.json", f"{sha}^:folders.json"], lenient=True)
    try:
        fields = json.loads(plan or b"")
        folders = json.loads(saved_folders or b"{}")
        for side in SIDES:
            fields[side] = State(**fields[side], folders=folders.get(side, {}))
        if fields["verdict"]:
            fields["verdict"] = Verdict(**fields["verdict"])
        return Snapshot(**fields)._replace(ref=ref)
    except (ValueError, KeyError, TypeError):
        raise UnusableSnapshot(ref, "its plan is gone, as after a prune or `git filter-repo`") from None


def _check_usable(repo: Repo, snapshot: Snapshot, sha: str) -> None:
    """Raise if a snapshot's plan speaks of commits or files that the repository no longer has as they were."""
    heads = {snapshot.before.head, snapshot.after.head} - {None}
    parents = repo.ask("rev-parse", f"{sha}^^@") or ""
    # Going back to the old ids would bring back all that the rewrite took out.
    if set(parents.split()) != heads:
        raise UnusableSnapshot(snapshot.ref, "history has been rewritten, as by `git filter-repo`")
    request = "".join(f"{blob}\n" for blob in _list_blobs(snapshot.before))
    found = repo.run("cat-file", "--batch-check", stdin=request, check=False)
    if found.returncode or b" missing" in found.stdout:
        raise UnusableSnapshot(snapshot.ref, "some of its files are gone, as after a prune or `git filter-repo`")


def _list_blobs(state: State) -> set[str]:
    """Return the blobs that going back to a state needs."""
    entries = list(state.files.values())
    for path, entry in state.staged.items():
        # A partial clone need not hold what a sparse checkout omits.
        if not state.has(path, SKIPPED):
            entries.append(entry)
    blobs = {blob_id(entry) for entry in entries if has_blob(entry)}
    return blobs.union(state.verbatim.values())


def _list_refs(repo: Repo) -> list[SnapshotRef]:
    refs = []
    for name, sha in read_refs(repo, SNAPSHOTS).items():
        number = name.removeprefix(SNAPSHOTS).partition("-")[0]
        if number.isdecimal():
            refs.append(SnapshotRef(int(number), name, sha))
    return refs


def _format_stamp(seconds: float) -> str:
    return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(seconds))


def _write_commit(repo: Repo, snapshot: Snapshot, files: str, index: str) -> str:
    """Write a snapshot's two commits, given the trees of its files and its index. Return the one for its ref."""
    plan_tree = _write_plan_tree(repo, snapshot, index)
    # As its parents, both heads are kept from `git gc`.
    heads = (snapshot.before.head, snapshot.after.head)
    plan_commit = write_own_commit(repo, plan_tree, "Index and plan of a snapshot", *heads)
    action = "undoing the rollback of" if snapshot.status == BEFORE_UNDO else "rolling back"
    return write_own_commit(repo, files, f"Snapshot before {action} {snapshot.subject}", plan_commit)


def _write_plan_tree(repo: Repo, snapshot: Snapshot, index: str) -> str:
    plan = snapshot._asdict()
    if snapshot.verdict:
        plan["verdict"] = snapshot.verdict._asdict()
    folders = {}
    for side in SIDES:
        plan[side] = plan[side]._asdict()
        folders[side] = plan[side].pop("folders")

    rows = [f"040000 tree {index}\tindex\n"]
    for name, content in (("plan.json", plan), ("folders.json", folders)):
        blob = repo.text("hash-object", "-w", "--stdin", stdin=json.dumps(content))
        rows.append(f"100644 blob {blob}\t{name}\n")
    for blob in set(snapshot.before.verbatim.values()):
        rows.append(f"100644 blob {blob}\t{blob}\n")
    return repo.text("mktree", stdin="".join(rows))
