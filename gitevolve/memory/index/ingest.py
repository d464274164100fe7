"""Entering a journal line in the index."""

import hashlib
import json
from contextlib import suppress

from gitevolve.core.errors import EvolveError
from gitevolve.core.patterns import translate
from gitevolve.memory.events.legacy import DamagedLine, is_current, parse
from gitevolve.memory.events.legacy_evidence import Event, seconds
from gitevolve.memory.index.database import Index, Scan
from gitevolve.memory.index.lines import REPEATS_FAILURE, add_mistake, path_number
from gitevolve.memory.index.search import add_document

INSERT = "INSERT OR IGNORE INTO events (digest, type, id, sha, target, problem, line) VALUES (?, ?, ?, ?, ?, ?, ?)"


def line_digest(line: bytes) -> bytes:
    return hashlib.sha256(line).digest()[:12]


def ingest_line(index: Index, line: bytes) -> Event | None:
    """For a line read from a journal. Gives its event, if it is new and this version can fold it."""
    try:
        event = parse(line)
    except DamagedLine as damage:
        index.execute(INSERT, (line_digest(line), None, None, None, None, damage.cause, line[:200]))
        return None
    if not is_current(event):
        index.execute(INSERT, (line_digest(line), None, None, None, None, None, line))
        return None
    return event if ingest_event(index, event, line) else None


def ingest_event(index: Index, event: Event, line: bytes) -> bool:
    """False if the index already had this line."""
    row = (line_digest(line), event["type"], event["id"], event.get("commit"), event.get("target"), None, line)
    if not index.execute(INSERT, row).rowcount:
        return False
    if event["type"] == "outcome":
        _add_change(index, event.get("commit") or event["id"], event, is_commit=bool(event.get("commit")))
    elif event["type"] == "lesson":
        _add_lesson(index, event)
    elif event["type"] in ("link", "verdict"):
        if event["type"] == "link" and "reading" in event:
            _add_change(index, event["commit"], event["reading"], is_commit=True)
        add_mistake(index, REPEATS_FAILURE, event["target"], event.get("lines", []))
    return True


def _add_change(index: Index, key: str, reading: Event, is_commit: bool) -> None:
    facts = (seconds(reading), reading.get("diff_hash"), reading["kind"], reading["significant"])
    row = (key, *facts, Scan.PENDING, 0 if is_commit else None, len(reading["paths"]))
    added = index.execute("INSERT OR IGNORE INTO changes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, 0, NULL)", row)
    if added.rowcount and reading["significant"]:
        touches = [(path_number(index, path), facts[0], added.lastrowid) for path in reading["paths"]]
        index.database.executemany("INSERT OR IGNORE INTO touches VALUES (?, ?, ?)", touches)


def _add_lesson(index: Index, lesson: Event) -> None:
    body = " ".join(lesson[field] for field in ("symptom", "cause", "remedy"))
    code = [*lesson["symbols"], *lesson["avoid"], *lesson["quote"]]
    source = lesson.get("commit") or lesson.get("target")
    add_document(index, source or lesson["id"], lesson["title"], body, lesson["paths"][:20], code)
    if source and not lesson["avoid"]:
        return
    # A scope from another clone that is no pattern leaves the rule without effect.
    with suppress(EvolveError):
        scope = json.dumps(translate(lesson["paths"]))
        if lesson["paths"] and not source:
            index.execute("INSERT OR IGNORE INTO scopes VALUES (?, ?)", (lesson["id"], scope))
        for text in lesson["avoid"]:
            index.execute("INSERT OR IGNORE INTO avoids VALUES (?, ?, ?)", (lesson["id"], text, scope))
