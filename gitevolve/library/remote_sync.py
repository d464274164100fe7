"""Sharing the library through a git remote. Git itself moves the commits, so the user's credentials work."""

import os
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode

from gitevolve.core.errors import EvolveError
from gitevolve.git.repo import Repo
from gitevolve.library.folder import library_dir
from gitevolve.library.history import list_conflicts, take_file
from gitevolve.library.repository import FIRST_MESSAGE, Confirm, Library, changed_files, name_some, read_rule_in
from gitevolve.library.weaver import WOVEN_FILES
from gitevolve.memory.redact import without_secrets

REMOTE = "origin"
MAIN_BRANCH = "refs/heads/main"
FETCHED = "refs/evolve/fetched"


class Synced(NamedTuple):
    remote: str
    # Files that changed here, and there.
    received: list[str]
    sent: list[str]
    # What it does to G0 and G1 rules.
    protected: list[str]


def sync(
    library: Library,
    url: str | None,
    confirm: Confirm,
    prefer: str | None = None,
    push: bool = True,
    dry_run: bool = False,
) -> Synced:
    """Merge, then push. `prefer` is the side whose file wins where both changed the same lines."""
    git_dir = library_dir() / ".git"
    repo = Repo(library_dir(), git_dir, git_dir, bare=False)
    address = _choose_address(repo, url)
    branch, theirs = _fetch(repo, library, address)
    if theirs:
        merged = _merge_remote(library, theirs, prefer)
        remote_tree = theirs.tree
    else:
        merged = library.head
        remote_tree = library.tree_of({})
    result = Synced(
        remote=without_secrets(address),
        received=changed_files(library.head.tree, merged.tree),
        sent=changed_files(remote_tree, merged.tree) if push else [],
        protected=library.protected_changes(merged.tree),
    )
    if dry_run:
        return result

    if merged.id != library.head.id:
        library.apply(merged, confirm)
    # The first address is remembered; another may be a library that is only read from.
    if not _read_remembered_address(repo):
        repo.run("remote", "add", "--", REMOTE, address)
    is_remote_current = theirs is not None and theirs.id == merged.id
    if push and not is_remote_current:
        _run_online(repo, "push", "--quiet", "--", address, f"{merged.id}:{branch}")
    return result


def _read_remembered_address(repo: Repo) -> str | None:
    return repo.ask("config", "--local", f"remote.{REMOTE}.url")


def _choose_address(repo: Repo, url: str | None) -> str:
    if url and url != REMOTE:
        return os.path.abspath(url) if os.path.exists(url) else url
    if known := _read_remembered_address(repo):
        return known
    raise EvolveError("the library has no remote yet", "name an empty repository: `git evolve library sync URL`")


def _fetch(repo: Repo, library: Library, address: str) -> tuple[str, pygit2.Commit | None]:
    """Return the remote's default branch, and its tip unless the remote is empty."""
    branch = _find_default_branch(repo, address)
    if not branch:
        return MAIN_BRANCH, None
    _run_online(repo, "fetch", "--quiet", "--no-tags", "--", address, f"+{branch}:{FETCHED}")
    return branch, library.git.references[FETCHED].peel(pygit2.Commit)


def _find_default_branch(repo: Repo, address: str) -> str | None:
    """Return the branch that the remote's HEAD names, or else main, or else its first."""
    branches = []
    named_by_head = []
    for line in _run_online(repo, "ls-remote", "--symref", "--", address).splitlines():
        target, name = line.split("\t")
        if name.startswith("refs/heads/"):
            branches.append(name)
        elif name == "HEAD" and target.startswith("ref: "):
            named_by_head.append(target.removeprefix("ref: "))
    for name in (*named_by_head, MAIN_BRANCH, *branches):
        if name in branches:
            return name
    return None


def _run_online(repo: Repo, *arguments: str) -> str:
    try:
        return repo.run(*arguments, online=True).stdout.decode(errors="replace")
    except EvolveError as error:
        raise EvolveError(without_secrets(error.cause), "check the address and your access, then sync again") from None


def _merge_remote(library: Library, theirs: pygit2.Commit, prefer: str | None) -> pygit2.Commit:
    """Return a commit that has both sides' changes. It is not yet applied."""
    ours = library.head
    base = library.git.merge_base(ours.id, theirs.id)
    if base == theirs.id:
        return ours
    if base:
        past = library.git[base].peel(pygit2.Tree)
    else:
        past = _find_common_past(library, theirs)
    _check_incoming(past, theirs.tree)
    if base == ours.id:
        return theirs

    index = library.merge(past, theirs.tree)
    conflicts = list_conflicts(index)
    if conflicts and not prefer:
        cure = "add --prefer local or --prefer remote; the history keeps the other version"
        raise EvolveError(f"both sides changed {name_some(conflicts)}", cure)
    winner = ours if prefer == "local" else theirs
    for file in conflicts:
        del index.conflicts[file]
        take_file(index, winner.tree, file)
    return library.commit(library.tree_from(index), "Merge the shared library", [ours.id, theirs.id])


def _find_common_past(library: Library, theirs: pygit2.Commit) -> pygit2.Tree:
    """Two libraries that never met both began with the built-in rules. Anything else must look like a library."""
    for commit in library.git.walk(theirs.id):
        if not commit.parent_ids and commit.message.strip() == FIRST_MESSAGE:
            return commit.tree
    nothing = library.tree_of({})
    for name in changed_files(nothing, theirs.tree):
        is_extra = name.lower().startswith((".", "readme", "license", "copying")) or name in WOVEN_FILES
        if not is_extra and not read_rule_in(theirs.tree, name):
            raise EvolveError(
                f"the remote is not a library: {name} is no rule", "give the library a repository of its own"
            )
    return nothing


def _check_incoming(past: pygit2.Tree, tree: pygit2.Tree) -> None:
    """Refuse links: a rule's text could then change without its file, or come from anywhere on this machine."""
    for delta in past.diff_to_tree(tree).deltas:
        if delta.new_file.mode in (FileMode.LINK, FileMode.COMMIT):
            raise EvolveError(f"the remote's {delta.new_file.path} is a link", "replace it there with a plain file")
