"""Working out a rollback in full before any of it is done. Every refusal comes from here, with nothing changed."""

from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.text import counted, one_line
from gitevolve.git.commits import Commit, find_commits, head_commit, read_commits, shallow_boundary
from gitevolve.git.objects import fetch_missing_blobs
from gitevolve.git.refs import current_branch
from gitevolve.git.repo import Repo
from gitevolve.rollback.modes import NONE, REVERT, STASH, Mode
from gitevolve.rollback.move import check_at_rest, check_way
from gitevolve.rollback.permissions import Permissions, carry_over, select_folders
from gitevolve.rollback.revert import write_reverted_tree
from gitevolve.rollback.stash import StashTrees
from gitevolve.rollback.state import INTENT, SKIPPED, State, Work, capture, find_work
from gitevolve.rollback.trees import (
    Entries,
    diff_entries,
    is_regular,
    read_entries,
    scratch_index,
    split_nul,
    write_tree,
)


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
    """Plan the rollback of a revision. With none: of the uncommitted work if there is any, or else of HEAD."""
    check_at_rest(repo)
    work = find_work(repo)
    # A typed `revert` always means a commit.
    means_commit = revision is not None or (mode.name == REVERT and mode.typed)
    if not means_commit and work.paths:
        return plan_work(repo, work, mode)
    if not means_commit and work.nested:
        cause = f"the only uncommitted work is in {work.nested[0]}, which is another repository"
        raise EvolveError(cause, "roll back there, or name HEAD for the last commit here")

    commit = _find_commit(repo, "HEAD" if revision is None else revision)
    if mode.name == STASH:
        plan = _plan_stash(repo, commit)
    elif mode.name == REVERT:
        plan = _plan_revert(repo, commit)
    else:
        plan = _plan_record(repo, commit)
    return plan._replace(notices=mode.notices)


def plan_work(repo: Repo, work: Work, mode: Mode) -> Plan:
    """Plan the rollback of uncommitted work."""
    before = capture(repo, work.paths)
    committed = read_entries(repo, before.head, work.paths)
    content = before.content()
    if content == committed == before.staged:
        cause = f"{work.paths[0]} differs from HEAD only in what git does not store, such as line ends"
        raise EvolveError(cause, "name HEAD to roll back the last commit")
    # If the files are as HEAD has them, the work is in the index alone.
    changed = before.staged if content == committed else content
    new = write_tree(repo, before.head, changed)

    notices = mode.notices
    for path in work.nested:
        notices += (f"Left {path} as it is: it is another repository.",)
    if mode.name == NONE:
        return Plan(NONE, commit=None, old=before.head, new=new, before=before, after=before, notices=notices)
    if mode.name == REVERT:
        notices += ("Uncommitted work has no commit to revert, so it goes to the stash.",)

    _check_ignored(before, committed, set(work.untracked))
    after = _plan_checkout(repo, before, before.head, committed)
    stash = _write_stash_trees(repo, before, committed)
    return Plan(STASH, commit=None, old=before.head, new=new, before=before, after=after, stash=stash, notices=notices)


def find_remote_branch(repo: Repo, sha: str) -> str | None:
    """Return a remote branch that has this commit, as of the last fetch or push."""
    listed = repo.text("for-each-ref", "--format=%(refname:lstrip=2)", "--contains", sha, "refs/remotes")
    names = listed.split("\n")
    for name in names:
        if not name.endswith("/HEAD"):
            return name or None
    return names[0]


def _check_ignored(before: State, committed: Entries, untracked: set[str]) -> None:
    """Refuse to overwrite an ignored file. After `git rm --cached`, one can stand where HEAD has a file."""
    for path, entry in before.files.items():
        is_known = before.staged[path] or path in before.marks or path in untracked
        if entry and not is_known and entry != committed[path]:
            raise EvolveError(f"the ignored file {path} would be overwritten", "move it and try again")


def _find_commit(repo: Repo, revision: str) -> Commit:
    """Return the commit to roll back, with the objects that its rollback needs."""
    sha = find_commits(repo, [revision]).get(revision)
    if not sha:
        if revision == "HEAD":
            raise EvolveError("there is nothing to roll back: this branch has no commit yet")
        raise EvolveError(f"{revision} names no commit in this repository", "give one commit")
    if sha in shallow_boundary(repo):
        raise EvolveError(f"this shallow clone lacks the parent of {sha[:10]}", "run `git fetch --deepen=1`")
    fetch_missing_blobs(repo, [sha])
    return read_commits(repo, [sha])[0]


def first_parent(commit: Commit) -> str | None:
    return commit.parents[0] if commit.parents else None


def _plan_record(repo: Repo, commit: Commit) -> Plan:
    """Plan to record a commit as failed, and to change nothing."""
    state = capture(repo, [])
    return Plan(NONE, commit, old=first_parent(commit), new=commit.sha, before=state, after=state)


