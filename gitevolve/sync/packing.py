"""Gathering the lines that may leave for a remote, and the notes that go with them."""

from collections.abc import Iterable, Set
from typing import NamedTuple

from gitevolve.git.commits import shallow_boundary
from gitevolve.git.repo import Repo
from gitevolve.memory.erasure import is_touched_by_purge
from gitevolve.memory.events.base import Event, Sharing, of_type, wrap_event
from gitevolve.memory.events.change_events import LinkEvent, OutcomeEvent, VerdictEvent
from gitevolve.memory.events.codec import encode_event
from gitevolve.memory.events.fields import Json
from gitevolve.memory.events.lesson_events import Origin
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.journal_rows import find_row, read_rows, read_rows_with_id
from gitevolve.memory.lessons import Lesson, lessons_from
from gitevolve.memory.lookup import find
from gitevolve.memory.notes import note_for
from gitevolve.memory.outcomes import Outcome
from gitevolve.memory.redact.stored import event_without_secrets
from gitevolve.memory.store import Memory, find_noted_commits
from gitevolve.sync.ledger import Hold, Ledger, Reason
from gitevolve.sync.remote import list_commits_between
from gitevolve.sync.sharing import RemoteState, is_lesson_of_commit, judge_event


class Parcel(NamedTuple):
    lines: list[bytes]
    # By commit.
    notes: dict[str, str]


class Candidate(NamedTuple):
    """A line that the remote lacks."""

    number: int
    line: bytes
    event: Event


def pack(memory: Memory, ledger: Ledger, branches: set[str], named: Iterable[str]) -> Parcel:
    """Return all that may leave now, given the remote's branch tips. The ledger is left as it will be once that has."""
    remote = RemoteState(memory, ledger, branches)
    purged = memory.purged()
    _wake_for_pushed_commits(memory.repo, ledger, branches)
    _owe_named_lines(memory, ledger, named)

    lines = []
    noted = set()
    # A line that leaves may free others that name it, so this goes round until none is left to judge.
    while candidates := _read_candidates(memory.index, ledger):
        remote.look_up_commits(candidate.event for candidate in candidates)
        sent_keys = set()
        for candidate in candidates:
            if _hold_back(memory, ledger, remote, candidate, purged):
                continue
            del ledger.held[candidate.number]
            lines.append(candidate.line)
            event = candidate.event
            # What a line of an unknown type names cannot be trusted.
            if event.TYPE:
                sent_keys.update([event.id, event.commit or event.id])
                noted.update(find_noted_commits(memory.index, event))
        ledger.wake(sent_keys)
    return Parcel(lines, _write_notes(remote.index, noted))


def _wake_for_pushed_commits(repo: Repo, ledger: Ledger, branches: set[str]) -> None:
    """Wake the lines that wait for a commit which the remote has gained. Only those commits are walked."""
    awaited = ledger.list_awaited()
    boundary = sorted(shallow_boundary(repo))
    if boundary != ledger.boundary:
        # The same tips now reach other commits.
        ledger.wake(awaited)
    elif awaited:
        new_tips = branches - set(ledger.branches)
        ledger.wake(list_commits_between(repo, ledger.branches, new_tips))
    ledger.wake({Hold.UNTIL_ALL_PUSHED})
    ledger.branches = sorted(branches)
    ledger.boundary = boundary


def _owe_named_lines(memory: Memory, ledger: Ledger, names: Iterable[str]) -> None:
    """Let what the user has named with `--share` leave unjudged."""
    numbers = []
    for name in names:
        for event in _find_named_events(memory, name):
            for row in read_rows_with_id(memory.index, event.id):
                # Other versions of it may hold words that the user has not seen.
                if row.event.data == event.data:
                    numbers.append(row.number)
    ledger.add_new_rows(memory.index)
    for number in numbers:
        if number in ledger.held:
            ledger.held[number] = Hold.OWED


def _find_named_events(memory: Memory, name: str) -> list[Event]:
    """Return a lesson as it now reads, or an outcome with its verdicts and lessons."""
    named = find(memory, name)
    if not isinstance(named, Lesson):
        lessons = [lesson.event for lesson in lessons_from(memory.index, named)]
        return [*lessons, *_find_outcome_and_verdicts(memory, named)]
    # A failure's lesson holds only with its verdict.
    if named.source and named.event.origin == Origin.ROLLBACK:
        return [named.event, *_find_outcome_and_verdicts(memory, named.source)]
    return [named.event]


