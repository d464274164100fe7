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
from gitevolve.rollback.permissions import Permissions, parents, read_folders, read_permissions
from gitevolve.rollback.trees import Entries, Scratch, is_regular, is_submodule, joined, scratch, split

# An index entry's marks, named as git's options for them are. An intended entry has no content; its mode is a mark.
INTENT, SKIPPED, ASSUMED = "intent-to-add", "skip-worktree", "assume-unchanged"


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
        """The files as git counts them: a submodule, or a file that a sparse checkout omits, is as the index has it."""
        return {
            path: entry or (self.staged[path] if is_submodule(self.staged[path]) or self.has(path, SKIPPED) else "")
            for path, entry in self.files.items()
        }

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


def find_work(repo: Repo) -> Work:
    options = ("--porcelain=v2", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=none")
    work = Work([], [], [])
    for row in split(repo.text("--no-optional-locks", "status", *options)):
        if row.startswith("u "):
            raise EvolveError(f"{row.split(' ', 10)[10]} has a conflict", "resolve it first")
        if row.startswith("? "):
            (work.nested if row.endswith("/") else work.untracked).append(row[2:].removesuffix("/"))
        elif row.startswith("1 "):
            _, letters, _, _, in_index, on_disk, _, _, path = row.split(" ", 8)
            is_inside = letters[0] == "." and in_index == SUBMODULE_MODE and on_disk in (SUBMODULE_MODE, "000000")
            (work.nested if is_inside else work.tracked).append(path)
    return work


def current_branch(repo: Repo) -> str | None:
    return repo.query("symbolic-ref", "-q", "HEAD")


def capture(repo: Repo, paths: Collection[str]) -> State:
    """Files are read from the disk, since the index's marks and the ignore rules can hide what is there."""
    index, marks = _index_entries(repo, paths)
    present = [path for path in paths if is_file(repo, path)]
    # Starting from the index's entry, git keeps a mode or line ends that it was told not to look at.
    seeds = {path: index[path] for path in present if index[path] and not is_submodule(index[path])}
    with scratch(repo, seeds) as own:
        own.git("update-index", "--add", "--replace", "-z", "--stdin", stdin=joined(present))
        files = own.entries()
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


def index_tree(repo: Repo) -> str:
    with scratch(repo) as copy:
        return _copy_index(copy)


def is_file(repo: Repo, path: str) -> bool:
    """A file or a symlink, and not one that is reached through a symlink."""
    place = repo.root / path
    return (place.is_symlink() or place.is_file()) and not any((repo.root / up).is_symlink() for up in parents(path))


def _copy_index(copy: Scratch) -> str:
    with suppress(FileNotFoundError):
        shutil.copy2(copy.repo.git_dir / "index", copy.file)
    return copy.tree()


def _index_entries(repo: Repo, paths: Collection[str]) -> tuple[Entries, dict[str, list[str]]]:
    with scratch(repo) as copy:
        # A tree leaves out exactly the entries that are only intended.
        options = ("--cached", "--name-only", "-z", "--ita-visible-in-index")
        intended = set(split(copy.git("diff-index", *options, _copy_index(copy), "--")))
    index, marks = dict.fromkeys(paths, ""), {}
    for row in split(repo.text("ls-files", "-z", "--stage", "-v")):
        facts, _, path = row.partition("\t")
        if path in index:
            tag, mode, blob, _ = facts.split()
            index[path] = "" if path in intended else f"{mode} {blob}"
            held = {INTENT: path in intended, SKIPPED: tag in "Ss", ASSUMED: tag.islower()}
            marks[path] = [mark for mark, holds in held.items() if holds] + ([mode] if path in intended else [])
    return index, {path: held for path, held in marks.items() if held}


def _save_altered_bytes(own: Scratch, paths: list[str]) -> dict[str, str]:
    """Store the files that a checkout would give back altered, and return their ids. A trial checkout shows which."""
    if not paths:
        return {}
    root, trial = own.repo.root, own.folder / "trial"
    own.git("checkout-index", f"--prefix={trial.as_posix()}/", "-z", "--stdin", stdin=joined(paths))
    altered = [path for path in paths if not filecmp.cmp(root / path, trial / path, shallow=False)]
    names = "".join(f"{_quoted(path)}\n" for path in altered)
    blobs = own.git("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names).split() if altered else []
    return dict(zip(altered, blobs, strict=True))


def _quoted(path: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'
