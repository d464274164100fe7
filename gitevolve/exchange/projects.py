"""Telling this project's records from other projects', in a store that spans them."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from gitevolve.core.files import read_text
from gitevolve.git.repo import Repo

WORKSPACE_ID_FILES = (".evolver/workspace-id", "workspace/.evolver/workspace-id")
KODELYTH_ID_LENGTH = 12


class Project:
    """The folders and ids by which other tools know this repository.

    `former` are other folders that count as this project, such as where it was on another machine.
    """

    def __init__(self, repo: Repo, former: Sequence[str] = (), everything: bool = False) -> None:
        self.everything = everything
        self.folders = _list_folders(repo, former)
        self._ids = _find_ids(self.folders)

    def owns(self, *tags: str) -> bool:
        """Return whether any of a record's tags, which are folders or ids, names this project."""
        given = [tag for tag in tags if tag]
        # A record with no tag belongs everywhere.
        if self.everything or not given:
            return True
        return any(tag in self._ids or self._holds_path(tag) for tag in given)

    def _holds_path(self, path: str) -> bool:
        spellings = {path}
        if os.path.isabs(path) and path.isprintable():
            # macOS reaches one folder by several paths.
            spellings.add(os.path.realpath(path))
        prefixes = tuple(_spell_as_prefix(folder) for folder in self.folders)
        return any(_spell_as_prefix(spelling).startswith(prefixes) for spelling in spellings)


def is_absolute(path: str) -> bool:
    """Return whether a path is absolute on any system, since a store may come from another machine."""
    has_drive = path[1:3] in (":\\", ":/")
    return has_drive or path.startswith(("/", "\\", "~"))


def _list_folders(repo: Repo, former: Sequence[str]) -> list[str]:
    """Return the repository's work trees and its former folders, the shortest first."""
    folders = [str(repo.root)]
    for line in repo.text("worktree", "list", "--porcelain", "-z").split("\0"):
        if line.startswith("worktree "):
            folders.append(line.removeprefix("worktree "))
    for name in former:
        folders.append(name if is_absolute(name) else os.path.abspath(name))
    distinct = {folder.rstrip("/\\") for folder in folders}
    distinct.discard("")
    return sorted(distinct, key=len)


def _find_ids(folders: list[str]) -> set[str]:
    """Return the project's ids. Evolver names a project by a random id, and Kodelyth by a hash of its path."""
    ids = {os.environ.get("EVOLVER_WORKSPACE_ID", "")}
    for folder in folders:
        path_hash = hashlib.sha256(os.fsencode(folder)).hexdigest()
        ids.add(path_hash[:KODELYTH_ID_LENGTH])
        for name in WORKSPACE_ID_FILES:
            id_file = Path(folder, name)
            if id_file.is_file():
                ids.add(read_text(id_file).strip())
    return ids


def _spell_as_prefix(folder: str) -> str:
    with_slashes = os.path.normcase(folder).replace("\\", "/")
    return with_slashes.rstrip("/") + "/"
