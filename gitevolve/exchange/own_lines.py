"""Importing a gitevolve export."""

import json

from gitevolve.exchange.intake import PURGED, Intake, Skipped
from gitevolve.exchange.records import Record
from gitevolve.memory.erasure import cleansed_line, purges_among
from gitevolve.memory.events.legacy import is_current, parse
from gitevolve.memory.events.legacy_evidence import Event
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.ingest import line_digest

NAMED = ("outcome", "lesson", "proposal")


def is_own_line(record: Record) -> bool:
    return type(record.get("v")) is int and "type" in record.data


def take_own_lines(intake: Intake, records: list[Record]) -> None:
    """Byte for byte, so that two clones that import one file still merge to one line."""
    lines = [(record.raw or json.dumps(record.data, separators=(",", ":"))).encode() for record in records]
    purged = intake.memory.purged() | set(purges_among(lines).values())
    seen: set[bytes] = set()
    for record, line in zip(records, lines, strict=True):
        with intake.reading(record):
            if not (kept := cleansed_line(line, purged)):
                raise Skipped(PURGED)
            event = parse(kept)
            is_new = kept not in seen and not _is_held(intake.memory.index, event, kept)
            seen.add(kept)
            if intake.count(event["type"] if event["type"] in NAMED else "other event", is_new):
                intake.memory.take(kept, event)


def _is_held(index: Index, event: Event, line: bytes) -> bool:
    """A tool that reformats JSON changes a line's bytes and not its event."""
    if is_current(event):
        return event in index.with_id(event["id"])
    return bool(index.value("SELECT 1 FROM events WHERE digest = ?", line_digest(line)))
