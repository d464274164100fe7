"""Refs of ours that name what git cannot read, and writing the journal so that none is left that way.

`git gc --prune=now` deletes every object that no ref reached when it looked, and git has no lock against that.
One such ref is enough to make `git fetch` and `git gc` fail.
"""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress

from gitevolve.core.disk import remove_file
from gitevolve.core.errors import EvolveError, log_error
from gitevolve.core.files import replace_file
from gitevolve.git.commits import find_commits
from gitevolve.git.objects import write_commit
from gitevolve.git.refs import read_refs
from gitevolve.git.repo import GitError, Repo
from gitevolve.memory import journal
from gitevolve.memory.tracking import TRACKING

OWN_REFS = "refs/evolve/"
JOURNAL_REFS = (journal.NOTES_REF, journal.JOURNAL_REF)
# In the state folder: the tips, other than the journal's, that have been read through once.
CHECKED_TIPS = "checked-tips"
# Also there: the journal's tips, and the state of the objects, when the journal was last read through.
CHECKED_JOURNAL = "checked-journal"
REF_FILE = re.compile(rb"(?!0+\s*$)[0-9a-f]{40}|ref: ")
GC_WAIT_SECONDS = 5
WRITE_ATTEMPTS = 4
REFLOG_DEPTH = 20
GIT_FATAL = 128


def advance_journal(repo: Repo, build: Callable[[str | None], str | None]) -> tuple[str | None, str | None]:
    """Advance the journal, and do it again if git pruned the new objects meanwhile. Hold the write lock."""
    for attempt in range(1, WRITE_ATTEMPTS + 1):
        _wait_for_gc(repo)
        try:
            before, after = journal.advance(repo, build)
        except GitError:
            if attempt == WRITE_ATTEMPTS:
                raise
        else:
            # A gc that starts from now on sees the refs. One that started earlier may still prune.
            _wait_for_gc(repo)
            if after is None or is_readable(repo, after):
                return before, after
        mend_refs(repo)
    raise EvolveError("git keeps pruning the journal as it is written", "try again when `git gc` has ended")


def has_broken_refs(repo: Repo) -> bool:
    """Tell whether `mend_refs` has work to do. This takes no lock."""
    return bool(_list_garbled_refs(repo) or _list_broken_refs(repo))


def are_known_sound(repo: Repo, refs: dict[str, str]) -> bool:
    """Return True, in one git call at most, if the journal is readable and every other tip has been checked before.

    `refs` are all our refs, and the caller has seen that the commit at each tip is here.
    """
    if _list_garbled_refs(repo):
        return False
    other_tips = {tip for ref, tip in refs.items() if ref not in JOURNAL_REFS}
    if other_tips and not other_tips <= _read_checked_tips(repo):
        return False
    journal_tips = {tip for ref, tip in refs.items() if ref in JOURNAL_REFS}
    return not journal_tips or _is_journal_still_readable(repo, journal_tips)


def mend_refs(repo: Repo) -> None:
    """Put each broken ref back to its newest readable state, or delete it. Hold the write lock.

    The events that this costs the journal are still in the index, from which `salvage` puts them back.
    """
    garbled = _list_garbled_refs(repo)
    # Git will neither move nor delete a ref that it cannot parse.
    for ref in garbled:
        remove_file(repo.common_dir / ref)
    for ref in sorted({*garbled, *_list_broken_refs(repo)}):
        _rewind(repo, ref)


def is_readable(repo: Repo, commit: str) -> bool:
    """Tell whether a commit and all its files are here. Its history is not read."""
    return _can_list(repo, "--no-walk", commit)


def _is_journal_still_readable(repo: Repo, tips: set[str]) -> bool:
    """Return whether the journal's files are all here. Git is asked again only once the tips or the objects change."""
    record = repo.state_dir / CHECKED_JOURNAL
    state = " ".join([*sorted(tips), _stamp_objects(repo)])
    with suppress(OSError):
        if record.read_bytes() == state.encode():
            return True
    if not _can_list(repo, "--no-walk", *tips):
        return False
    if repo.state_dir.is_dir():
        with suppress(OSError):
            replace_file(record, state)
    return True


