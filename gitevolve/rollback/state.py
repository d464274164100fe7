"""Reading how HEAD, the index and the files stand, without changing any of them."""

import filecmp
import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.git.change import SUBMODULE_MODE
from gitevolve.git.commits import head_commit
from gitevolve.git.repo import Repo
from gitevolve.rollback.permissions import Permissions, list_parents, read_folders, read_permissions
from gitevolve.rollback.trees import (
    ABSENT_MODE,
    Entries,
    ScratchIndex,
    has_blob,
    is_regular,
    is_submodule,
    join_nul,
    scratch_index,
    split_nul,
)

# An index entry's marks, named as git's options for them are. An intended entry has no content; its mode is a mark.
INTENT = "intent-to-add"
SKIPPED = "skip-worktree"
ASSUMED = "assume-unchanged"


class State(NamedTuple):
    """HEAD, and all there is to know of some paths."""

    head: str | None
    files: Entries
    staged: Entries
    marks: dict[str, list[str]]
    # What a checkout would not bring back: the id of a file's own bytes where a filter or a change of line ends
    # loses something, the files' permissions, and the folders around them with theirs.
    verbatim: dict[str, str]
    permissions: Permissions
    folders: Permissions

    def content(self) -> Entries:
        """Return the files as git counts them."""
        entries = dict(self.files)
        for path, entry in self.files.items():
            # A submodule, or a file that a sparse checkout omits, is as the index has it.
            if not entry and (is_submodule(self.staged[path]) or self.has(path, SKIPPED)):
                entries[path] = self.staged[path]
        return entries

    def has(self, path: str, mark: str) -> bool:
        return mark in self.marks.get(path, ())


class Work(NamedTuple):
    """Where there is uncommitted work."""

    tracked: list[str]
    untracked: list[str]
    # Submodules and nested repositories with changes of their own. Nothing in them is ever touched.
    nested: list[str]

    @property
    def paths(self) -> list[str]:
        return sorted({*self.tracked, *self.untracked})

    def within(self, paths: Collection[str]) -> "Work":
        """Return the part of the work that is in these paths."""
        return Work(
            tracked=[path for path in self.tracked if path in paths],
            untracked=[path for path in self.untracked if path in paths],
            nested=[path for path in self.nested if path in paths],
        )


def find_work(repo: Repo) -> Work:
    """Return where there is uncommitted work. Refuses if a file has a conflict."""
    options = ("--porcelain=v2", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=none")
    work = Work(tracked=[], untracked=[], nested=[])
    for row in split_nul(repo.text("--no-optional-locks", "status", *options)):
        kind, _, rest = row.partition(" ")
        if kind == "u":
            *_, path = rest.split(" ", 9)
            raise EvolveError(f"{path} has a conflict", "resolve it first")
        if kind == "?" and rest.endswith("/"):
            # Git lists a folder in place of its files only when it is another repository.
            work.nested.append(rest.removesuffix("/"))
        elif kind == "?":
            work.untracked.append(rest)
        elif kind == "1":
            letters, _, _, index_mode, disk_mode, _, _, path = rest.split(" ", 7)
            is_staged = letters[0] != "."
            stays_a_submodule = index_mode == SUBMODULE_MODE and disk_mode in (SUBMODULE_MODE, ABSENT_MODE)
            if stays_a_submodule and not is_staged:
                work.nested.append(path)
            else:
                work.tracked.append(path)
    return work


def capture(repo: Repo, paths: Collection[str]) -> State:
    """Return the state of some paths, and store their files as blobs.

    Files are read from the disk, since the index's marks and the ignore rules can hide what is there.
    """
    index, marks = _read_index(repo, paths)
    present = [path for path in paths if is_file(repo, path)]
    # Starting from the index's entry, git keeps a mode or line ends that it was told not to look at.
    seeds = {path: index[path] for path in present if has_blob(index[path])}
    with scratch_index(repo, seeds) as own:
        own.git("update-index", "--add", "--replace", "-z", "--stdin", stdin=join_nul(present))
        files = own.read_entries()
        regular = [path for path in files if is_regular(files[path])]
        verbatim = _save_altered_bytes(own, regular)
    return State(
        head=head_commit(repo),
        files={path: files.get(path, "") for path in paths},
        staged=index,
        marks=marks,
        verbatim=verbatim,
        permissions={path: read_permissions(repo.root / path) for path in regular},
        folders=read_folders(repo, paths),
    )


def write_index_tree(repo: Repo) -> str:
    with scratch_index(repo) as copy:
        return _copy_index(copy)


def is_file(repo: Repo, path: str) -> bool:
    """Tell whether a path is a file or a symlink, and not one that is reached through a symlink."""
    place = repo.root / path
    if not (place.is_symlink() or place.is_file()):
        return False
    return not any((repo.root / parent).is_symlink() for parent in list_parents(path))


def _copy_index(copy: ScratchIndex) -> str:
    with suppress(FileNotFoundError):
        shutil.copy2(copy.repo.git_dir / "index", copy.file)
    return copy.write_tree()


def _read_index(repo: Repo, paths: Collection[str]) -> tuple[Entries, dict[str, list[str]]]:
    """Return the index's entries for some paths, and the marks of those that have any."""
    intended = _find_intended(repo)
    entries = dict.fromkeys(paths, "")
    marks: dict[str, list[str]] = {}
    for row in split_nul(repo.text("ls-files", "-z", "--stage", "-v")):
        facts, _, path = row.partition("\t")
        if path not in entries:
            continue
        tag, mode, blob, _stage = facts.split()
        own_marks = []
        if tag in "Ss":
            own_marks.append(SKIPPED)
        if tag.islower():
            own_marks.append(ASSUMED)
        if path in intended:
            own_marks = [INTENT, *own_marks, mode]
        else:
            entries[path] = f"{mode} {blob}"
        if own_marks:
            marks[path] = own_marks
    return entries, marks


def _find_intended(repo: Repo) -> set[str]:
    """Return the paths that were added with `git add --intent-to-add`."""
    with scratch_index(repo) as copy:
        # A tree leaves out exactly these entries.
        tree = _copy_index(copy)
        listed = copy.git("diff-index", "--cached", "--name-only", "-z", "--ita-visible-in-index", tree, "--")
    return set(split_nul(listed))


def _save_altered_bytes(own: ScratchIndex, paths: list[str]) -> dict[str, str]:
    """Store the files that a checkout would give back altered, and return their ids. A trial checkout shows which."""
    if not paths:
        return {}
    root = own.repo.root
    trial = own.folder / "trial"
    own.git("checkout-index", f"--prefix={trial.as_posix()}/", "-z", "--stdin", stdin=join_nul(paths))
    altered = [path for path in paths if not filecmp.cmp(root / path, trial / path, shallow=False)]
    if not altered:
        return {}
    names = "".join(f"{_quote_path(path)}\n" for path in altered)
    blobs = own.git("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names).split()
    return dict(zip(altered, blobs, strict=True))


def _quote_path(path: str) -> str:
    """Return a path in git's quoting, with every byte escaped."""
    escaped = "".join(f"\\{byte:03o}" for byte in os.fsencode(path))
    return f'"{escaped}"'
