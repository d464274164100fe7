"""The journal's lines: making them, and checking the ones that come from elsewhere."""

import hashlib
import json
import math
import re
import time
from itertools import repeat
from typing import Any

from gitevolve.core.errors import EvolveError
from gitevolve.memory.events.base import wrap_event
from gitevolve.memory.events.codec import DamagedLine as DamagedLine
from gitevolve.memory.events.legacy_evidence import EVIDENCE, VERSION, Event

MAX_LINE_BYTES = 64 * 1024
MAX_DEPTH = 12
MAX_PATHS = 100
MAX_PATHS_BYTES = 12 * 1024

KEY = re.compile(r"[\w.:-]{1,128}", re.ASCII)
COMMIT = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
TIMESTAMP = re.compile(r"\d{4}-(?:0[1-9]|1[0-2])-[0-3]\dT\d\d:\d\d:\d\dZ", re.ASCII)
TEXTS = [str]
MAYBE_TEXT = (str, type(None))
# A key that ends in `?` may be absent. Keys that are not listed are carried along unchecked.
READING = {
    "timestamp": TIMESTAMP,
    "id": KEY,
    "signals": TEXTS,
    "outcome": {"status": str, "score": (int, float), "note": str},
    "diff_hash?": MAYBE_TEXT,
    "kind": str,
    "significant": bool,
    "evidence": str,
    "paths": TEXTS,
    "reason?": str,
    "signal_reasons?": dict,
}
LINES = [{"path": str, "removed": [int], "added": [int], "before": [int], "after": [int], "wraps?": [[int]]}]
COMMON = {"id": KEY, "timestamp": TIMESTAMP, "commit?": (COMMIT, type(None)), "target?": KEY, "revision?": int}
SHAPES: dict[str, dict[str, Any]] = {
    "outcome": READING,
    "link": {"rel": str, "commit": COMMIT, "target": KEY, "how?": str, "reading?": READING, "lines?": LINES},
    "verdict": {"target": KEY, "evidence": str, "reason": str, "revision": int, "lines?": LINES},
    "rewound": {"commit": COMMIT, "rewound": bool, "revision": int},
    "lesson": {
        **dict.fromkeys(("origin", "title", "symptom", "cause", "remedy", "wording"), str),
        **dict.fromkeys(("paths", "symbols", "tests", "quote", "avoid"), TEXTS),
        "revision": int,
        "restored?": int,
        "overrules?": TEXTS,
        "earlier?": TEXTS,
        "weight?": (float, int),
    },
    "proposal": {"kind": str, "title": str, "path": str, "draft": str, "evidence": dict, "revision": int},
    "decision": {"target": KEY, "status": str, "revision": int},
    "tombstone": {"target": KEY, "purge?": bool},
}


def _finite(number: str) -> float:
    if not math.isfinite(value := float(number)):
        raise ValueError(number)
    return value


DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


def content_id(*parts: object) -> str:
    """The same parts give the same id in every clone."""
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:16]


def timestamp(seconds: float | None = None) -> str:
    bounded = min(max(time.time() if seconds is None else seconds, 0), 32_000_000_000)
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(bounded))


def new_event(event_type: str, event_id: str, when: float | None = None, **fields: Any) -> Event:
    return wrap_event({"v": VERSION, "type": event_type, "id": event_id, "timestamp": timestamp(when), **fields})


def outcome_event(
    event_id: str,
    when: float | None,
    *,
    commit: str | None,
    note: str,
    signals: list[str],
    diff_hash: str | None,
    evidence: str,
    paths: list[str],
    **more: Any,
) -> Event:
    """`more` holds at least `kind` and `significant`. The first keys are Evolver's, so that it can read an export."""
    status, score = EVIDENCE[evidence]
    return wrap_event(
        {
            "timestamp": timestamp(when),
            "gene_id": "ad_hoc",
            "signals": signals,
            "outcome": {"status": status, "score": score, "note": note},
            "diff_hash": diff_hash,
            "v": VERSION,
            "type": "outcome",
            "id": event_id,
            "commit": commit,
            "evidence": evidence,
            "paths": bounded_paths(paths),
            **more,
        }
    )


def link_event(rel: str, commit: str, target: str, when: float, **fields: Any) -> Event:
    """`commit` fixes, reverts, rewrites... `target`."""
    link_id = content_id("link", rel, commit, target)
    return new_event("link", link_id, when, rel=rel, commit=commit, target=target, **fields)


def lesson_event(lesson_id: str, origin: str, title: str, when: float | None = None, **fields: Any) -> Event:
    blank = {"commit": None, "revision": 0, "origin": origin, "title": title, "symptom": "", "cause": "", "remedy": ""}
    lists: Event = {"paths": [], "symbols": [], "tests": [], "quote": [], "avoid": [], "wording": "plain"}
    event = new_event("lesson", lesson_id, when, **(blank | lists | fields))
    return event | {"paths": bounded_paths(event["paths"])}


def bounded_paths(paths: list[str]) -> list[str]:
    kept = paths[:MAX_PATHS]
    while len(json.dumps(kept)) > MAX_PATHS_BYTES:
        kept = kept[: len(kept) // 2]
    return kept


def encode(event: Event) -> bytes:
    line = json.dumps(event, separators=(",", ":")).encode()
    if len(line) > MAX_LINE_BYTES:
        raise EvolveError(f"this {event['type']} is over the journal's limit of {MAX_LINE_BYTES // 1024} KiB a line")
    return line


def parse(line: bytes) -> Event:
    """Raises DamagedLine. A line of another version or type is only checked for size and depth."""
    if len(line) > MAX_LINE_BYTES:
        raise DamagedLine(f"over {MAX_LINE_BYTES // 1024} KiB")
    try:
        event = DECODER.decode(line.decode())
        if b"\\ud" in line or b"\\uD" in line:
            json.dumps(event, ensure_ascii=False).encode()
    except RecursionError:
        raise DamagedLine(f"nested deeper than {MAX_DEPTH}") from None
    except ValueError:
        raise DamagedLine("not valid JSON") from None
    if not isinstance(event, dict):
        raise DamagedLine("not a JSON object")
    if line.count(b"[") + line.count(b"{") > MAX_DEPTH and _deeper_than(MAX_DEPTH, event):
        raise DamagedLine(f"nested deeper than {MAX_DEPTH}")
    if is_current(event):
        for key, shape in (COMMON | SHAPES[event["type"]]).items():
            if not _has(event, key, shape):
                raise DamagedLine(f"its {key.rstrip('?')} is missing or malformed")
    return wrap_event(event)


def is_current(event: Event) -> bool:
    return event.get("v") == VERSION and isinstance(event.get("type"), str) and event["type"] in SHAPES


def _has(holder: Event, key: str, shape: Any) -> bool:
    name = key.rstrip("?")
    return _fits(holder[name], shape) if name in holder else name != key


def _fits(value: Any, shape: Any) -> bool:
    if type(shape) is type:
        return type(value) is shape and (type(value) is not int or 0 <= value < 2**32)
    if isinstance(shape, re.Pattern):
        return isinstance(value, str) and bool(shape.fullmatch(value))
    if isinstance(shape, list):
        return isinstance(value, list) and all(map(_fits, value, repeat(shape[0])))
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(map(_has, repeat(value), shape, shape.values()))
    return any(map(_fits, repeat(value), shape))


def _deeper_than(depth: int, value: Any) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_deeper_than(depth - 1, child) for child in children)