def _stamp_objects(repo: Repo) -> str:
    """Return a text that changes whenever an object or a pack is added or removed, since its folder's time does."""
    folder = repo.common_dir / "objects"
    try:
        times = [entry.stat().st_mtime_ns for entry in os.scandir(folder)]
        return str(folder.stat().st_mtime_ns + sum(times))
    except OSError:
        # Git is pruning at this moment, so the stamp must match no other.
        return str(time.time_ns())


def _wait_for_gc(repo: Repo) -> None:
    """Wait out a `git gc` during its first seconds. A longer one seldom prunes at the very moment of a write."""
    marker = repo.common_dir / "gc.pid"
    with suppress(FileNotFoundError):
        while abs(time.time() - marker.stat().st_mtime) < GC_WAIT_SECONDS:
            time.sleep(0.02)


def _list_garbled_refs(repo: Repo) -> list[str]:
    """Return the refs whose file holds no id, as after a power cut. Git leaves them out of every listing."""
    garbled = []
    for path in (repo.common_dir / journal.NOTES_REF, *(repo.common_dir / OWN_REFS).rglob("*")):
        # It may be a folder, or be packed at this moment.
        with suppress(OSError):
            if path.suffix != ".lock" and not REF_FILE.match(path.read_bytes()):
                garbled.append(path.relative_to(repo.common_dir).as_posix())
    return garbled


def _list_broken_refs(repo: Repo) -> list[str]:
    """Return the refs whose objects are not all here."""
    refs = read_refs(repo, journal.NOTES_REF, OWN_REFS)
    others = {tip for ref, tip in refs.items() if ref not in JOURNAL_REFS}
    # A snapshot holds a whole work tree, which is too much to read at every command.
    checked = _read_checked_tips(repo) & others
    soundness = dict.fromkeys(find_commits(repo, checked), True)
    for ref, tip in refs.items():
        if tip not in soundness:
            soundness[tip] = _is_sound(repo, ref, tip)
    sound = {tip for tip in others if soundness[tip]}
    if sound != checked and repo.state_dir.is_dir():
        with suppress(OSError):
            replace_file(repo.state_dir / CHECKED_TIPS, "\n".join(sorted(sound)))
    return [ref for ref, tip in refs.items() if not soundness[tip]]


def _read_checked_tips(repo: Repo) -> set[str]:
    try:
        return set((repo.state_dir / CHECKED_TIPS).read_text(encoding="ascii", errors="replace").split())
    except OSError:
        return set()


def _is_sound(repo: Repo, ref: str, tip: str) -> bool:
    if _holds_journal(ref):
        return is_readable(repo, tip)
    if _can_list(repo, tip, "--not", "--branches"):
        return True
    # A snapshot is the user's work. Where the branches are unreadable too, it may come back with them.
    return not _can_list(repo, "--no-walk", "--branches")


def _holds_journal(ref: str) -> bool:
    return ref in JOURNAL_REFS or ref.startswith(TRACKING)


def _can_list(repo: Repo, *revisions: str) -> bool:
    listing = ("--no-replace-objects", "rev-list", "--objects", "--quiet", "--missing=allow-promisor")
    # A git that was killed has found nothing wrong.
    return repo.run(*listing, *revisions, "--", check=False).returncode != GIT_FATAL


def _rewind(repo: Repo, ref: str) -> None:
    """Move a broken ref to the newest sound tip in its reflog, or delete it if there is none."""
    broken = read_refs(repo, ref).get(ref)
    # Git shows a reflog only while its ref names a commit.
    placeholder = write_commit(repo, None, "Mend a broken ref", {})
    journal.move(repo, {ref: (broken, placeholder)})
    logged = repo.ask("rev-list", "--walk-reflogs", f"--max-count={REFLOG_DEPTH}", ref, "--") or ""
    mended = None
    for tip in logged.split():
        if tip != placeholder and _is_sound(repo, ref, tip):
            mended = tip
            break
    journal.move(repo, {ref: (placeholder, mended)})
    if mended:
        # An entry for the broken commit would still stop `git gc`.
        repo.run("reflog", "expire", "--expire=all", "--expire-unreachable=all", ref)
    elif not _holds_journal(ref):
        cause = f"{ref} was deleted, because git could no longer read its commit {broken or ''}".strip()
        log_error(repo.state_dir, "mend", EvolveError(cause, "`git fsck --lost-found` saves what is left of it"))
