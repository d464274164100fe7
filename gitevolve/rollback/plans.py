"""Working out a rollback in full before any of it is done. Every refusal comes from here, with nothing changed."""

from collections.abc import Collection
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import counted, one_line
from gitevolve.git.commits import Commit, find_commits, head_commit, read_commits, shallow_boundary
from gitevolve.git.objects import fetch_missing_blobs
from gitevolve.git.repo import Repo
from gitevolve.rollback.modes import NONE, REVERT, STASH, Mode
from gitevolve.rollback.move import check_at_rest, check_way
from gitevolve.rollback.permissions import Permissions, carry_over, parents
from gitevolve.rollback.revert import reverted_tree
from gitevolve.rollback.stash import StashTrees
from gitevolve.rollback.state import INTENT, SKIPPED, State, Work, capture, current_branch, find_work
from gitevolve.rollback.trees import Entries, differences, entries_at, is_regular, scratch, split, tree_with


class Plan(NamedTuple):
    mode: str
    # None for uncommitted work.
    commit: Commit | None
    # The change that is rolled back lies between these two commits or trees.
    old: str | None
    new: str
    before: State
    # For a revert, its head is filled in when the commit is made.
    after: State
    stash: StashTrees | None = None
    reverted_tree: str | None = None
    notices: tuple[str, ...] = ()

    @property
    def subject(self) -> str:
        if self.commit:
            return f"{self.commit.sha[:10]} ({one_line(self.commit.subject, 72)})"
        return f"uncommitted work in {counted(len(self.before.files), 'file')}"


def plan_rollback(repo: Repo, revision: str | None, mode: Mode) -> Plan:
    """With no revision: the uncommitted work if there is any, or else HEAD. A typed `revert` always means a commit."""
    check_at_rest(repo)
    work = find_work(repo)
    if revision is None and not (mode.name == REVERT and mode.typed):
        if work.paths:
            return plan_work(repo, work, mode)
        if work.nested:
            cause = f"the only uncommitted work is in {work.nested[0]}, which is another repository"
            raise EvolveError(cause, "roll back there, or name HEAD for the last commit here")
    commit = _commit(repo, "HEAD" if revision is None else revision)
    plan = {STASH: _plan_stash, REVERT: _plan_revert, NONE: _plan_record}[mode.name](repo, commit)
    return plan._replace(notices=mode.notices)


def plan_work(repo: Repo, work: Work, mode: Mode) -> Plan:
    before = capture(repo, work.paths)
    committed, content = entries_at(repo, before.head, work.paths), before.content()
    if content == committed == before.staged:
        cause = f"{work.paths[0]} differs from HEAD only in what git does not store, such as line ends"
        raise EvolveError(cause, "name HEAD to roll back the last commit")
    new = tree_with(repo, before.head, before.staged if content == committed else content)
    notices = (*mode.notices, *(f"Left {path} as it is: it is another repository." for path in work.nested))
    if mode.name == NONE:
        return Plan(NONE, None, before.head, new, before, before, notices=notices)
    if mode.name == REVERT:
        notices += ("Uncommitted work has no commit to revert, so it goes to the stash.",)
    _check_ignored(before, committed, set(work.untracked))
    after = _checked_out(repo, before, before.head, committed)
    return Plan(STASH, None, before.head, new, before, after, _stash_of(repo, before, committed), notices=notices)


def pushed_to(repo: Repo, sha: str) -> str | None:
    """A remote branch that has this commit, as of the last fetch or push."""
    listed = repo.text("for-each-ref", "--format=%(refname:lstrip=2)", "--contains", sha, "refs/remotes").split("\n")
    return min(listed, key=lambda name: name.endswith("/HEAD")) or None


def _check_ignored(before: State, committed: Entries, untracked: set[str]) -> None:
    """After `git rm --cached`, an ignored file can stand where HEAD has one."""
    for path, entry in before.files.items():
        is_known = before.staged[path] or path in before.marks or path in untracked
        if entry and not is_known and entry != committed[path]:
            raise EvolveError(f"the ignored file {path} would be overwritten", "move it and try again")


def _commit(repo: Repo, revision: str) -> Commit:
    if not (sha := find_commits(repo, [revision]).get(revision)):
        if revision == "HEAD":
            raise EvolveError("there is nothing to roll back: this branch has no commit yet")
        raise EvolveError(f"{revision} names no commit in this repository", "give one commit")
    if sha in shallow_boundary(repo):
        raise EvolveError(f"this shallow clone lacks the parent of {sha[:10]}", "run `git fetch --deepen=1`")
    fetch_missing_blobs(repo, [sha])
    return read_commits(repo, [sha])[0]


