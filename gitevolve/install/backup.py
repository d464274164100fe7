"""Taking memory out of a repository, with a way back."""

import shutil
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from gitevolve.core.disk import share_tree
from gitevolve.core.lock import locked
from gitevolve.git.refs import move_refs, read_refs
from gitevolve.git.repo import Repo
from gitevolve.learn.catch_up import WORKER_LOCK
from gitevolve.memory.index.database import INDEX_FILE, discard_index
from gitevolve.memory.journal import NOTES_REF
from gitevolve.memory.mending import OWN_REFS, mend_refs
from gitevolve.memory.salvage import salvage
from gitevolve.memory.store import WRITE_LOCK, WRITE_WAIT_SECONDS
from gitevolve.rollback.snapshots import SNAPSHOTS

BUNDLE = "memory.bundle"
BACKUP_PREFIX = "evolve-backup-"


class Purged(NamedTuple):
    """What `uninstall --purge` leaves."""

    # A folder with the bundle, and the local state as `evolve/`.
    backup: Path | None
    # Of the refs, if there were any.
    bundle: Path | None
    snapshots: int


def purge_memory(repo: Repo) -> Purged:
    """Back memory up and remove it. Rollback snapshots hold the user's work, not memory, so they stay."""
    snapshots = read_refs(repo, SNAPSHOTS)
    if not repo.state_dir.exists() and not _read_memory_refs(repo):
        return Purged(backup=None, bundle=None, snapshots=len(snapshots))
    with (
        locked(repo.state_dir / WORKER_LOCK, WRITE_WAIT_SECONDS),
        locked(repo.state_dir / WRITE_LOCK, WRITE_WAIT_SECONDS),
    ):
        # A bundle cannot be made of a broken ref, and must hold what only the index has.
        mend_refs(repo)
        salvage(repo)
        refs = _read_memory_refs(repo)
        backup = _back_up(repo, list(refs))
        # Or a worker would restore the journal from it.
        discard_index(repo.state_dir)
        move_refs(repo, {name: (sha, None) for name, sha in refs.items()})
    shutil.rmtree(repo.state_dir)
    bundle = backup / BUNDLE if refs else None
    return Purged(backup, bundle, len(snapshots))


def list_backups(repo: Repo) -> list[str]:
    folders = repo.common_dir.glob(f"{BACKUP_PREFIX}*")
    return sorted(map(str, folders))


def _read_memory_refs(repo: Repo) -> dict[str, str]:
    refs = read_refs(repo, NOTES_REF, OWN_REFS)
    return {name: sha for name, sha in refs.items() if not name.startswith(SNAPSHOTS)}


def _back_up(repo: Repo, refs: list[str]) -> Path:
    """Copy these refs and the state folder into a new folder, and return it."""
    prefix = time.strftime(f"{BACKUP_PREFIX}%Y%m%d-")
    backup = Path(tempfile.mkdtemp(prefix=prefix, dir=repo.common_dir))
    if refs:
        repo.run("bundle", "create", "--quiet", str(backup / BUNDLE), *refs)
    disposable = shutil.ignore_patterns(f"{INDEX_FILE}*", "*.lock")
    shutil.copytree(repo.state_dir, backup / repo.state_dir.name, symlinks=True, ignore=disposable)
    share_tree(backup)
    return backup
