"""What an event is, and what each kind of evidence says of a change."""

from datetime import datetime
from typing import Any

Event = dict[str, Any]
VERSION = 1

EVIDENCE = {
    "uncommitted": ("success", 0.3),
    "committed": ("success", 0.4),
    "merged": ("success", 0.7),
    "validated": ("success", 0.85),
    "fixed": ("success", 0.25),
    "validation_failed": ("failed", 0.2),
    "rolled_back": ("failed", 0.1),
    "reverted": ("failed", 0.1),
}
FAILURES = tuple(name for name, (status, _) in EVIDENCE.items() if status == "failed")
UNVERIFIED = ("uncommitted", "committed")


def seconds(event: Event) -> int:
    """An event's time; 0 for a date that does not exist."""
    try:
        return int(datetime.fromisoformat(event["timestamp"]).timestamp())
    except ValueError:
        return 0


def latest(events: list[Event]) -> Event:
    """The winner among versions of one thing: the same in every clone, whatever the order or the clocks."""
    if len(events) == 1:
        return events[0]
    return max(events, key=lambda event: (event.get("revision", 0), event["timestamp"], repr(event)))


def next_revision(events: list[Event]) -> int:
    return max((int(event.get("revision", 0)) + 1 for event in events), default=0)
