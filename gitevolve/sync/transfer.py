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
from gitevolve.memory.erasure import cleansed_line, purges_among
from gitevolve.memory.events.legacy import DamagedLine, is_current, parse
from gitevolve.memory.events.legacy_evidence import Event
from gitevolve.memory.store import WRITE_WAIT_SECONDS, Memory
from gitevolve.sync import purge
from gitevolve.sync import remote as transport
from gitevolve.sync.authorship import as_user
from gitevolve.sync.ledger import LOCAL_TYPES, UNNEEDED, Ledger, load_ledger
from gitevolve.sync.remote import LostRace, Remote
from gitevolve.sync.sharing import Parcel, pack

ATTEMPTS = 10


class Request(NamedTuple):
    remote: Remote
    pull_only: bool = False
    dry_run: bool = False
    # Lessons and outcomes to send although they would stay local.
    share: Sequence[str] = ()


@dataclass
class Synced:
    received: int = 0
    sent: list[bytes] = field(default_factory=list)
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


class Rehearsed(Exception):
    """Ends a dry run's write, so that none of it is kept."""


def sync(memory: Memory, request: Request) -> Synced:
    result = Synced()
    with locked(memory.repo.state_dir / tracking.SYNC_LOCK, WRITE_WAIT_SECONDS):
        for attempt in range(1, ATTEMPTS):
            with suppress(LostRace):
                return _attempt(memory, request, result)
            time.sleep(random.uniform(0, 0.1 * attempt))
        return _attempt(memory, request, result)


def commands_after_purge(memory: Memory, erased: purge.Erased) -> dict[str, str | None]:
    """For each remote that has been synced with and holds purged text, the forced push that takes it out.

    Each is read again for a fresh lease. One that cannot be reached is taken to be as it was.
    """
    repo, commands = memory.repo, dict[str, str | None]()
    remotes = transport.synced_remotes(repo)
    for remote in remotes:
        try:
            command = sync(memory, Request(remote, pull_only=True)).command
        except EvolveError:
            tip = erased.tracked.get(remote.tracking_ref)
            command = _offline_command(repo, remote, tip) if tip else None
        if command:
            commands[remote.name] = command
    # A remote that was only ever given by its URL is known here by a hash.
    return commands | dict.fromkeys(erased.tracked.keys() - {remote.tracking_ref for remote in remotes})


def _offline_command(repo: Repo, remote: Remote, tip: str) -> str:
    with locked(repo.state_dir / tracking.SYNC_LOCK, WRITE_WAIT_SECONDS):
        root = _track_replacement(repo, remote)
    return transport.replacing_command(repo, remote, tip, root)


def _track_replacement(repo: Repo, remote: Remote) -> str:
    """Make the tracked root commit the user's own, since a forced push is to send it. Returns it."""
    seen = str(_seen(repo, remote))
    root = seen
    # A key that is not at hand must not hold up a purge. The next sync prints the command afresh.
    with suppress(EvolveError):
        root = as_user(repo, seen)
    _track(repo, remote, seen, root)
    return root


def _attempt(memory: Memory, request: Request, result: Synced) -> Synced:
    repo, remote = memory.repo, request.remote
    listing, seen = transport.ask(repo, remote), _seen(repo, remote)
    incoming = _fetch(repo, remote, seen, listing.journal)
    memory.refresh()
    ledger = load_ledger(memory.index, remote.tracking_ref, seen)
    fetching = not (request.pull_only or ledger.is_settled(memory.index))
    branches = set() if request.pull_only else transport.branch_tips(repo, remote, listing, fetching)
    if request.dry_run:
        with suppress(Rehearsed), memory.writing():
            _take(memory, purges_among([*incoming.gained, *incoming.dropped]), result)
            ledger = _pull(memory, remote, seen, _cleaned(memory, seen, incoming), result)
            _pack(memory, request, ledger, branches, result)
            raise Rehearsed
        return result
    if _follow_purges(memory, ledger, incoming, result):
        seen = _seen(repo, remote)
        incoming = _compared(repo, seen, listing.journal)
    incoming = _cleaned(memory, seen, incoming)
    with memory.writing():
        ledger, index = _pull(memory, remote, seen, incoming, result), memory.index
        parcel = _pack(memory, request, ledger, branches, result)
    seen = _track(repo, remote, seen, ledger.tip)
    tip = listing.journal if request.pull_only else _push(repo, remote, listing.journal, incoming.tip, parcel)
    if parcel.lines and tip:
        ledger.tip = _track(repo, remote, seen, journal.as_root(repo, tip) if incoming.tainted else tip)
    if incoming.tainted:
        ledger.tip = _track_replacement(repo, remote)
    with memory.writing():
        # Line numbers mean nothing in an index that has been rebuilt meanwhile.
        if memory.index is index and tip:
            ledger.save(index, remote.tracking_ref)
    if incoming.tainted:
        purge.expire_reflogs(repo)
        result.command = transport.replacing_command(repo, remote, str(tip), str(ledger.tip))
    return result


