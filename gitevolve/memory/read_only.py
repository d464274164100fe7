"""Reading a repository that may not be written to, through a private copy of its local state."""

import copy
import errno
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from gitevolve.git.repo import Repo
from gitevolve.memory import journal, mending, salvage
from gitevolve.memory.erasure import apply_purges_to_line, find_purges
from gitevolve.memory.index.database import INDEX_FILE, Index, create_index
from gitevolve.memory.index.ingest import ingest_line, ingest_newly_known
from gitevolve.memory.index.integrity import copy_index, read_stored_lines

DENIED = (errno.EACCES, errno.EPERM, errno.EROFS)


def is_read_only(repo: Repo) -> bool:
    """Tell whether this process is denied any of the places where memory is written."""
    places = (repo.common_dir / "objects", repo.common_dir / "refs", repo.state_dir / INDEX_FILE)
    for place in places:
        if os.path.exists(place) and not os.access(place, os.W_OK):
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
        index = copy_index(repo.state_dir, private.state_dir) or create_index(private.state_dir)
        with closing(index), index.transaction():
            ingest_newly_known(index)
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


def _read_journal(repo: Repo, index: Index) -> None:
    """Enter in `index` the union of both refs and the repository's own index, as a write would restore it."""
    notes_tip, our_tip = journal.read_tips(repo)
    if our_tip and notes_tip == our_tip == index.meta("tip"):
        return

    readable_tips = []
    lines = []
    for tip in dict.fromkeys((our_tip, notes_tip)):
        if tip and mending.is_readable(repo, tip):
            readable_tips.append(tip)
            lines += journal.read_all_lines(repo, tip)
    lines += salvage.find_missing_lines(read_stored_lines(repo.state_dir), lines)

    purged = set(find_purges(lines).values())
    for line in lines:
        clean = apply_purges_to_line(line, purged)
        if clean:
            ingest_line(index, clean)
    index.set_meta("tip", readable_tips[0] if readable_tips else None)