def _parent(commit: Commit) -> str | None:
    return commit.parents[0] if commit.parents else None


def _plan_record(repo: Repo, commit: Commit) -> Plan:
    state = capture(repo, [])
    return Plan(NONE, commit, _parent(commit), commit.sha, state, state)


def _plan_stash(repo: Repo, commit: Commit) -> Plan:
    sha, parent = commit.sha, _parent(commit)
    instead = f"use `git evolve rollback {sha[:10]} --mode revert`"
    if remote := pushed_to(repo, sha):
        raise EvolveError(f"{sha[:10]} is already pushed to {remote}", instead)
    if sha != head_commit(repo):
        raise EvolveError(f"{sha[:10]} is not HEAD, and only the last commit can go to the stash", instead)
    if not parent and not current_branch(repo):
        raise EvolveError(f"{sha[:10]} has no parent for a detached HEAD to move to", instead)
    before, after = _around_work(repo, sha, parent)
    stash = StashTrees(parent, f"{sha}^{{tree}}", f"{sha}^{{tree}}") if before.files else None
    return Plan(STASH, commit, parent, sha, before, after, stash)


def _plan_revert(repo: Repo, commit: Commit) -> Plan:
    head = head_commit(repo)
    tree = reverted_tree(repo, commit, head)
    before, after = _around_work(repo, head, tree)
    if not before.files:
        raise EvolveError(f"reverting {commit.sha[:10]} would change nothing", "`--mode none` only records the failure")
    return Plan(REVERT, commit, _parent(commit), commit.sha, before, after, reverted_tree=tree)


def _around_work(repo: Repo, head: str | None, target: str | None) -> tuple[State, State]:
    """From HEAD to a commit or tree. Uncommitted work in other files stays where it is."""
    old, new = differences(repo, head, target)
    before = capture(repo, old)._replace(head=head)
    for path, entry in before.content().items():
        if before.staged[path] != old[path] or before.has(path, INTENT) or entry not in (old[path], new[path]):
            if not old[path] and not before.staged[path]:
                raise EvolveError(f"the untracked or ignored file {path} would be overwritten", "move it and try again")
            raise EvolveError(f"{path} has uncommitted changes that would be overwritten", "commit or stash them first")
    return before, _checked_out(repo, before, target, new)


def _checked_out(repo: Repo, before: State, head: str | None, entries: Entries) -> State:
    marks = {path: held for path, held in before.marks.items() if entries[path] and INTENT not in held}
    arriving = {path: entry for path, entry in entries.items() if entry and not before.staged[path]}
    marks |= {path: [SKIPPED] for path in _outside_sparse_checkout(repo, arriving) if not before.files[path]}
    omitted = {path: "" for path, held in marks.items() if SKIPPED in held and not before.files[path]}
    files = entries | omitted
    after = State(head, files, entries, marks, {}, _keep_permissions(before, files), _keep_folders(before, files))
    check_way(repo, before, after)
    return after


def _keep_permissions(before: State, files: Entries) -> Permissions:
    """Return the permissions of the files that stay. Git would write a private one anew as readable by all."""
    staying = [path for path in before.permissions if is_regular(files[path])]
    return {path: carry_over(before.permissions[path], before.files[path], files[path]) for path in staying}


def _keep_folders(before: State, files: Entries) -> Permissions:
    """Return the folders that will still hold one of the files. Git may remove one on the way, and make it anew."""
    needed = {folder for path in files if files[path] for folder in parents(path)}
    return {folder: permissions for folder, permissions in before.folders.items() if folder in needed}


def _outside_sparse_checkout(repo: Repo, entries: Entries) -> Collection[str]:
    """Git applies its patterns only in a checkout, so one is made in an empty folder."""
    if not entries or repo.query("config", "--type=bool", "core.sparseCheckout") != "true":
        return []
    with scratch(repo) as own:
        (trial := own.folder / "trial").mkdir()
        checkout = ("read-tree", "-m", "-u", "--no-recurse-submodules", tree_with(repo, None, entries))
        own.git("-c", "core.sparseCheckout=true", f"--work-tree={trial}", *checkout)
        return [row[2:] for row in split(own.git("ls-files", "-z", "-t")) if row.startswith("S")]


def _stash_of(repo: Repo, before: State, committed: Entries) -> StashTrees:
    content = before.content()
    untracked = {
        path: entry for path, entry in content.items() if entry and not (committed[path] or before.staged[path])
    }
    tracked = {path: entry for path, entry in content.items() if path not in untracked}
    index, files = (tree_with(repo, before.head, entries) for entries in (before.staged, tracked))
    return StashTrees(before.head, index, files, tree_with(repo, None, untracked) if untracked else None)
