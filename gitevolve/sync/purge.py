"""Taking text out of memory for good: out of the journal, its history, and all that was drawn from them."""

import json
import shutil
from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from gitevolve.core.errors import ERROR_LOG
from gitevolve.core.files import replace_file
from gitevolve.core.jsonl import older_half
from gitevolve.core.lock import locked
from gitevolve.git.commits import find_commits
from gitevolve.git.refs import read_refs
from gitevolve.git.repo import Repo
from gitevolve.memory import journal, mending, segments, tracking
from gitevolve.memory.erasure import apply_purges, has_text_of_commit, is_touched_by_purge, list_marks
from gitevolve.memory.events.base import Event, content_id
from gitevolve.memory.events.codec import try_parse_event
from gitevolve.memory.events.lesson_events import TombstoneEvent
from gitevolve.memory.index.database import MIN_ABBREVIATION, Index, discard_index
from gitevolve.memory.index.journal_rows import Row, read_all_rows, read_last_purge_line, read_purge_lines
from gitevolve.memory.lessons import Lesson
from gitevolve.memory.lookup import NotFound, find
from gitevolve.memory.store import WRITE_LOCK, WRITE_WAIT_SECONDS, Memory
from gitevolve.memory.tracking import SYNC_LOCK, TRACKING
from gitevolve.memory.usage import USAGE_LOG, read_usage
from gitevolve.sync.copies import find_purge_targets

# Under the state folder: logs and caches that may quote a lesson, a query or a command's output.
QUOTING_FILES = (ERROR_LOG, f"{ERROR_LOG}.old", "report.html", "swaps.json", "failures", "conversations")


class Erased(NamedTuple):
    """What a purge took out of this clone, and what it could not reach."""

    events: int
    # Whose own messages and files are beyond a purge.
    commits: list[str]
    # The user's refs that still reach the old journal.
    other_refs: list[str]
    # Each tracking ref that held some of it, and where it stood.
    tracked: dict[str, str]


def purge(memory: Memory, name: str) -> tuple[str, Erased]:
    """Purge a lesson or an outcome, and return its full id too. Repeating it finishes a purge that was cut short."""
    memory.require_writable()
    purged_id, targets = _find_targets(memory, name)
    with locked(memory.repo.state_dir / SYNC_LOCK, WRITE_WAIT_SECONDS):
        memory.refresh()
        _record_tombstones(memory, targets)
        return purged_id, erase(memory)


def erase(memory: Memory) -> Erased:
    """Carry out the purge tombstones, this clone's or another's, on all that is here. Hold the sync lock."""
    repo = memory.repo
    with memory.writing():
        _extend_to_copies(memory)
        purged = memory.purged()
        touched = _find_touched_rows(memory.index, purged)
    _, old_tip = journal.read_tips(repo)
    tracked = _clean_tracking_refs(memory)
    # The journal comes last: while it holds the lines, a run that was cut short is found and finished.
    if touched:
        _clear_files(repo, purged)
        _restart_journal(memory, purged)
    expire_reflogs(repo)

    other_refs = _find_refs_sharing_history(repo, list(tracked.values()))
    if touched and old_tip:
        other_refs += _find_refs_sharing_history(repo, [old_tip])
        other_refs += _find_refs_holding(repo, {row.line for row in touched})
    return Erased(
        events=len(touched),
        commits=_find_quoted_commits(repo, touched),
        other_refs=sorted(set(other_refs)),
        tracked=tracked,
    )


def replace_purged_lines(memory: Memory, tip: str, lines: Iterable[bytes]) -> str:
    """Return a commit on a remote's tip with tombstones in place of its purged `lines`; the tip if it has none."""
    purged = memory.purged()
    if not purged:
        return tip
    # Only these leave: the other tombstones would tell of things that the remote never had.
    needed: set[str] = set()
    for line in lines:
        event = try_parse_event(line)
        if event is not None and is_touched_by_purge(event, line, purged):
            needed |= purged & list_marks(event, line)
    if not needed:
        return tip
    tombstones = read_purge_lines(memory.index, needed)
    return journal.without_purged(memory.repo, tip, purged, tombstones)


def expire_reflogs(repo: Repo) -> None:
    """Empty the reflogs of our own refs, and of no others."""
    refs = read_refs(repo, journal.NOTES_REF, journal.JOURNAL_REF, TRACKING)
    journal.wait_out_locks(repo, refs)
    logged = [ref for ref in refs if repo.ask("reflog", "exists", ref) is not None]
    if logged:
        repo.run("reflog", "expire", "--expire=all", "--expire-unreachable=all", *logged)
    # Only the reflogs keep the remotes' tips, which are clean by now, from being pruned.
    tracking.summarise(repo)


def _find_targets(memory: Memory, name: str) -> tuple[str, set[str]]:
    """Return the id that `name` stands for, and the targets that purge it; none if it is purged already."""
    try:
        named = find(memory, name)
    except NotFound:
        purged_id = _find_already_purged(memory, name)
        if not purged_id:
            raise
        return purged_id, set()
    if isinstance(named, Lesson):
        return named.id, find_purge_targets(memory.index, [named.event])
    return named.key, find_purge_targets(memory.index, [named.line])


