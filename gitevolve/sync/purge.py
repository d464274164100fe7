"""Taking text out of memory for good: out of the journal, its history, and all that was drawn from them."""

import json
import shutil
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from gitevolve.core.errors import ERROR_LOG
from gitevolve.core.files import replace_file
from gitevolve.core.jsonl import older_half
from gitevolve.core.lock import locked
from gitevolve.git.commits import find_commits
from gitevolve.git.refs import read_refs
from gitevolve.git.repo import Repo
from gitevolve.memory import journal, mending, segments, tracking
from gitevolve.memory.erasure import cleansed, has_text_of_commit, marks_of, purge_tombstone, readable
from gitevolve.memory.events.legacy import content_id
from gitevolve.memory.events.legacy_evidence import Event
from gitevolve.memory.index.database import MIN_ABBREVIATION, Index, discard_index
from gitevolve.memory.lessons import Lesson
from gitevolve.memory.lookup import NotFound, find
from gitevolve.memory.store import IS_PURGE, WRITE_LOCK, WRITE_WAIT_SECONDS, Memory
from gitevolve.memory.tracking import SYNC_LOCK, TRACKING
from gitevolve.memory.usage import USAGE_LOG, read_usage
from gitevolve.sync.copies import copies_of

# Under the state folder: logs and caches that may quote a lesson, a query or a command's output.
QUOTING_FILES = (ERROR_LOG, f"{ERROR_LOG}.old", "report.html", "swaps.json", "failures", "conversations")

Struck = list[tuple[Event, bytes]]


class Erased(NamedTuple):
    events: int
    # Whose own messages and files are beyond a purge.
    commits: list[str]
    # The user's refs that still reach the old journal.
    other_refs: list[str]
    # Each tracking ref that held some of it, and where it stood.
    tracked: dict[str, str]


def purge(memory: Memory, name: str) -> tuple[str, Erased]:
    """Gives the id that `name` stood for. Repeating it finishes a purge that was cut short."""
    memory.require_writable()
    purged_id, targets = _targets(memory, name)
    with locked(memory.repo.state_dir / SYNC_LOCK, WRITE_WAIT_SECONDS):
        memory.refresh()
        memory.record(*map(purge_tombstone, sorted(targets - memory.purged())))
        return purged_id, erase(memory)


def erase(memory: Memory) -> Erased:
    """Carry out the purge tombstones, this clone's or another's, on all that is here. Hold the sync lock."""
    repo = memory.repo
    with memory.writing():
        purged = memory.purged()
        doomed = [event for event, line in _every_event(memory.index) if cleansed(event, line, purged) is None]
        memory.record(*map(purge_tombstone, sorted(copies_of(memory.index, doomed) - purged)))
        purged = memory.purged()
        struck = _struck(_every_event(memory.index), purged)
    _, old_tip = journal.read_tips(repo)
    tracked = {ref: tip for ref, tip in tracking.tracked_tips(repo).items() if _retrack(memory, ref, tip)}
    # The journal comes last: while it holds the lines, a run that was cut short is found and finished.
    if struck:
        _clear_files(repo, purged)
        _restart_journal(memory, purged)
    expire_reflogs(repo)
    commits = find_commits(repo, sorted({event["commit"] for event, _ in struck if has_text_of_commit(event)}))
    other_refs = _refs_sharing_history(repo, list(tracked.values()))
    if struck and old_tip:
        other_refs += _refs_sharing_history(repo, [old_tip]) + _refs_holding(repo, {line for _, line in struck})
    return Erased(len(struck), list(commits), sorted(set(other_refs)), tracked)


def cleaned(memory: Memory, tip: str, lines: Iterable[bytes]) -> str:
    """If any of `lines`, which a remote holds, was purged: a commit on its tip with tombstones in their place."""
    purged = memory.purged()
    events = ((readable(line), line) for line in (lines if purged else ()))
    if not (struck := _struck(((event, line) for event, line in events if event), purged)):
        return tip
    # Only these: the other tombstones would tell of things that the remote never had.
    marks = json.dumps(list(purged & set().union(*(marks_of(event, line) for event, line in struck))))
    query = "SELECT min(line) FROM events WHERE target IN (SELECT value FROM json_each(?)) AND +type = 'tombstone'"
    tombstones = memory.index.column(f"{query} AND {IS_PURGE} GROUP BY target", marks)
    return journal.without_purged(memory.repo, tip, purged, tombstones)


