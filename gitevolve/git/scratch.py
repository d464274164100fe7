"""Staging the work tree in an index and an object store of our own.

Git diffs an untracked file only once it is an object. In the repository's store that object would outlive the file,
secrets included, and a read-only repository has no room for it.
"""

import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from gitevolve.core.disk import make_folder
from gitevolve.git.repo import Repo

# In the state folder. Trees that must outlast one process wait there for as long as git keeps a loose object.
KEPT_OBJECTS = "work-objects"
KEPT_SECONDS = 14 * 86400
# A split index would put its shared part into the git directory.
STAGING_SETTINGS = ("-c", "core.safecrlf=false", "-c", "core.splitIndex=false", "--literal-pathspecs")


@contextmanager
def scratch_copy(repo: Repo, objects: Path | None = None) -> Iterator[Repo]:
    """Yield the repository with a copy of its index. New objects go to `objects`, by default a temporary folder."""
    with tempfile.TemporaryDirectory(prefix="gitevolve-", ignore_cleanup_errors=True) as folder:
        index = Path(folder, "index")
        with suppress(FileNotFoundError):
            # A copy keeps git's stat cache, and its time tells git which entries to distrust.
            shutil.copy2(repo.git_dir / "index", index)
        writable = _with_object_store(repo, objects or Path(folder, "objects"))
        yield writable.with_env({"GIT_INDEX_FILE": str(index)})


@contextmanager
def rehearsing(repo: Repo) -> Iterator[Repo]:
    """Yield the repository for a dry run: the objects that it writes are thrown away, and it cannot move a ref."""
    with tempfile.TemporaryDirectory(prefix="gitevolve-", ignore_cleanup_errors=True) as folder:
        # Git refuses ref updates in quarantine, so no ref can be left pointing at an object that is gone.
        yield _with_object_store(repo, Path(folder)).with_env({"GIT_QUARANTINE_PATH": folder})


def stage_work(scratch: Repo, paths: Sequence[str] = ()) -> int:
    """Stage these paths, by default all, in a scratch copy. Return how many files git could not read."""
    if scratch.query(*STAGING_SETTINGS, "add", "-A", "--ignore-errors", "--", *paths) is not None:
        return 0
    left = scratch.text("--literal-pathspecs", "ls-files", "-z", "-m", "-o", "--exclude-standard", "--", *paths)
    # Git also passes over a repository with no commit, which is no file of this one.
    return sum((scratch.root / path).is_file() for path in left.split("\0"))


def keep_working_tree(repo: Repo) -> str:
    """Return the id of a tree of the files as they are now, untracked ones too. `with_kept_trees` can read it."""
    _prune(repo.state_dir / KEPT_OBJECTS)
    with scratch_copy(repo, repo.state_dir / KEPT_OBJECTS) as scratch:
        stage_work(scratch)
        return scratch.text(*STAGING_SETTINGS, "write-tree")


def with_kept_trees(repo: Repo) -> Repo:
    """Return the repository with the trees of `keep_working_tree` among its objects."""
    return _with_object_store(repo, repo.state_dir / KEPT_OBJECTS)


def _with_object_store(repo: Repo, store: Path) -> Repo:
    make_folder(store)
    own = os.path.abspath(os.environ.get("GIT_OBJECT_DIRECTORY") or repo.common_dir / "objects")
    # In quotes, a path may hold the character that separates the list.
    quoted = '"' + own.replace("\\", "\\\\").replace('"', '\\"') + '"'
    inherited = os.environ.get("GIT_ALTERNATE_OBJECT_DIRECTORIES")
    alternates = f"{quoted}{os.pathsep}{inherited}" if inherited else quoted
    return repo.with_env({"GIT_OBJECT_DIRECTORY": str(store), "GIT_ALTERNATE_OBJECT_DIRECTORIES": alternates})


def _prune(store: Path) -> None:
    oldest = time.time() - KEPT_SECONDS
    for path in store.glob("*/*"):
        # Another command may be removing the same files.
        with suppress(OSError):
            if path.stat().st_mtime < oldest:
                # Objects are read-only, and Windows deletes no such file.
                path.chmod(stat.S_IWRITE)
                path.unlink()
