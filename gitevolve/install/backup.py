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
    """`backup` holds the bundle, if there was any memory, and the local state as `evolve/`."""

    backup: Path | None
    bundle: Path | None
    snapshots: int


def purge_memory(repo: Repo) -> Purged:
    """Rollback snapshots hold the user's work, not memory, so they stay."""
    snapshots = read_refs(repo, SNAPSHOTS)
    if not repo.state_dir.exists() and not _memory_refs(repo):
        return Purged(None, None, len(snapshots))
    with (
        locked(repo.state_dir / WORKER_LOCK, WRITE_WAIT_SECONDS),
        locked(repo.state_dir / WRITE_LOCK, WRITE_WAIT_SECONDS),
    ):
        # A bundle cannot be made of a broken ref, and must hold what only the index has.
        mend_refs(repo)
        salvage(repo)
        refs = _memory_refs(repo)
        backup = _back_up(repo, list(refs))
        # Or a worker would restore the journal from it.
        discard_index(repo.state_dir)
        move_refs(repo, {name: (sha, None) for name, sha in refs.items()})
    shutil.rmtree(repo.state_dir)
    return Purged(backup, backup / BUNDLE if refs else None, len(snapshots))


def list_backups(repo: Repo) -> list[str]:
    return sorted(map(str, repo.common_dir.glob(f"{BACKUP_PREFIX}*")))


def _memory_refs(repo: Repo) -> dict[str, str]:
    return {name: sha for name, sha in read_refs(repo, NOTES_REF, OWN_REFS).items() if not name.startswith(SNAPSHOTS)}


def _back_up(repo: Repo, refs: list[str]) -> Path:
    backup = Path(tempfile.mkdtemp(prefix=time.strftime(f"{BACKUP_PREFIX}%Y%m%d-"), dir=repo.common_dir))
    if refs:
        repo.run("bundle", "create", "--quiet", str(backup / BUNDLE), *refs)
    disposable = shutil.ignore_patterns(f"{INDEX_FILE}*", "*.lock")
    shutil.copytree(repo.state_dir, backup / repo.state_dir.name, symlinks=True, ignore=disposable)
    share_tree(backup)
    return backup
