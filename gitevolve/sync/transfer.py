"""One memory for a team: fetch, take the union, and push what may be shared on top of the remote's tip."""

import random
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.lock import locked
from gitevolve.git.repo import GitError, Repo
from gitevolve.memory import journal, segments, tracking
from gitevolve.memory.erasure import apply_purges_to_line, find_purges
from gitevolve.memory.events.base import Event, Sharing
from gitevolve.memory.events.codec import DamagedLine, parse_event
from gitevolve.memory.store import WRITE_WAIT_SECONDS, Memory
from gitevolve.sync import purge
from gitevolve.sync import remote as transport
from gitevolve.sync.ledger import Ledger, load_ledger
from gitevolve.sync.packing import Parcel, pack
from gitevolve.sync.remote import LostRace, Remote

ATTEMPTS = 10
# The longest pause after a lost race grows by this much with each attempt.
PAUSE_SECONDS = 0.1


class Request(NamedTuple):
    remote: Remote
    pull_only: bool = False
    dry_run: bool = False
    # Lessons and outcomes to send although they would stay local.
    share: Sequence[str] = ()


@dataclass
class Synced:
    """What a sync did, over all its attempts."""

    received: int = 0
    sent: list[bytes] = field(default_factory=list)
    # Events that stay local, and may yet leave.
    held: int = 0
    # Incoming lines, by what was wrong with them.
    refused: Counter[str] = field(default_factory=Counter)
    # Events that went because another clone purged them.
    purged: int = 0
    # The forced push that the remote needs, while its history holds purged text.
    command: str | None = None


class Incoming(NamedTuple):
    """The remote's journal against the tracking ref."""

    tip: str | None
    gained: list[bytes]
    lost: list[bytes]
    # In its history but not at its tip.
    dropped: list[bytes]
    # Whether its history holds purged text.
    tainted: bool = False

    @property
    def ever_held(self) -> list[bytes]:
        """The lines that the remote has gained, whether or not it still has them."""
        return [*self.gained, *self.dropped]


class Rehearsed(Exception):
    """Ends a dry run's write, so that none of it is kept."""


def sync(memory: Memory, request: Request) -> Synced:
    """Sync with a remote, and start again whenever another clone gets there first."""
    result = Synced()
    with locked(memory.repo.state_dir / tracking.SYNC_LOCK, WRITE_WAIT_SECONDS):
        for attempt in range(1, ATTEMPTS):
            try:
                _attempt_sync(memory, request, result)
                return result
            except LostRace:
                time.sleep(random.uniform(0, PAUSE_SECONDS * attempt))
        # If the last attempt loses too, the user is told.
        _attempt_sync(memory, request, result)
    return result


def find_commands_after_purge(memory: Memory, erased: purge.Erased) -> dict[str, str | None]:
    """Return, for each remote that has been synced with and holds purged text, the forced push that takes it out.

    Each is read again for a fresh lease. One that cannot be reached is taken to be as it was.
    """
    commands: dict[str, str | None] = {}
    remotes = transport.list_synced_remotes(memory.repo)
    for remote in remotes:
        try:
            command = sync(memory, Request(remote, pull_only=True)).command
        except EvolveError:
            command = _make_offline_command(memory.repo, remote, erased)
        if command:
            commands[remote.name] = command
    configured = {remote.tracking_ref for remote in remotes}
    # A remote that was only ever given by its URL is known here by a hash, so there is no command for it.
    for tracking_ref in erased.tracked.keys() - configured:
        commands[tracking_ref] = None
    return commands


def _make_offline_command(repo: Repo, remote: Remote, erased: purge.Erased) -> str | None:
    old_tip = erased.tracked.get(remote.tracking_ref)
    if not old_tip:
        return None
    with locked(repo.state_dir / tracking.SYNC_LOCK, WRITE_WAIT_SECONDS):
        root = _track_replacement(repo, remote)
    return transport.format_forced_push(repo, remote, old_tip, root)


def _track_replacement(repo: Repo, remote: Remote) -> str:
    """Make the tracked root commit the user's own, since a forced push is to send it. Return it."""
    seen = str(_read_seen_tip(repo, remote))
    try:
        root = transport.rewrite_as_user(repo, seen)
    except EvolveError:
        # A key that is not at hand must not hold up a purge. The next sync prints the command afresh.
        return seen
    _track(repo, remote, seen, root)
    return root


