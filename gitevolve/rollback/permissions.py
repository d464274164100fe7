"""Keeping what git does not store: the permissions of files and folders, and folders with no file in them."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from gitevolve.git.repo import Repo
from gitevolve.rollback.trees import EXECUTABLE_MODE, Entries

# Permission bits, by path from the top of the work tree.
Permissions = dict[str, int]


def list_parents(path: str) -> list[str]:
    """Return the folders above a path, the nearest first."""
    return [str(parent) for parent in PurePosixPath(path).parents[:-1]]


def read_permissions(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


def read_folders(repo: Repo, paths: Iterable[str]) -> Permissions:
    """Return the folders that git may remove when it writes these paths: those above them, and those in their way."""
    folders = set()
    for path in paths:
        folders.update(list_parents(path))
        if _is_real_folder(repo, path):
            folders.update(_list_folders_within(repo, path))
    present = sorted(folder for folder in folders if _is_real_folder(repo, folder))
    return {folder: read_permissions(repo.root / folder) for folder in present}


def select_folders(folders: Permissions, files: Entries) -> Permissions:
    """Return those of the folders that hold one of the files."""
    needed = set()
    for path, entry in files.items():
        if entry:
            needed.update(list_parents(path))
    return {folder: permissions for folder, permissions in folders.items() if folder in needed}


def make_folders(repo: Repo, folders: Permissions) -> None:
    """Make the missing folders, from the first no more open to others than they should be.

    One is passed over while a file or a link stands in its place.
    """
    for folder in sorted(folders):
        is_free = not os.path.lexists(repo.root / folder)
        if is_free and all(_is_real_folder(repo, parent) for parent in list_parents(folder)[:1]):
            (repo.root / folder).mkdir(folders[folder] | stat.S_IRWXU)


def set_permissions(repo: Repo, permissions: Permissions) -> None:
    """Set the permissions of files and folders, innermost first, and never through a link."""
    for path in sorted(permissions, reverse=True):
        place = repo.root / path
        if not place.exists() or _passes_link(repo, path):
            continue
        # Only an owner may chmod, even to the same permissions.
        if read_permissions(place) != permissions[path]:
            place.chmod(permissions[path])


def carry_over(permissions: int, old_entry: str, new_entry: str) -> int:
    """Return a file's permissions for another version of it: the same, but for a change to git's executable bit."""
    is_executable = new_entry.startswith(EXECUTABLE_MODE)
    if is_executable == old_entry.startswith(EXECUTABLE_MODE):
        return permissions
    if is_executable:
        # Whoever may read it may run it.
        return permissions | (permissions & 0o444) >> 2
    return permissions & ~0o111


def _is_real_folder(repo: Repo, path: str) -> bool:
    return os.path.isdir(repo.root / path) and not _passes_link(repo, path)


def _passes_link(repo: Repo, path: str) -> bool:
    return any((repo.root / step).is_symlink() for step in (path, *list_parents(path)))


def _list_folders_within(repo: Repo, path: str) -> list[str]:
    """Return a folder and all below it, without looking into other repositories."""
    found = []
    for folder, inner_folders, files in os.walk(repo.root / path):
        found.append(Path(folder).relative_to(repo.root).as_posix())
        if ".git" in inner_folders or ".git" in files:
            inner_folders.clear()
    return found
