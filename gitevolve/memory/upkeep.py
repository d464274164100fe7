"""What every command and worker does for our refs before it reads them."""

from contextlib import suppress

from gitevolve.core.lock import Busy, locked
from gitevolve.git.refs import read_refs
from gitevolve.git.repo import Repo
from gitevolve.memory import journal, mending, tracking

WRITE_LOCK = "write.lock"
WRITE_WAIT_SECONDS = 300
# The journal, and the summary of the remotes' journals.
MAX_VISIBLE_COMMITS = 2


def tend_refs(repo: Repo) -> None:
    """Mend broken refs, and take out of `git log --all` the history that an older release or a killed sync left."""
    if mending.has_broken_refs(repo):
        with locked(repo.state_dir / WRITE_LOCK, WRITE_WAIT_SECONDS):
            mending.mend_refs(repo)
    if _is_cluttered(repo):
        # Whoever holds either lock is about to move these refs anyway.
        with suppress(Busy), locked(repo.state_dir / tracking.SYNC_LOCK, 0), locked(repo.state_dir / WRITE_LOCK, 0):
            mending.advance_journal(repo, lambda tip: tip and journal.as_root(repo, tip))
            tracking.summarise(repo)


def _is_cluttered(repo: Repo) -> bool:
    tips = read_refs(repo, journal.JOURNAL_REF, tracking.TRACKING).values()
    if not tips:
        return False
    count = repo.ask("rev-list", "--count", f"--max-count={MAX_VISIBLE_COMMITS + 1}", *tips, "--")
    # Git fails where part of the history is missing, and dropping the history cures that too.
    return count is None or int(count) > MAX_VISIBLE_COMMITS