def _attempt_sync(memory: Memory, request: Request, result: Synced) -> None:
    """Sync once, adding to `result`. Raises LostRace if the remote's journal moves meanwhile."""
    repo = memory.repo
    remote = request.remote
    listing = transport.list_refs(repo, remote)
    seen = _read_seen_tip(repo, remote)
    incoming = _fetch(repo, remote, seen, listing.journal)
    memory.refresh()
    ledger = load_ledger(memory.index, remote.tracking_ref, seen)
    branches: set[str] = set()
    if not request.pull_only:
        may_send = not ledger.is_settled(memory.index)
        branches = transport.find_branch_tips(repo, remote, listing, fetching=may_send)
    if request.dry_run:
        _rehearse(memory, request, seen, incoming, branches, result)
        return

    moved_tracking_ref = _follow_purges(memory, ledger, incoming, result)
    if moved_tracking_ref:
        seen = _read_seen_tip(repo, remote)
        incoming = _compare_journals(repo, seen, listing.journal)
    incoming = _without_purged_lines(memory, seen, incoming)
    with memory.writing():
        ledger = _pull(memory, remote, seen, incoming, result)
        ledger_index = memory.index
        parcel = _pack(memory, request, ledger, branches, result)
    seen = _track(repo, remote, seen, ledger.tip)

    tip = listing.journal
    if not request.pull_only:
        tip = _push(repo, remote, listing.journal, incoming.tip, parcel)
    if parcel.lines and tip:
        ledger.tip = _track(repo, remote, seen, _make_keepable(repo, tip, incoming))
    if incoming.tainted:
        ledger.tip = _track_replacement(repo, remote)
    with memory.writing():
        # Row numbers mean nothing in an index that has been rebuilt meanwhile.
        if tip and memory.index is ledger_index:
            ledger.save(ledger_index, remote.tracking_ref)
    if incoming.tainted:
        purge.expire_reflogs(repo)
        result.command = transport.format_forced_push(repo, remote, str(tip), str(ledger.tip))


def _rehearse(
    memory: Memory, request: Request, seen: str | None, incoming: Incoming, branches: set[str], result: Synced
) -> None:
    """Fill in what a sync would receive and send, inside a write that is then thrown away."""
    with suppress(Rehearsed), memory.writing():
        _take_lines(memory, find_purges(incoming.ever_held), result)
        incoming = _without_purged_lines(memory, seen, incoming)
        ledger = _pull(memory, request.remote, seen, incoming, result)
        _pack(memory, request, ledger, branches, result)
        raise Rehearsed


def _read_seen_tip(repo: Repo, remote: Remote) -> str | None:
    """Return where the remote's journal stood when this clone last saw it."""
    return tracking.read_tracked_tips(repo).get(remote.tracking_ref)


def _fetch(repo: Repo, remote: Remote, seen: str | None, tip: str | None) -> Incoming:
    """Fetch the remote's journal if it has moved, and return how it differs from what was last seen."""
    if tip is None or tip == seen:
        return _compare_journals(repo, seen, tip)
    transport.fetch_journal(repo, remote, tip, seen)
    with suppress(GitError):
        incoming = _compare_journals(repo, seen, tip)
        if segments.MISSING not in incoming.gained:
            return incoming
    # A partial clone may hold the commits without their files.
    transport.fetch_journal(repo, remote, tip, seen, again=True)
    return _compare_journals(repo, seen, tip)


def _compare_journals(repo: Repo, seen: str | None, tip: str | None) -> Incoming:
    """Compare two journals by content: a tip that descends from ours may still have lost lines."""
    gained, lost = journal.compare_tips(repo, seen, tip)
    dropped = journal.dropped_by_merges(repo, seen, tip)
    if dropped:
        at_tip = set(journal.read_all_lines(repo, tip))
        dropped = [line for line in dropped if line not in at_tip]
    tainted = tip is not None and journal.holds_purged_history(repo, seen, tip)
    return Incoming(tip, gained, lost, dropped, tainted)


def _follow_purges(memory: Memory, ledger: Ledger, incoming: Incoming, result: Synced) -> bool:
    """Take and carry out the remote's purge tombstones, before anything else. Return whether a tracking ref moved."""
    _take_lines(memory, find_purges(incoming.ever_held), result)
    if not memory.purged(since=ledger.last_row):
        return False
    erased = purge.erase(memory)
    result.purged += erased.events
    return bool(erased.tracked)


