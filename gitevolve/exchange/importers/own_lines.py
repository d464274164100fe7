"""Importing a gitevolve export."""

import json

from gitevolve.exchange.intake import PURGED, Intake, Skipped
from gitevolve.exchange.records import ForeignRecord
from gitevolve.memory.erasure import apply_purges_to_line, find_purges
from gitevolve.memory.events.base import Event, UnknownEvent
from gitevolve.memory.events.change_events import OutcomeEvent
from gitevolve.memory.events.codec import parse_event
from gitevolve.memory.events.lesson_events import LessonEvent, ProposalEvent
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.journal_rows import find_purged_targets, find_row

COUNTED_BY_NAME = (OutcomeEvent.TYPE, LessonEvent.TYPE, ProposalEvent.TYPE)


def is_own_line(record: ForeignRecord) -> bool:
    return type(record.get("v")) is int and record.has("type")


def take_own_lines(intake: Intake, records: list[ForeignRecord]) -> None:
    """Take lines byte for byte, so that two clones that import one file still merge to one line."""
    index = intake.memory.index
    lines = [_encode_record(record) for record in records]
    purged = find_purged_targets(index)
    purged.update(find_purges(lines).values())

    seen = set()
    for record, line in zip(records, lines, strict=True):
        with intake.handling(record):
            kept = apply_purges_to_line(line, purged)
            if not kept:
                raise Skipped(PURGED)
            event = parse_event(kept)
            is_new = kept not in seen and not _is_held(index, event, kept)
            seen.add(kept)
            if intake.admit(_choose_noun(record), is_new):
                intake.memory.take(kept, event)


def _encode_record(record: ForeignRecord) -> bytes:
    text = record.raw or json.dumps(record.data, separators=(",", ":"))
    return text.encode()


def _choose_noun(record: ForeignRecord) -> str:
    type_name = str(record.get("type"))
    return type_name if type_name in COUNTED_BY_NAME else "other event"


def _is_held(index: Index, event: Event, line: bytes) -> bool:
    if isinstance(event, UnknownEvent):
        return find_row(index, line) is not None
    # A tool that reformats JSON changes a line's bytes and not its event.
    return any(held.data == event.data for held in index.with_id(event.id))
