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


def revisions(library: Library, rule: str | None = None) -> Iterator[Revision]:
    """Newest first: all, or those of one rule."""
    for commit in _commits(library, _file_of(library, rule) if rule else None):
        yield revision_of(library, commit)


def revision_of(library: Library, commit: pygit2.Commit) -> Revision:
    files = changed_files(_tree_before(library, commit), commit.tree)
    return Revision(str(commit.id), format_time(commit.commit_time), commit.message.partition("\n")[0], files)


def diff(library: Library, name: str | None) -> tuple[Revision, str]:
    """A change and its patch."""
    commit, file = _change(library, name)
    patches = filter(None, _tree_before(library, commit).diff_to_tree(commit.tree))
    text = "".join(patch.text or "" for patch in patches if file in (None, patch.delta.new_file.path))
    return revision_of(library, commit), text


def revert(library: Library, name: str | None, confirm: Confirm) -> Revision:
    """Adds the opposite change; the history keeps both."""
    commit, file = _change(library, name)
    undone, head = revision_of(library, commit), library.head
    if not commit.parents:
        raise EvolveError(
            "the library's first change cannot be undone", "delete the files of rules that you do not want"
        )
    before = _with_file_from(library, commit.tree, commit.parents[0].tree, file) if file else commit.parents[0].tree
    merged = library.merge(commit.tree, before)
    if files := list_conflicts(merged):
        raise EvolveError(
            f"{name_some(files)} changed again after {undone.commit[:10]}", "revert that first, or edit it"
        )
    tree = library.tree_from(merged)
    if tree.id == head.tree_id:
        raise EvolveError(f"{undone.commit[:10]} is already undone")
    part = f" in {file}" if file and len(undone.files) > 1 else ""
    message = f'Revert "{undone.subject}"{part}\n\nThis reverts commit {undone.commit}.'
    library.apply(library.commit(tree, message, [head.id]), confirm)
    return revision_of(library, library.head)


def list_conflicts(index: pygit2.Index) -> list[str]:
    return sorted({entry.path for sides in index.conflicts or () for entry in sides if entry})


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


def _change(library: Library, name: str | None) -> tuple[pygit2.Commit, str | None]:
    """No name is the last change, and a rule's is the last to its file."""
    if not name:
        return library.head, None
    if name.lower() not in {rule.key for rule in read_library().rules}:
        with suppress(KeyError, ValueError, pygit2.GitError):
            return library.git.revparse_single(name).peel(pygit2.Commit), None
    file = _file_of(library, name)
    if commit := next(_commits(library, file), None):
        return commit, file
    raise EvolveError(f"{file} is not in the library's history", "a .gitignore leaves it out")


def _file_of(library: Library, name: str) -> str:
    """A rule that was deleted, or that cannot be read, goes by its file's name."""
    rules = read_library().rules
    if name.lower() not in {rule.key for rule in rules}:
        for file in (name, f"{name}.md"):
            if next(_commits(library, file), None):
                return file
        if not any(rule.key.startswith(name.lower()) for rule in rules):
            raise EvolveError(f"the library has no rule or change {name}", "see `git evolve library log`")
    return find_rule(rules, name).file


def _commits(library: Library, file: str | None) -> Iterator[pygit2.Commit]:
    """A merge that only passes on one side's version of the file is no change to it."""

    def version(tree: pygit2.Tree) -> pygit2.Oid | None:
        return tree[file].id if file and file in tree else None

    for commit in library.git.walk(library.head.id, SortMode.TOPOLOGICAL | SortMode.TIME):
        if not file or version(commit.tree) not in ([version(parent.tree) for parent in commit.parents] or [None]):
            yield commit


def _tree_before(library: Library, commit: pygit2.Commit) -> pygit2.Tree:
    return commit.parents[0].tree if commit.parents else library.tree_of({})