def _find_outcome_and_verdicts(memory: Memory, outcome: Outcome) -> list[Event]:
    for event in outcome.events[outcome.key]:
        if event.commit == outcome.key:
            _record_outcome_for_link(memory, event)
    about = memory.index.about(outcome.key)
    return [event for event in about if isinstance(event, OutcomeEvent | VerdictEvent)]


def _read_candidates(index: Index, ledger: Ledger) -> list[Candidate]:
    """Return the lines that are to be judged, or are owed."""
    ledger.add_new_rows(index)
    numbers = sorted(ledger.list_held_for({Hold.UNJUDGED, Hold.OWED}))
    # These are checked against their digests: one damaged page of the index must not reach the whole team.
    rows = read_rows(index, numbers)
    candidates = [Candidate(row.number, row.line, row.event) for row in rows]
    # A lesson is judged after those whose titles it lists, in whatever order the index was built.
    return sorted(candidates, key=_count_earlier_titles)


def _count_earlier_titles(candidate: Candidate) -> int:
    if is_lesson_of_commit(candidate.event):
        return len(candidate.event.earlier)
    return 0


def _hold_back(memory: Memory, ledger: Ledger, remote: RemoteState, candidate: Candidate, purged: Set[str]) -> bool:
    """Return whether a line must stay. If so, the ledger says why, and any line that goes in its place is recorded."""
    event = candidate.event
    reason: Reason | None = None
    if event.sharing() is Sharing.NEVER:
        reason = Hold.UNNEEDED
    elif ledger.held[candidate.number] != Hold.OWED:
        reason = judge_event(memory, remote, event)
    if not reason and is_touched_by_purge(event, candidate.line, purged):
        reason = Hold.UNNEEDED
    if not reason:
        return _replace_with_redacted_copy(memory, ledger, candidate)

    ledger.held[candidate.number] = reason
    if event.commit in remote.pushed:
        _record_outcome_for_link(memory, event)
    return True


def _replace_with_redacted_copy(memory: Memory, ledger: Ledger, candidate: Candidate) -> bool:
    """Hold back a line that an earlier release let a secret into, and owe a copy without it. False if it has none."""
    event = candidate.event
    # A line of an unknown type only ever goes back to a remote that had it, and goes as it came.
    if not event.TYPE:
        return False
    redacted = event_without_secrets(event.data)
    if redacted == event.data:
        return False
    copy = wrap_event(redacted)
    memory.record(copy)
    ledger.add_new_rows(memory.index)
    ledger.held[candidate.number] = Hold.UNNEEDED
    row = find_row(memory.index, encode_event(copy))
    if row and not ledger.is_on_remote(row.number):
        ledger.held[row.number] = Hold.OWED
    return True


def _record_outcome_for_link(memory: Memory, event: Event) -> None:
    """Give a commit an outcome event of its own, if this is the link that holds its outcome.

    A commit that was rewritten before its push has only that link, which names its unpushed predecessor and so stays.
    """
    if not isinstance(event, LinkEvent) or event.own_outcome is None:
        return
    if of_type(memory.index.about(event.commit), OutcomeEvent):
        return
    memory.record(_take_outcome_from_link(event, event.own_outcome))


def _take_outcome_from_link(link: LinkEvent, own_outcome: OutcomeEvent) -> OutcomeEvent:
    """Return, byte for byte, the outcome of a clone that learns the link's commit afresh."""
    data: Json = {}
    for key, value in own_outcome.data.items():
        # There `type` stands just before `id`.
        if key == "id":
            data["type"] = OutcomeEvent.TYPE
        if key != "type":
            data[key] = value
    data["v"] = link.data["v"]
    outcome = OutcomeEvent(data)
    outcome.commit = link.commit
    return outcome


def _write_notes(remote_index: Index, commits: Iterable[str]) -> dict[str, str]:
    """Return the note of each of these commits that has one, drawn only from what the remote will have."""
    notes = {}
    for commit in commits:
        note = note_for(remote_index, commit)
        if note:
            notes[commit] = note
    return notes
