"""Snapshots: a ref for each operation, written before anything changes, with all that undoing it needs.

The ref's tree is the work tree as it was. Its parent holds the rest: `index/`, `plan.json`, and files' own bytes.
"""

import json
import time
from collections.abc import Iterator
from typing import NamedTuple

from gitevolve.git.refs import move_refs, read_refs
from gitevolve.git.repo import Repo
from gitevolve.rollback.state import State, index_tree
from gitevolve.rollback.trees import commit_of, tree_with

SNAPSHOTS = "refs/evolve/rollbacks/"
KEPT_SECONDS = 90 * 86400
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
    """The newest in this worktree that has not been undone."""
    for _, ref, sha in sorted(_numbered(repo), reverse=True):
        fields = json.loads(repo.text("cat-file", "blob", f"{sha}^:plan.json"))
        if fields["worktree"] == worktree_name(repo) and fields["status"] in (BEGUN, DONE, UNDOING):
            states = {side: State(**fields[side]) for side in ("before", "after")}
            verdict = fields["verdict"] and Verdict(**fields["verdict"])
            return Snapshot(**fields | states | {"ref": ref, "verdict": verdict})
    return None


def expire(repo: Repo) -> None:
    oldest = _stamp(time.time() - KEPT_SECONDS)
    if old := {ref: (sha, None) for _, ref, sha in _numbered(repo) if ref.rpartition("-")[2] < oldest}:
        move_refs(repo, old)


def _numbered(repo: Repo) -> Iterator[tuple[int, str, str]]:
    for ref, sha in read_refs(repo, SNAPSHOTS).items():
        if (number := ref.removeprefix(SNAPSHOTS).partition("-")[0]).isdecimal():
            yield int(number), ref, sha


def _stamp(seconds: float) -> str:
    return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(seconds))


def _commit(repo: Repo, snapshot: Snapshot, files: str, index: str) -> str:
    parts: dict[str, State | Verdict | None] = {
        "before": snapshot.before,
        "after": snapshot.after,
        "verdict": snapshot.verdict,
    }
    fields = snapshot._asdict() | {name: part._asdict() for name, part in parts.items() if part}
    plan = repo.text("hash-object", "-w", "--stdin", stdin=json.dumps(fields))
    rows = [f"040000 tree {index}\tindex", f"100644 blob {plan}\tplan.json"]
    rows += [f"100644 blob {blob}\t{blob}" for blob in set(snapshot.before.verbatim.values())]
    tree = repo.text("mktree", stdin="\n".join([*rows, ""]))
    record = commit_of(repo, tree, "Index and plan of a snapshot", snapshot.before.head, snapshot.after.head)
    action = "undoing the rollback of" if snapshot.status == BEFORE_UNDO else "rolling back"
    return commit_of(repo, files, f"Snapshot before {action} {snapshot.subject}", record)
