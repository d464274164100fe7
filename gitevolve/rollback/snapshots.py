"""Snapshots: a ref for each operation, written before anything changes, with all that undoing it needs.

The ref's tree is the work tree as it was. Its parent holds the rest: `index/`, `plan.json`, `folders.json`, and files'
own bytes. The first release wrote no `folders.json`, and cannot read a `plan.json` with further keys.
"""

import json
import time
from collections.abc import Iterator
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.git.objects import read_blobs
from gitevolve.git.refs import move_refs, read_refs
from gitevolve.git.repo import Repo
from gitevolve.rollback.state import SKIPPED, State, index_tree
from gitevolve.rollback.trees import commit_of, is_submodule, tree_with

SNAPSHOTS = "refs/evolve/rollbacks/"
KEPT_SECONDS = 90 * 86400
SIDES = ("before", "after")
# A rollback goes through the first four. An undo's own snapshot has the last.
BEGUN, DONE, UNDOING, UNDONE, BEFORE_UNDO = "begun", "done", "undoing", "undone", "before undo"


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


class UnusableSnapshot(EvolveError):
    def __init__(self, ref: str, why: str) -> None:
        super().__init__(
            f"the snapshot {ref} cannot be undone, since {why}",
            f"look for the work in `git stash list`, or pass over this snapshot with `git update-ref -d {ref}`",
        )


def worktree_name(repo: Repo) -> str:
    return "" if repo.git_dir == repo.common_dir else repo.git_dir.name


def next_ref(repo: Repo) -> str:
    """Numbered, so that their order does not hang on the clock. Call it with the lock held."""
    return f"{SNAPSHOTS}{max(_numbered(repo), default=(0,))[0] + 1:04}-{_stamp(time.time())}"


def take(repo: Repo, snapshot: Snapshot) -> None:
    files = tree_with(repo, snapshot.before.head, snapshot.before.content())
    move_refs(repo, {snapshot.ref: (None, _commit(repo, snapshot, files, index_tree(repo)))})


def revise(repo: Repo, snapshot: Snapshot) -> None:
    """Store a later status. The saved files and index stay as they are."""
    ref = snapshot.ref
    old, files, index = repo.text("rev-parse", ref, f"{ref}^{{tree}}", f"{ref}^:index").split()
    move_refs(repo, {ref: (old, _commit(repo, snapshot, files, index))})


def last_rollback(repo: Repo) -> Snapshot | None:
    """Return the newest rollback in this worktree that has not been undone.

    Raises UnusableSnapshot on meeting a damaged one that may be it, since to undo an older one would be a surprise.
    """
    for _, ref, sha in sorted(_numbered(repo), reverse=True):
        snapshot = _read(repo, ref, sha)
        if snapshot.worktree == worktree_name(repo) and snapshot.status in (BEGUN, DONE, UNDOING):
            _check_usable(repo, snapshot, sha)
            return snapshot
    return None


def expire(repo: Repo) -> None:
    oldest = _stamp(time.time() - KEPT_SECONDS)
    if old := {ref: (sha, None) for _, ref, sha in _numbered(repo) if ref.rpartition("-")[2] < oldest}:
        move_refs(repo, old)


def _read(repo: Repo, ref: str, sha: str) -> Snapshot:
    plan, saved_folders = read_blobs(repo, [f"{sha}^:plan.json", f"{sha}^:folders.json"], lenient=True)
    try:
        fields = json.loads(plan or b"")
        folders = json.loads(saved_folders or b"{}")
        for side in SIDES:
            fields[side] = State(**fields[side], folders=folders.get(side, {}))
        fields["verdict"] = fields["verdict"] and Verdict(**fields["verdict"])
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
    # A partial clone need not hold what a sparse checkout omits.
    staged = [entry for path, entry in state.staged.items() if not state.has(path, SKIPPED)]
    entries = [entry for entry in (*state.files.values(), *staged) if entry and not is_submodule(entry)]
    return {entry.split()[1] for entry in entries} | set(state.verbatim.values())


def _numbered(repo: Repo) -> Iterator[tuple[int, str, str]]:
    for ref, sha in read_refs(repo, SNAPSHOTS).items():
        if (number := ref.removeprefix(SNAPSHOTS).partition("-")[0]).isdecimal():
            yield int(number), ref, sha


def _stamp(seconds: float) -> str:
    return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(seconds))


def _commit(repo: Repo, snapshot: Snapshot, files: str, index: str) -> str:
    fields = snapshot._asdict()
    fields["verdict"] = snapshot.verdict and snapshot.verdict._asdict()
    folders = {}
    for side in SIDES:
        fields[side] = fields[side]._asdict()
        folders[side] = fields[side].pop("folders")
    rows = [f"040000 tree {index}\tindex"]
    for name, content in (("plan.json", fields), ("folders.json", folders)):
        written = repo.text("hash-object", "-w", "--stdin", stdin=json.dumps(content))
        rows.append(f"100644 blob {written}\t{name}")
    rows += [f"100644 blob {blob}\t{blob}" for blob in set(snapshot.before.verbatim.values())]
    tree = repo.text("mktree", stdin="\n".join([*rows, ""]))
    record = commit_of(repo, tree, "Index and plan of a snapshot", snapshot.before.head, snapshot.after.head)
    action = "undoing the rollback of" if snapshot.status == BEFORE_UNDO else "rolling back"
    return commit_of(repo, files, f"Snapshot before {action} {snapshot.subject}", record)
