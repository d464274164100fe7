"""What may leave for a remote, and the notes that go with it."""

import json
from collections.abc import Iterable, Set
from typing import NamedTuple

from gitevolve.git.commits import shallow_boundary
from gitevolve.memory.erasure import cleansed, is_purge
from gitevolve.memory.events.base import wrap_event
from gitevolve.memory.events.legacy import COMMIT, KEY, encode, is_current
from gitevolve.memory.events.legacy_evidence import Event
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.ingest import line_digest
from gitevolve.memory.lessons import Lesson, lessons_from
from gitevolve.memory.lookup import find
from gitevolve.memory.notes import note_for
from gitevolve.memory.outcomes import outcome_of
from gitevolve.memory.redact.stored import event_without_secrets
from gitevolve.memory.store import Memory, noted_commits
from gitevolve.sync import remote
from gitevolve.sync.ledger import (
    LOCAL_TYPES,
    MAY_LEAVE,
    OWED,
    UNJUDGED,
    UNNEEDED,
    UNTIL_ALL_PUSHED,
    UNTIL_NAMED,
    Ledger,
)
from gitevolve.sync.unpushed_words import drafts_of, quotes_draft, without_private_titles

TEAM_ORIGINS = ("remember", "proposal")
PRIVATE_ORIGINS = ("command", "conversation", "import")


class Parcel(NamedTuple):
    lines: list[bytes]
    notes: dict[str, str]


class SharedIndex(Index):
    """The events as the remote has them, so that a fold over it can reveal nothing else."""

    def __init__(self, index: Index, ledger: Ledger) -> None:
        vars(self).update(vars(index))
        self._ledger = ledger

    def _events(self, condition: str, *parameters: object) -> list[Event]:
        query = f"SELECT seq, line FROM events WHERE ({condition}) AND +type NOT IN {LOCAL_TYPES}"
        return [wrap_event(json.loads(line)) for seq, line in self.execute(query, parameters) if self._ledger.has(seq)]


def pack(memory: Memory, ledger: Ledger, branches: set[str], named: Iterable[str]) -> Parcel:
    """All that may leave now, given the remote's branch tips. The ledger is left as it will be once that has."""
    shared, purged = SharedIndex(memory.index, ledger), memory.purged()
    _wake_pushed(memory, ledger, branches)
    wanted = [seq for name in named for seq in _named_lines(memory, name)]
    ledger.catch_up(memory.index)
    ledger.held |= {seq: OWED for seq in wanted if seq in ledger.held}
    lines, noted = [], set()
    while waiting := _waiting(memory.index, ledger):
        commits = {name for _, event in waiting.values() for name in _commits_to_ask(shared, memory.index, event)}
        pushed = remote.present(memory.repo, commits) - remote.between(memory.repo, branches, commits)
        names: set[str] = set()
        for seq, (line, event) in waiting.items():
            awaited = None if ledger.held[seq] == OWED else _judged(memory, shared, event, pushed)
            if awaited or cleansed(event, line, purged) is not event:
                ledger.held[seq] = awaited or UNNEEDED
                _stand_in(memory, event, pushed)
                continue
            if is_current(event) and _send_redacted_copy_instead(memory, ledger, seq, event):
                continue
            del ledger.held[seq]
            lines.append(line)
            if is_current(event):
                names.update((event["id"], event.get("commit", "")))
                noted.update(noted_commits(memory.index, event))
        ledger.wake(names)
    return Parcel(lines, {sha: text for sha in noted if (text := note_for(shared, sha))})


def _send_redacted_copy_instead(memory: Memory, ledger: Ledger, seq: int, event: Event) -> bool:
    """Hold back a line that an earlier release let a secret into, and owe a copy without it. False if it has none."""
    copy = event_without_secrets(event)
    if copy == event:
        return False
    memory.record(copy)
    ledger.catch_up(memory.index)
    ledger.held[seq] = UNNEEDED
    for copy_seq in memory.index.column("SELECT seq FROM events WHERE digest = ?", line_digest(encode(copy))):
        if not ledger.has(copy_seq):
            ledger.held[copy_seq] = OWED
    return True


def _waiting(index: Index, ledger: Ledger) -> dict[int, tuple[bytes, Event]]:
    ledger.catch_up(index)
    numbers = json.dumps(sorted(seq for seq, why in ledger.held.items() if why in (UNJUDGED, OWED)))
    waiting = {}
    query = "SELECT seq, digest, line FROM json_each(?) CROSS JOIN events ON seq = value"
    for seq, digest, line in index.execute(query, (numbers,)):
        # One damaged page must not reach the whole team. `open_memory` answers this by discarding the index.
        if digest != line_digest(line):
            raise ValueError("a line in the index does not match its digest")
        waiting[seq] = line, json.loads(line)
    # A lesson is judged after those whose titles it lists, in whatever order the index was built.
    return dict(sorted(waiting.items(), key=lambda item: _count_of_earlier(item[1][1])))


def _count_of_earlier(event: Event) -> int:
    return len(event.get("earlier", [])) if _is_commit_lesson(event) else 0


def _is_commit_lesson(event: Event) -> bool:
    return is_current(event) and event["type"] == "lesson" and bool(event.get("commit"))