def _plan_stash(repo: Repo, commit: Commit) -> Plan:
    """Plan to take the last commit off its branch, and to put its change in the stash."""
    sha = commit.sha
    parent = first_parent(commit)
    instead = f"use `git evolve rollback {sha[:10]} --mode revert`"
    remote_branch = find_remote_branch(repo, sha)
    if remote_branch:
        raise EvolveError(f"{sha[:10]} is already pushed to {remote_branch}", instead)
    if sha != head_commit(repo):
        raise EvolveError(f"{sha[:10]} is not HEAD, and only the last commit can go to the stash", instead)
    if not parent and not current_branch(repo):
        raise EvolveError(f"{sha[:10]} has no parent for a detached HEAD to move to", instead)

    before, after = _plan_move(repo, sha, parent)
    # An empty commit leaves nothing to stash.
    stash = None
    if before.files:
        tree = f"{sha}^{{tree}}"
        stash = StashTrees(base=parent, staged=tree, tracked=tree)
    return Plan(STASH, commit, old=parent, new=sha, before=before, after=after, stash=stash)


def _plan_revert(repo: Repo, commit: Commit) -> Plan:
    """Plan a new commit that takes this one's change back."""
    head = head_commit(repo)
    tree = write_reverted_tree(repo, commit, head)
    before, after = _plan_move(repo, head, tree)
    if not before.files:
        raise EvolveError(f"reverting {commit.sha[:10]} would change nothing", "`--mode none` only records the failure")
    parent = first_parent(commit)
    return Plan(REVERT, commit, old=parent, new=commit.sha, before=before, after=after, reverted_tree=tree)


def _plan_move(repo: Repo, head: str | None, target: str | None) -> tuple[State, State]:
    """Return the states before and after going from HEAD to a commit or tree. Work in other files stays as it is."""
    old, new = diff_entries(repo, head, target)
    before = capture(repo, old)._replace(head=head)
    for path, entry in before.content().items():
        is_staged = before.staged[path] != old[path] or before.has(path, INTENT)
        is_edited = entry not in (old[path], new[path])
        if not is_staged and not is_edited:
            continue
        if not old[path] and not before.staged[path]:
            raise EvolveError(f"the untracked or ignored file {path} would be overwritten", "move it and try again")
        raise EvolveError(f"{path} has uncommitted changes that would be overwritten", "commit or stash them first")
    return before, _plan_checkout(repo, before, target, new)


def _plan_checkout(repo: Repo, before: State, head: str | None, entries: Entries) -> State:
    """Return the state in which these entries are checked out. Refuses if anything is in the way."""
    marks = _plan_marks(repo, before, entries)
    files = dict(entries)
    for path in marks:
        # What a sparse checkout omits stays off the disk.
        if SKIPPED in marks[path] and not before.files[path]:
            files[path] = ""
    after = State(
        head=head,
        files=files,
        staged=entries,
        marks=marks,
        verbatim={},
        permissions=_keep_permissions(before, files),
        # Git may remove one of them on the way, and make it anew.
        folders=select_folders(before.folders, files),
    )
    check_way(repo, before, after)
    return after


def _plan_marks(repo: Repo, before: State, entries: Entries) -> dict[str, list[str]]:
    """Return the index's marks after a checkout: those of the entries that stay, and a sparse checkout's new ones."""
    marks = {}
    for path, own_marks in before.marks.items():
        if entries[path] and INTENT not in own_marks:
            marks[path] = own_marks
    arriving = {path: entry for path, entry in entries.items() if entry and not before.staged[path]}
    for path in _find_outside_sparse_checkout(repo, arriving):
        if not before.files[path]:
            marks[path] = [SKIPPED]
    return marks


def _keep_permissions(before: State, files: Entries) -> Permissions:
    """Return the permissions of the files that stay. Git would write a private one anew as readable by all."""
    kept = {}
    for path, permissions in before.permissions.items():
        if is_regular(files[path]):
            kept[path] = carry_over(permissions, before.files[path], files[path])
    return kept


def _find_outside_sparse_checkout(repo: Repo, entries: Entries) -> list[str]:
    """Return the paths that a sparse checkout would omit."""
    if not entries or repo.query("config", "--type=bool", "core.sparseCheckout") != "true":
        return []
    # Git applies its patterns only in a checkout, so one is made in an empty folder.
    with scratch_index(repo) as index:
        trial = index.folder / "trial"
        trial.mkdir()
        checkout = ("read-tree", "-m", "-u", "--no-recurse-submodules", write_tree(repo, None, entries))
        index.git("-c", "core.sparseCheckout=true", f"--work-tree={trial}", *checkout)
        rows = split_nul(index.git("ls-files", "-z", "-t"))
    return [row.removeprefix("S ") for row in rows if row.startswith("S ")]


def _write_stash_trees(repo: Repo, before: State, committed: Entries) -> StashTrees:
    """Write uncommitted work as the trees of a stash entry."""
    tracked = {}
    untracked = {}
    for path, entry in before.content().items():
        if entry and not committed[path] and not before.staged[path]:
            untracked[path] = entry
        else:
            tracked[path] = entry
    return StashTrees(
        base=before.head,
        staged=write_tree(repo, before.head, before.staged),
        tracked=write_tree(repo, before.head, tracked),
        untracked=write_tree(repo, None, untracked) if untracked else None,
    )