def _seen(repo: Repo, remote: Remote) -> str | None:
    return tracking.tracked_tips(repo).get(remote.tracking_ref)


def _fetch(repo: Repo, remote: Remote, seen: str | None, tip: str | None) -> Incoming:
    if tip in (None, seen):
        return _compared(repo, seen, tip)
    transport.fetch_journal(repo, remote, str(tip), seen)
    with suppress(GitError):
        if segments.MISSING not in (incoming := _compared(repo, seen, tip)).gained:
            return incoming
    transport.fetch_journal(repo, remote, str(tip), seen, again=True)
    return _compared(repo, seen, tip)


def _compared(repo: Repo, seen: str | None, tip: str | None) -> Incoming:
    """By content: a tip that descends from ours may still have lost lines."""
    gained, lost = journal.difference(repo, seen, tip)
    if dropped := journal.dropped_by_merges(repo, seen, tip):
        at_tip = set(journal.difference(repo, None, tip).gained)
        dropped = [line for line in dropped if line not in at_tip]
    return Incoming(tip, gained, lost, dropped, bool(tip and journal.holds_purged_history(repo, seen, tip)))


def _follow_purges(memory: Memory, ledger: Ledger, incoming: Incoming, result: Synced) -> bool:
    """Tombstones are taken before anything else. True if they moved a tracking ref."""
    _take(memory, purges_among([*incoming.gained, *incoming.dropped]), result)
    if not memory.purged(since=ledger.seq):
        return False
    erased = purge.erase(memory)
    result.purged += erased.events
    return bool(erased.tracked)


def _cleaned(memory: Memory, seen: str | None, incoming: Incoming) -> Incoming:
    """As if the remote had already taken the commit that replaces its purged lines with tombstones."""
    # Once its history is marked, another commit would only spoil the lease of a pending forced push.
    lines = incoming.gained if incoming.tainted else [*incoming.gained, *incoming.dropped]
    if not incoming.tip or (tip := purge.cleaned(memory, incoming.tip, lines)) == incoming.tip:
        return incoming
    return Incoming(tip, *journal.difference(memory.repo, seen, tip), incoming.dropped, tainted=True)


def _pull(memory: Memory, remote: Remote, seen: str | None, incoming: Incoming, result: Synced) -> Ledger:
    repo, index, purged = memory.repo, memory.index, memory.purged()
    ledger = load_ledger(index, remote.tracking_ref, seen)
    there = incoming.gained if ledger.tip or not seen else journal.difference(repo, None, incoming.tip).gained
    _take(memory, [*there, *incoming.dropped], result)
    ledger.catch_up(index)
    ledger.lost(index, filter(None, (cleansed_line(line, purged) for line in (*incoming.lost, *incoming.dropped))))
    ledger.found(index, there)
    # Where the remote's ref is gone, the tracking ref stays as the record of what to put back.
    if incoming.tip:
        # A tainted history is never kept here, so a root commit with the same files stands for it.
        ledger.tip = journal.as_root(repo, incoming.tip) if incoming.tainted else incoming.tip
        ledger.save(index, remote.tracking_ref)
    return ledger


def _take(memory: Memory, lines: Iterable[bytes], result: Synced) -> None:
    if not lines:
        return
    with memory.writing():
        for line in lines:
            try:
                result.received += memory.take(line, _admitted(line))
            except DamagedLine as damage:
                result.refused[damage.cause] += 1


def _admitted(line: bytes) -> Event:
    if line in (segments.CUT_SHORT, segments.MISSING):
        raise DamagedLine(line.decode())
    event = parse(line)
    # No clone sends these, and a proposal names a file that accepting it would write.
    if is_current(event) and event["type"] in LOCAL_TYPES:
        raise DamagedLine(f"{event['type']} events are never shared")
    return event


def _pack(memory: Memory, request: Request, ledger: Ledger, branches: set[str], result: Synced) -> Parcel:
    if request.pull_only:
        return Parcel([], {})
    parcel = pack(memory, ledger, branches, request.share)
    result.sent, result.held = parcel.lines, sum(why != UNNEEDED for why in ledger.held.values())
    return parcel


def _push(repo: Repo, remote: Remote, there: str | None, base: str | None, parcel: Parcel) -> str | None:
    """Gives the remote's tip afterwards."""
    tip = journal.extended(repo, base and journal.tidied(repo, base), *parcel) if parcel.lines else base
    if tip and tip != there:
        tip = as_user(repo, tip, there)
        transport.push_journal(repo, remote, tip)
    return tip


def _track(repo: Repo, remote: Remote, seen: str | None, tip: str | None) -> str | None:
    if tip and tip != seen:
        tracking.track(repo, remote.tracking_ref, tip)
    return tip or seen