def _wake_pushed(memory: Memory, ledger: Ledger, branches: set[str]) -> None:
    """Only the commits that the remote has gained are walked, however many lines wait."""
    awaited, boundary = ledger.awaited(), sorted(shallow_boundary(memory.repo))
    if boundary != ledger.boundary:
        ledger.wake(awaited)
    elif awaited:
        ledger.wake(remote.between(memory.repo, ledger.branches, branches - set(ledger.branches)))
    ledger.wake({UNTIL_ALL_PUSHED})
    ledger.branches, ledger.boundary = sorted(branches), boundary


def _commits_to_ask(shared: Index, index: Index, event: Event) -> list[str]:
    """An old commit takes a long walk to find, which is spared where the remote's journal names it already."""
    commits = [event[key] for key in ("commit", "target") if _is_commit(event.get(key))]
    commits += [sha for change in _quoted_changes(index, event) for sha in change]
    commits += drafts_of(index, event) if _is_commit_lesson(event) and event["revision"] else []
    return [name for name in commits if name == event.get("commit") or not _knows(shared, name)]


def _judged(memory: Memory, shared: Index, event: Event, pushed: Set[str]) -> str | None:
    """As `_awaited`, and the words of a lesson are weighed too."""
    index = memory.index
    if (awaited := _awaited(shared, index, event, pushed)) or not _is_commit_lesson(event):
        return awaited
    if event["revision"] and quotes_draft(
        memory.repo, shared, index, event, lambda c: c in pushed or _knows(shared, c)
    ):
        return UNTIL_NAMED
    if (copy := without_private_titles(shared, index, event)) != event:
        memory.record(copy)
        return UNNEEDED
    return None


def _awaited(shared: Index, index: Index, event: Event, pushed: Set[str]) -> str | None:
    """None if the event may leave. A line of another version is held to the same rules."""
    commit, target, event_type = event.get("commit"), event.get("target"), event.get("type")
    if is_purge(event) or event_type in LOCAL_TYPES:
        # A purge tombstone leaves when the remote is found to hold what it covers.
        return UNNEEDED
    if event_type == "decision" or (event_type == "lesson" and not commit and event.get("origin") in TEAM_ORIGINS):
        quoted = (any(sha in pushed or _knows(shared, sha) for sha in one) for one in _quoted_changes(index, event))
        return None if all(quoted) else UNTIL_ALL_PUSHED
    if event_type == "lesson" and (not commit or event.get("origin") in PRIVATE_ORIGINS):
        # Once named, a lesson's later revisions follow it.
        return None if is_current(event) and not commit and shared.with_id(event["id"]) else UNTIL_NAMED
    if event_type != "tombstone" and not _is_commit(commit):
        return UNTIL_NAMED
    if _is_commit(commit) and commit not in pushed:
        return commit
    if not (isinstance(target, str) and KEY.fullmatch(target)):
        return None if target is None else UNTIL_NAMED
    # A message may cite a rule by a name that memory does not know.
    is_from_message = event.get("rel") == "cites" and not index.with_id(target)
    return None if target in pushed or is_from_message or _knows(shared, target) else target


def _quoted_changes(index: Index, event: Event) -> list[list[str]]:
    """A lesson from a proposal quotes the fixes behind it. For each, the commits that have carried it."""
    if not (is_current(event) and event["type"] == "lesson" and KEY.fullmatch(name := str(event.get("proposal", "")))):
        return []
    evidence = json.dumps([proposal["evidence"] for proposal in index.with_id(name) if proposal["type"] == "proposal"])
    changes = filter(None, (outcome_of(index, sha) for sha in set(COMMIT.findall(evidence))))
    return [list(filter(_is_commit, change.events)) for change in changes]


def _knows(shared: Index, name: str) -> bool:
    return any(name in (event["id"], event.get("commit")) for event in shared.about(name))


def _stand_in(memory: Memory, held: Event, pushed: Set[str]) -> None:
    """A commit rewritten before its push has only a link, which names its unpushed predecessor. It gets an outcome."""
    if not (is_current(held) and held["type"] == "link" and "reading" in held and held["commit"] in pushed):
        return
    if not any(event["type"] == "outcome" for event in memory.index.about(held["commit"])):
        memory.record(_as_outcome(held))


def _as_outcome(link: Event) -> Event:
    """Byte for byte the line of a clone that learns the commit afresh."""
    items = [(key, value) for key, value in link["reading"].items() if key != "type"]
    position = next((number for number, (key, _) in enumerate(items) if key == "id"), 0)
    return dict([*items[:position], ("type", "outcome"), *items[position:]]) | {
        "v": link["v"],
        "commit": link["commit"],
    }


def _named_lines(memory: Memory, name: str) -> list[int]:
    """A lesson as it now reads, or an outcome with its verdicts and lessons. A failure's lesson takes its verdict."""
    thing, index = find(memory, name), memory.index
    if isinstance(thing, Lesson):
        source, events = thing.source if thing.event["origin"] == "rollback" else None, [thing.event]
    else:
        source, events = thing, [lesson.event for lesson in lessons_from(index, thing)]
    if source:
        for link in (e for e in source.events[source.key] if e.get("commit") == source.key):
            _stand_in(memory, link, {source.key})
        events += [event for event in index.about(source.key) if event["type"] in ("outcome", "verdict")]
    query = f"SELECT seq, line FROM events WHERE id = ? AND {MAY_LEAVE}"
    rows = ((event, row) for event in events for row in index.execute(query, (event["id"],)))
    return [seq for event, (seq, line) in rows if json.loads(line) == event]


def _is_commit(name: object) -> bool:
    return isinstance(name, str) and bool(COMMIT.fullmatch(name))