def _without_purged_lines(memory: Memory, seen: str | None, incoming: Incoming) -> Incoming:
    """Return what would come in if the remote had already replaced its purged lines with tombstones."""
    if not incoming.tip:
        return incoming
    # Once its history is marked, another commit would only spoil the lease of a pending forced push.
    lines = incoming.gained if incoming.tainted else incoming.ever_held
    clean_tip = purge.replace_purged_lines(memory, incoming.tip, lines)
    if clean_tip == incoming.tip:
        return incoming
    gained, lost = journal.compare_tips(memory.repo, seen, clean_tip)
    return Incoming(clean_tip, gained, lost, incoming.dropped, tainted=True)


def _pull(memory: Memory, remote: Remote, seen: str | None, incoming: Incoming, result: Synced) -> Ledger:
    """Take the remote's lines, and return its ledger brought up to date with what it has and has lost."""
    index = memory.index
    purged = memory.purged()
    ledger = load_ledger(index, remote.tracking_ref, seen)
    on_remote = incoming.gained
    if seen and not ledger.tip:
        # With no ledger, what the remote has gained since does not tell all that it has.
        on_remote = journal.read_all_lines(memory.repo, incoming.tip)
    _take_lines(memory, [*on_remote, *incoming.dropped], result)

    lost = []
    for line in (*incoming.lost, *incoming.dropped):
        remains = apply_purges_to_line(line, purged)
        if remains:
            lost.append(remains)
    ledger.add_new_rows(index)
    ledger.mark_lost(index, lost)
    ledger.mark_on_remote(index, on_remote)
    # Where the remote's ref is gone, the tracking ref stays as the record of what to put back.
    if incoming.tip:
        ledger.tip = _make_keepable(memory.repo, incoming.tip, incoming)
        ledger.save(index, remote.tracking_ref)
    return ledger


def _make_keepable(repo: Repo, tip: str, incoming: Incoming) -> str:
    """Return the commit to track for a tip. A tainted history is never kept here: a root with its files stands in."""
    if incoming.tainted:
        return journal.as_root(repo, tip)
    return tip


def _take_lines(memory: Memory, lines: Iterable[bytes], result: Synced) -> None:
    """Record a remote's lines, counting those that are new and those that are refused."""
    if not lines:
        return
    with memory.writing():
        for line in lines:
            try:
                result.received += memory.take(line, _check_incoming_line(line))
            except DamagedLine as damage:
                result.refused[damage.cause] += 1


def _check_incoming_line(line: bytes) -> Event:
    """Return the event of a remote's line, or raise DamagedLine to refuse it."""
    if line in (segments.CUT_SHORT, segments.MISSING):
        raise DamagedLine(line.decode())
    event = parse_event(line)
    if event.sharing() is Sharing.NEVER:
        raise DamagedLine(f"{event.TYPE} events are never shared")
    return event


def _pack(memory: Memory, request: Request, ledger: Ledger, branches: set[str], result: Synced) -> Parcel:
    if request.pull_only:
        return Parcel(lines=[], notes={})
    parcel = pack(memory, ledger, branches, request.share)
    result.sent = parcel.lines
    result.held = ledger.count_kept_local()
    return parcel


def _push(repo: Repo, remote: Remote, remote_tip: str | None, base: str | None, parcel: Parcel) -> str | None:
    """Push the parcel on top of `base`, and return the remote's tip afterwards.

    `base` is the remote's tip, or the commit on it that replaces its purged lines.
    """
    tip = base
    if parcel.lines:
        parent = journal.cut_up_newest(repo, base) if base else None
        tip = journal.write_extension(repo, parent, parcel.lines, parcel.notes)
    if tip and tip != remote_tip:
        tip = transport.rewrite_as_user(repo, tip, remote_tip)
        transport.push_journal(repo, remote, tip)
    return tip


def _track(repo: Repo, remote: Remote, seen: str | None, tip: str | None) -> str | None:
    """Move the tracking ref from `seen` to `tip`, if there is one. Return where it stands."""
    if not tip:
        return seen
    if tip != seen:
        tracking.track(repo, remote.tracking_ref, tip)
    return tip
