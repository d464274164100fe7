"""Importing a gitevolve export."""

import json

from gitevolve.exchange.intake import PURGED, Intake, Skipped
from gitevolve.exchange.records import Record
from gitevolve.memory.events import is_current, parse
from gitevolve.memory.ingest import line_digest

NAMED = ("outcome", "lesson", "proposal")


def is_own_line(record: Record) -> bool:
    return type(record.get("v")) is int and "type" in record.data


def take_own_lines(intake: Intake, records: list[Record]) -> None:
    """Byte for byte, so that two clones that import one file still merge to one line."""
    purged = {one.plain("target") for one in records if one.get("type") == "tombstone" and one.get("purge") is True}
    seen = set()
    for record in records:
        with intake.reading(record):
            line = (record.raw or json.dumps(record.data, separators=(",", ":"))).encode()
            event, digest = parse(line), line_digest(line)
            known = digest in seen or intake.memory.index.value("SELECT 1 FROM events WHERE digest = ?", digest)
            if is_current(event) and event["id"] in purged:
                raise Skipped(PURGED)
            # A tool that reformats JSON changes a line's bytes and not its event.
            known = known or (is_current(event) and event in intake.versions(event["id"]))
            seen.add(digest)
            if intake.count(event["type"] if event["type"] in NAMED else "other event", not known):
                intake.memory.take(line)
