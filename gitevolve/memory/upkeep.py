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


def tend_refs(repo: Repo) -> journal.Tips:
    """Mend broken refs, take old history out of `git log --all`, and return the journal's tips.

    Such history is left by an older release, or by a sync that was killed. When all is well, this costs two git calls.
    """
    refs = _read_tidy_refs(repo)
    if refs is not None and mending.are_known_sound(repo, refs):
        return journal.Tips(refs.get(journal.NOTES_REF), refs.get(journal.JOURNAL_REF))

    if mending.has_broken_refs(repo):
        with locked(repo.state_dir / WRITE_LOCK, WRITE_WAIT_SECONDS):
            mending.mend_refs(repo)
    if _is_cluttered(repo):
        _drop_history(repo)
    return journal.read_tips(repo)


def _read_tidy_refs(repo: Repo) -> dict[str, str] | None:
    """Return the tip of each of our refs; None if one of those commits is missing, or there may be history to drop."""
    # To tell the parents git must read each commit, and so it fails if one is missing.
    fields = "--format=%(refname) %(objectname) %(parent)"
    listed = repo.run("for-each-ref", fields, journal.NOTES_REF, mending.OWN_REFS, check=False)
    if listed.returncode:
        return None
    refs = {}
    visible_commits = set()
    for line in listed.stdout.decode(errors="replace").splitlines():
        ref, tip, parents = line.split(" ", 2)
        refs[ref] = tip
        if ref == journal.JOURNAL_REF or ref.startswith(tracking.TRACKING):
            if parents:
                return None
            visible_commits.add(tip)
    if len(visible_commits) > MAX_VISIBLE_COMMITS:
        return None
    return refs


def _is_cluttered(repo: Repo) -> bool:
    tips = read_refs(repo, journal.JOURNAL_REF, tracking.TRACKING).values()
    if not tips:
        return False
    count = repo.ask("rev-list", "--count", f"--max-count={MAX_VISIBLE_COMMITS + 1}", *tips, "--")
    # Git fails where part of the history is missing, and dropping the history cures that too.
    return count is None or int(count) > MAX_VISIBLE_COMMITS


def _drop_history(repo: Repo) -> None:
    def make_root(tip: str | None) -> str | None:
        return journal.as_root(repo, tip) if tip else None

    # Whoever holds either lock is about to move these refs anyway.
    with (
        suppress(Busy),
        locked(repo.state_dir / tracking.SYNC_LOCK, wait_seconds=0),
        locked(repo.state_dir / WRITE_LOCK, wait_seconds=0),
    ):
        mending.advance_journal(repo, make_root)
        tracking.summarise(repo)
