"""Reading a repository that may not be written to, through a private copy of its local state."""

import copy
import errno
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from gitevolve.git.repo import Repo
from gitevolve.memory import journal, mending, salvage
from gitevolve.memory.erasure import cleansed_line, purges_among
from gitevolve.memory.index.database import INDEX_FILE, Index, create_index, open_index
from gitevolve.memory.index.ingest import ingest_line

DENIED = (errno.EACCES, errno.EPERM, errno.EROFS)


def is_read_only(repo: Repo) -> bool:
    """Tell whether this process is denied any of the places where memory is written."""
    places = (repo.common_dir / "objects", repo.common_dir / "refs", repo.state_dir / INDEX_FILE)
    if any(os.path.exists(place) and not os.access(place, os.W_OK) for place in places):
        return True
    # A sandbox, or an access list on Windows, denies writes that `os.access` allows.
    folder = repo.state_dir if repo.state_dir.is_dir() else repo.common_dir
    probe = folder / f".probe-{os.getpid()}.lock"
    try:
        probe.touch()
        probe.unlink()
    except OSError as error:
        return error.errno in DENIED
    return False


@contextmanager
def private_state(repo: Repo) -> Iterator[Repo]:
    """Give the same repository with a temporary state folder, whose index is in step with the journal."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="gitevolve-") as folder:
        private = copy.copy(repo)
        private.state_dir = Path(folder)
        _copy_files(repo.state_dir, private.state_dir)
        index = _copy_index(repo.state_dir, private.state_dir) or create_index(private.state_dir)
        with closing(index.database):
            _read_journal(repo, index)
        yield private


def _copy_files(state_dir: Path, folder: Path) -> None:
    """Copy the settings, the queue and the logs, without their permissions."""
    for path in state_dir.rglob("*"):
        if path.name.startswith(INDEX_FILE) or path.suffix == ".lock":
            continue
        twin = folder / path.relative_to(state_dir)
        # It may be a folder, or another user's private file.
        with suppress(OSError):
            content = path.read_bytes()
            twin.parent.mkdir(parents=True, exist_ok=True)
            twin.write_bytes(content)


def _copy_index(state_dir: Path, folder: Path) -> Index | None:
    """Return a copy of the index; None if there is none that can be read."""
    with suppress(sqlite3.DatabaseError):
        if original := open_index(state_dir):
            with closing(original.database), closing(sqlite3.connect(folder / INDEX_FILE)) as database:
                original.meta("tip")
                original.database.backup(database)
            return open_index(folder)
    return None


def _read_journal(repo: Repo, index: Index) -> None:
    """Enter in `index` the union of both refs and the repository's own index, as a write would restore it."""
    notes_tip, our_tip = journal.read_tips(repo)
    if notes_tip == our_tip == index.meta("tip") and our_tip:
        return
    tips = [tip for tip in dict.fromkeys((our_tip, notes_tip)) if tip and mending.is_readable(repo, tip)]
    lines = [line for tip in tips for line in journal.difference(repo, None, tip).gained]
    indexed = salvage.indexed_lines(repo)
    lines += salvage.missing_lines(indexed, lines)
    purged = set(purges_among(lines).values())
    index.execute("BEGIN")
    for line in lines:
        if clean := cleansed_line(line, purged):
            ingest_line(index, clean)
    index.set_meta("tip", tips[0] if tips else None)
    index.execute("COMMIT")
