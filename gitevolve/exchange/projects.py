"""Telling this project's records from other projects', in a store that spans them."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from gitevolve.core.files import read_text
from gitevolve.git.repo import Repo

WORKSPACE_ID_FILES = (".evolver/workspace-id", "workspace/.evolver/workspace-id")


class Project:
    """`former` are other folders that count as this project, such as where it was on another machine."""

    def __init__(self, repo: Repo, former: Sequence[str] = (), everything: bool = False) -> None:
        listed = repo.text("worktree", "list", "--porcelain", "-z").split("\0")
        trees = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
        named = [name if is_absolute(name) else os.path.abspath(name) for name in former]
        self.everything = everything
        self.folders = sorted({folder.rstrip("/\\") for folder in (str(repo.root), *trees, *named)} - {""}, key=len)
        id_files = [Path(folder, name) for folder in self.folders for name in WORKSPACE_ID_FILES]
        # Evolver names a project by a random id, and Kodelyth by a hash of its path.
        self._ids = {read_text(path).strip() for path in id_files if path.is_file()}
        self._ids |= {os.environ.get("EVOLVER_WORKSPACE_ID", "")}
        self._ids |= {hashlib.sha256(os.fsencode(folder)).hexdigest()[:12] for folder in self.folders}

    def owns(self, *tags: str) -> bool:
        """Tags are folders or ids, and one match is enough. A record with none belongs everywhere."""
        given = [tag for tag in tags if tag]
        return self.everything or not given or any(tag in self._ids or self._holds(tag) for tag in given)

    def _holds(self, path: str) -> bool:
        # macOS reaches one folder by several paths.
        spellings = {path, os.path.realpath(path)} if os.path.isabs(path) and path.isprintable() else {path}
        return any(_as_prefix(one).startswith(_as_prefix(folder)) for one in spellings for folder in self.folders)


def is_absolute(path: str) -> bool:
    """On any system, since a store may come from another machine."""
    return path.startswith(("/", "\\", "~")) or path[1:3] in (":\\", ":/")


def _as_prefix(folder: str) -> str:
    return os.path.normcase(folder).replace("\\", "/").rstrip("/") + "/"
