"""What purge tombstones do to a line. It depends on nothing but their targets, so every clone does the same."""

from collections.abc import Iterable, Set
from typing import TypeGuard

from gitevolve.core.errors import EvolveError
from gitevolve.memory.events.base import Event, content_id
from gitevolve.memory.events.codec import encode_event, try_parse_event
from gitevolve.memory.events.lesson_events import TombstoneEvent


def is_purge(event: Event | None) -> TypeGuard[TombstoneEvent]:
    return isinstance(event, TombstoneEvent) and event.purge


def find_purges(lines: Iterable[bytes]) -> dict[bytes, str]:
    """Return each line that is a purge tombstone, with its target."""
    targets = {}
    for line in lines:
        # Most lines need no parsing.
        if b'"purge"' not in line:
            continue
        event = try_parse_event(line)
        if is_purge(event):
            targets[line] = event.target
    return targets


def mark_line(line: bytes) -> str:
    """Return the purge target for one line alone, which leaves its id free to be used again."""
    return f"line:{content_id(line.hex())}"


def list_marks(event: Event, line: bytes) -> set[str]:
    """Return every purge target that would drop this line or change it."""
    return _list_dropping_marks(event, line) | event.quoted_marks()


def apply_purges(event: Event, line: bytes, purged: Set[str]) -> Event | None:
    """Return what the purges leave of an event.

    That is None if it must go, a copy if it only quotes what was purged, and otherwise `event` itself.
    """
    if not purged or is_purge(event):
        return event
    if not purged.isdisjoint(_list_dropping_marks(event, line)):
        return None
    return event.without_purged_text(purged)


def is_touched_by_purge(event: Event, line: bytes, purged: Set[str]) -> bool:
    """Return whether the purges drop this line or change it."""
    return apply_purges(event, line, purged) is not event


def apply_purges_to_line(line: bytes, purged: Set[str]) -> bytes | None:
    """Return what the purges leave of a line; None if it must go. A damaged line is given back as it is."""
    if not purged:
        return line
    event = try_parse_event(line)
    if event is None:
        return line
    remains = apply_purges(event, line, purged)
    if remains is event:
        return line
    if remains is None:
        return None
    try:
        return encode_event(remains)
    except EvolveError:
        # Another writer's line may no longer fit once it is in our spelling.
        return None


def has_text_of_commit(event: Event) -> bool:
    """Return whether an event quotes its commit's message or files."""
    return bool(event.commit and event.private_texts())


def _list_dropping_marks(event: Event, line: bytes) -> set[str]:
    return {mark_line(line), *event.purge_ids()}