def expire_reflogs(repo: Repo) -> None:
    """Of our own refs, and of no others."""
    refs = read_refs(repo, journal.NOTES_REF, journal.JOURNAL_REF, TRACKING)
    journal.wait_out_locks(repo, refs)
    if logged := [ref for ref in refs if repo.ask("reflog", "exists", ref) is not None]:
        repo.run("reflog", "expire", "--expire=all", "--expire-unreachable=all", *logged)
    # Only the reflogs keep the remotes' tips, which are clean by now, from being pruned.
    tracking.summarise(repo)


def _targets(memory: Memory, name: str) -> tuple[str, set[str]]:
    try:
        thing = find(memory, name)
    except NotFound:
        commit = find_commits(memory.repo, [name]).get(name)
        prefix = content_id("outcome", commit) if commit else name.lower()
        earlier = [target for target in memory.purged() if target.startswith(prefix) and ":" not in target]
        if len(earlier) != 1 or len(prefix) < MIN_ABBREVIATION:
            raise
        return commit or earlier[0], set()
    if isinstance(thing, Lesson):
        return thing.id, copies_of(memory.index, [thing.event])
    return thing.key, copies_of(memory.index, [thing.line])


def _every_event(index: Index) -> Iterator[tuple[Event, bytes]]:
    return ((json.loads(line), line) for (line,) in index.execute("SELECT line FROM events WHERE problem IS NULL"))


def _struck(events: Iterable[tuple[Event, bytes]], purged: Set[str]) -> Struck:
    return [(event, line) for event, line in events if cleansed(event, line, purged) is not event]


def _retrack(memory: Memory, ref: str, tip: str) -> bool:
    """A tracking ref keeps the rest of what its remote had, which is what a forced push must put back."""
    repo = memory.repo
    lines = [*journal.difference(repo, None, tip).gained, *journal.dropped_by_merges(repo, None, tip)]
    if (clean := cleaned(memory, tip, lines)) != tip:
        tracking.track(repo, ref, journal.as_root(repo, clean))
    return clean != tip


def _restart_journal(memory: Memory, purged: Set[str]) -> None:
    repo = memory.repo
    last = memory.index.column(f"SELECT line FROM events WHERE type = 'tombstone' AND {IS_PURGE} ORDER BY seq")[-1:]
    with locked(repo.state_dir / WRITE_LOCK, WRITE_WAIT_SECONDS):
        memory.close()
        # Deleting rows would leave their text in the file's free pages.
        discard_index(repo.state_dir)
        mending.advance_journal(repo, lambda tip: tip and journal.without_purged(repo, tip, purged, last))
    memory.refresh()


def _clear_files(repo: Repo, purged: Set[str]) -> None:
    """Of the usage log, only the counts of other lessons stay: no one can tell which queries held the text."""
    usage = repo.state_dir / USAGE_LOG
    if usage.exists() or older_half(usage).exists():
        counts = [one for one in read_usage(repo.state_dir) if one.get("type") == "shown" and one["id"] not in purged]
        replace_file(usage, "".join(f"\n{json.dumps(one)}" for one in counts))
    for path in (older_half(usage), *(repo.state_dir / name for name in QUOTING_FILES)):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def _refs_holding(repo: Repo, lines: Set[bytes]) -> list[str]:
    """Return the refs that name a copy of the journal with any of these lines."""
    tips = {f"{tip}:{segments.NEWEST}": tip for tip in read_refs(repo).values()}
    journals = [tips[name] for name in segments.sizes_of(repo, list(tips))]
    holding = {tip for tip in journals if not lines.isdisjoint(journal.difference(repo, None, tip).gained)}
    return [ref for ref, tip in read_refs(repo).items() if tip in holding]


def _refs_sharing_history(repo: Repo, tips: Sequence[str]) -> list[str]:
    roots = repo.text("rev-list", "--max-parents=0", *tips, "--").split() if tips else []
    options = [f"--contains={root}" for root in roots]
    return repo.text("for-each-ref", "--format=%(refname)", *options).split() if roots else []