def _find_already_purged(memory: Memory, name: str) -> str | None:
    """Return the commit or id that `name` stands for, if exactly one purge tombstone covers it."""
    commit = find_commits(memory.repo, [name]).get(name)
    prefix = content_id("outcome", commit) if commit else name.lower()
    if len(prefix) < MIN_ABBREVIATION:
        return None
    # A target with a colon is a mark, and not an id.
    ids = [target for target in memory.purged() if target.startswith(prefix) and ":" not in target]
    if len(ids) != 1:
        return None
    return commit or ids[0]


def _record_tombstones(memory: Memory, targets: set[str]) -> None:
    new_targets = sorted(targets - memory.purged())
    memory.record(*map(TombstoneEvent.for_purge, new_targets))


def _extend_to_copies(memory: Memory) -> None:
    """Purge all that repeats a purged event. The clone that began the purge may not have had it all."""
    purged = memory.purged()
    dropped: list[Event] = []
    for row in read_all_rows(memory.index):
        event = row.event
        if apply_purges(event, row.line, purged) is None:
            dropped.append(event)
    _record_tombstones(memory, find_purge_targets(memory.index, dropped))


def _find_touched_rows(index: Index, purged: Set[str]) -> list[Row]:
    return [row for row in read_all_rows(index) if is_touched_by_purge(row.event, row.line, purged)]


def _clean_tracking_refs(memory: Memory) -> dict[str, str]:
    """Take the purged lines out of each remote's journal as last seen. Return the old tips of those that held any.

    A tracking ref keeps the rest of what its remote had, which is what a forced push must put back.
    """
    repo = memory.repo
    old_tips = {}
    for ref, tip in tracking.read_tracked_tips(repo).items():
        lines = [*journal.read_all_lines(repo, tip), *journal.dropped_by_merges(repo, None, tip)]
        clean_tip = replace_purged_lines(memory, tip, lines)
        if clean_tip != tip:
            tracking.track(repo, ref, journal.as_root(repo, clean_tip))
            old_tips[ref] = tip
    return old_tips


def _restart_journal(memory: Memory, purged: Set[str]) -> None:
    """Replace the journal by one without the purged lines or their history, and rebuild the index from it."""
    repo = memory.repo
    last_purge = read_last_purge_line(memory.index)
    tombstones = [last_purge] if last_purge else []

    def rewrite(tip: str | None) -> str | None:
        if not tip:
            return None
        return journal.without_purged(repo, tip, purged, tombstones)

    with locked(repo.state_dir / WRITE_LOCK, WRITE_WAIT_SECONDS):
        memory.close()
        # Deleting rows would leave their text in the file's free pages.
        discard_index(repo.state_dir)
        mending.advance_journal(repo, rewrite)
    memory.refresh()


def _clear_files(repo: Repo, purged: Set[str]) -> None:
    """Clear the logs and caches that may quote what was purged."""
    _clear_usage_log(repo, purged)
    for name in QUOTING_FILES:
        path = repo.state_dir / name
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _clear_usage_log(repo: Repo, purged: Set[str]) -> None:
    """Keep only the counts of other lessons: no one can tell which queries held the text."""
    log = repo.state_dir / USAGE_LOG
    if not log.exists() and not older_half(log).exists():
        return
    kept = []
    for entry in read_usage(repo.state_dir):
        if entry.get("type") == "shown" and entry["id"] not in purged:
            kept.append(f"\n{json.dumps(entry)}")
    replace_file(log, "".join(kept))
    older_half(log).unlink(missing_ok=True)


def _find_quoted_commits(repo: Repo, rows: Iterable[Row]) -> list[str]:
    """Return the commits in this clone whose messages or files these rows quote."""
    commits = set()
    for row in rows:
        event = row.event
        if event.commit and has_text_of_commit(event):
            commits.add(event.commit)
    return list(find_commits(repo, sorted(commits)))


def _find_refs_holding(repo: Repo, lines: Set[bytes]) -> list[str]:
    """Return the refs that name a copy of the journal with any of these lines."""
    refs = read_refs(repo)
    # Only a tip that has this file is a journal.
    tips_by_file = {f"{tip}:{segments.NEWEST}": tip for tip in refs.values()}
    holding = set()
    for file in segments.sizes_of(repo, list(tips_by_file)):
        tip = tips_by_file[file]
        if not lines.isdisjoint(journal.read_all_lines(repo, tip)):
            holding.add(tip)
    return [ref for ref, tip in refs.items() if tip in holding]


def _find_refs_sharing_history(repo: Repo, tips: Sequence[str]) -> list[str]:
    """Return the refs that reach a root commit of any of these tips."""
    if not tips:
        return []
    roots = repo.text("rev-list", "--max-parents=0", *tips, "--").split()
    if not roots:
        return []
    options = [f"--contains={root}" for root in roots]
    return repo.text("for-each-ref", "--format=%(refname)", *options).split()
