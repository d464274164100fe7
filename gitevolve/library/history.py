"""Listing, showing and undoing the library's changes."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import pygit2
from pygit2.enums import SortMode

from gitevolve.core.errors import EvolveError
from gitevolve.library.loading import read_library
from gitevolve.library.repository import Confirm, Library, changed_files, name_some
from gitevolve.library.rules import find_rule
from gitevolve.memory.events.base import format_time


class Revision(NamedTuple):
    commit: str
    timestamp: str
    subject: str
    files: list[str]


def list_revisions(library: Library, rule: str | None = None) -> Iterator[Revision]:
    """Yield the library's changes, or one rule's, newest first."""
    file = _find_file(library, rule) if rule else None
    for commit in _walk_commits(library, file):
        yield _describe_commit(library, commit)


def _describe_commit(library: Library, commit: pygit2.Commit) -> Revision:
    return Revision(
        commit=str(commit.id),
        timestamp=format_time(commit.commit_time),
        subject=commit.message.partition("\n")[0],
        files=changed_files(_tree_before(library, commit), commit.tree),
    )


def read_diff(library: Library, name: str | None) -> tuple[Revision, str]:
    """Return a change and its patch."""
    commit, file = _find_change(library, name)
    text = ""
    for patch in _tree_before(library, commit).diff_to_tree(commit.tree):
        if patch and file in (None, patch.delta.new_file.path):
            text += patch.text or ""
    return _describe_commit(library, commit), text


def revert(library: Library, name: str | None, confirm: Confirm) -> Revision:
    """Undo a change by adding its opposite; the history keeps both."""
    commit, file = _find_change(library, name)
    if not commit.parents:
        cure = "delete the files of rules that you do not want"
        raise EvolveError("the library's first change cannot be undone", cure)
    undone = _describe_commit(library, commit)
    tree = _build_reverted_tree(library, commit, file)

    subject = f'Revert "{undone.subject}"'
    if file and len(undone.files) > 1:
        subject += f" in {file}"
    message = f"{subject}\n\nThis reverts commit {undone.commit}."
    library.apply(library.commit(tree, message, [library.head.id]), confirm)
    return _describe_commit(library, library.head)


def _build_reverted_tree(library: Library, commit: pygit2.Commit, file: str | None) -> pygit2.Tree:
    """Return the present tree without what a commit did, to one file or to all."""
    short_id = str(commit.id)[:10]
    before = commit.parents[0].tree
    if file:
        before = _with_file_from(library, commit.tree, before, file)
    merged = library.merge(commit.tree, before)
    conflicts = list_conflicts(merged)
    if conflicts:
        raise EvolveError(f"{name_some(conflicts)} changed again after {short_id}", "revert that first, or edit it")
    tree = library.tree_from(merged)
    if tree.id == library.head.tree_id:
        raise EvolveError(f"{short_id} is already undone")
    return tree


def list_conflicts(index: pygit2.Index) -> list[str]:
    paths: set[str] = set()
    for sides in index.conflicts or ():
        paths.update(entry.path for entry in sides if entry)
    return sorted(paths)


def take_file(index: pygit2.Index, tree: pygit2.Tree, file: str) -> None:
    """Make the file in `index` what it is in `tree`, which may lack it."""
    if file in tree:
        index.add(pygit2.IndexEntry(file, tree[file].id, tree[file].filemode))
    elif file in index:
        index.remove(file)


def _with_file_from(library: Library, tree: pygit2.Tree, other: pygit2.Tree, file: str) -> pygit2.Tree:
    index = pygit2.Index()
    index.read_tree(tree)
    take_file(index, other, file)
    return library.tree_from(index)


def _find_change(library: Library, name: str | None) -> tuple[pygit2.Commit, str | None]:
    """Return the commit that a name stands for, and the file if it names a rule.

    No name is the last change, and a rule's is the last to its file.
    """
    if not name:
        return library.head, None
    rule_keys = {rule.key for rule in read_library().rules}
    if name.lower() not in rule_keys:
        with suppress(KeyError, ValueError, pygit2.GitError):
            return library.git.revparse_single(name).peel(pygit2.Commit), None
    file = _find_file(library, name)
    commit = _find_last_commit(library, file)
    if not commit:
        raise EvolveError(f"{file} is not in the library's history", "a .gitignore leaves it out")
    return commit, file


def _find_file(library: Library, name: str) -> str:
    """Return a rule's file. A rule that was deleted, or that cannot be read, goes by its file's name."""
    rules = read_library().rules
    key = name.lower()
    if not any(rule.key == key for rule in rules):
        for file in (name, f"{name}.md"):
            if _find_last_commit(library, file):
                return file
    if not any(rule.key.startswith(key) for rule in rules):
        raise EvolveError(f"the library has no rule or change {name}", "see `git evolve library log`")
    return find_rule(rules, name).file


def _find_last_commit(library: Library, file: str) -> pygit2.Commit | None:
    return next(_walk_commits(library, file), None)


def _walk_commits(library: Library, file: str | None) -> Iterator[pygit2.Commit]:
    for commit in library.git.walk(library.head.id, SortMode.TOPOLOGICAL | SortMode.TIME):
        if not file or _changes_file(commit, file):
            yield commit


def _changes_file(commit: pygit2.Commit, file: str) -> bool:
    """Return whether a commit changes a file. A merge that only passes on one side's version does not."""
    version = _find_version(commit, file)
    if not commit.parents:
        return version is not None
    return version not in [_find_version(parent, file) for parent in commit.parents]


def _find_version(commit: pygit2.Commit, file: str) -> pygit2.Oid | None:
    if file not in commit.tree:
        return None
    return commit.tree[file].id


def _tree_before(library: Library, commit: pygit2.Commit) -> pygit2.Tree:
    return commit.parents[0].tree if commit.parents else library.tree_of({})
