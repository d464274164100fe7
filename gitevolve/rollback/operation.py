"""What a rollback and its undo share: the lock, the report, and the way out of a failure half way."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from gitevolve.core.errors import EvolveError, explain_error
from gitevolve.core.lock import locked
from gitevolve.git.repo import Repo
from gitevolve.memory.events.fields import Json

LOCK_WAIT_SECONDS = 60
UNDO_COMMAND = "git evolve rollback --undo"
# A report's actions.
ROLLBACK = "rollback"
UNDO = "undo"


class Report(NamedTuple):
    """What a rollback or an undo did, or would do. The fields are the keys that `--json` prints."""

    action: str
    mode: str
    subject: str
    paths: list[str]
    dry_run: bool
    # The commit that was rolled back; None for uncommitted work.
    commit: str | None = None
    snapshot: str | None = None
    stash: str | None = None
    revert: str | None = None
    # What `git evolve show` takes.
    outcome: str | None = None
    notices: tuple[str, ...] = ()

    def as_json(self) -> Json:
        return self._asdict()


def one_at_a_time(repo: Repo) -> AbstractContextManager[None]:
    """Hold the rollback lock: one for all worktrees, since they share the stash and the numbering of snapshots."""
    return locked(repo.state_dir / "rollback.lock", LOCK_WAIT_SECONDS)


@contextmanager
def recoverable() -> Iterator[None]:
    """Turn any failure of the steps that follow a snapshot into an error that names the way back."""
    cure = f"nothing is lost: `{UNDO_COMMAND}` brings back the state before the rollback"
    try:
        yield
    except KeyboardInterrupt:
        raise EvolveError("interrupted part way", cure) from None
    except Exception as error:
        raise EvolveError(f"stopped part way: {explain_error(error).cause}", cure) from error
