"""What purge tombstones do to a line. It depends on nothing but their targets, so every clone does the same."""

from collections.abc import Iterable, Set
from contextlib import suppress

from gitevolve.core.errors import EvolveError
from gitevolve.memory.events.legacy import DamagedLine, content_id, encode, is_current, new_event, parse
from gitevolve.memory.events.legacy_evidence import Event

PURGED_NOTE = "(purged)"


def purge_tombstone(target: str) -> Event:
    return new_event("tombstone", content_id("purge", target), target=target, purge=True)


def is_purge(event: Event) -> bool:
    return is_current(event) and event["type"] == "tombstone" and bool(event.get("purge"))


def purges_among(lines: Iterable[bytes]) -> dict[bytes, str]:
    """The target of each line that is a purge tombstone."""
    events = ((line, readable(line)) for line in lines if b'"purge"' in line)
    return {line: event["target"] for line, event in events if event and is_purge(event)}


def readable(line: bytes) -> Event | None:
    with suppress(DamagedLine):
        return parse(line)
    return None


def line_mark(line: bytes) -> str:
    """A target for one line alone, which leaves its id free to be used again."""
    return f"line:{content_id(line.hex())}"


def title_mark(title: str) -> str:
    """A target for a lesson's title where later lessons list it."""
    return f"title:{content_id(title)}"


def note_mark(reading: Event) -> str:
    """A target for a commit's subject, that still holds after a rebase has given the commit another id."""
    return f"note:{content_id(reading.get('diff_hash'), reading['outcome']['note'])}"


def marks_of(event: Event, line: bytes) -> set[str]:
    """Every target that bears on this line."""
    marks = _fatal_marks(event, line)
    if reading := reading_in(event):
        marks.add(note_mark(reading))
    if is_current(event) and event["type"] == "lesson":
        marks.update(map(title_mark, (event["title"], *event.get("earlier", []))))
    return marks


def cleansed(event: Event, line: bytes, purged: Set[str]) -> Event | None:
    """None if it must go, a copy if it only quotes what was purged, and otherwise `event` itself."""
    if not purged or is_purge(event):
        return event
    if not purged.isdisjoint(_fatal_marks(event, line)):
        return None
    if (reading := reading_in(event)) and note_mark(reading) in purged and reading["outcome"]["note"] != PURGED_NOTE:
        blank: Event = reading | {"reason": "", "signal_reasons": {}}
        blank["outcome"] = reading["outcome"] | {"note": PURGED_NOTE}
        return blank if reading is event else event | {"reading": blank}
    earlier = event.get("earlier", []) if is_current(event) and event["type"] == "lesson" else []
    kept = [title for title in earlier if title_mark(title) not in purged]
    return event if kept == earlier else event | {"earlier": kept}


def cleansed_line(line: bytes, purged: Set[str]) -> bytes | None:
    """As `cleansed`. A damaged line is given back as it is."""
    event = readable(line) if purged else None
    if event is None or (clean := cleansed(event, line, purged)) is event:
        return line
    return _encoded(clean) if clean else None


def reading_in(event: Event) -> Event | None:
    if not is_current(event):
        return None
    return event if event["type"] == "outcome" else event.get("reading") if event["type"] == "link" else None


def has_text_of_commit(event: Event) -> bool:
    """Tell whether an event quotes its commit's message or files."""
    return is_current(event) and bool(event.get("commit")) and (event["type"] == "lesson" or bool(reading_in(event)))


def _fatal_marks(event: Event, line: bytes) -> set[str]:
    ids = (event.get("id"), (reading_in(event) or {}).get("id"))
    return {line_mark(line), *(name for name in ids if isinstance(name, str))}


def _encoded(event: Event) -> bytes | None:
    """Another writer's line may no longer fit once it is in our spelling."""
    with suppress(EvolveError):
        return encode(event)
    return None
