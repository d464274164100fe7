"""From an event to its line and back, checking the lines that come from elsewhere."""

import json
import math
from typing import Any

from gitevolve.core.errors import EvolveError
from gitevolve.memory.events.base import Event, wrap_event

MAX_LINE_BYTES = 64 * 1024
MAX_DEPTH = 12


class DamagedLine(EvolveError):
    pass


def encode_event(event: Event) -> bytes:
    """Return an event's line. Raises if that is too long for the journal."""
    line = json.dumps(event.data, separators=(",", ":")).encode()
    if len(line) > MAX_LINE_BYTES:
        name = event.TYPE or "event"
        raise EvolveError(f"this {name} is over the journal's limit of {MAX_LINE_BYTES // 1024} KiB a line")
    return line


def parse_event(line: bytes) -> Event:
    """Return a line's event, or raise DamagedLine. One of an unknown type is only checked for size and depth."""
    if len(line) > MAX_LINE_BYTES:
        raise DamagedLine(f"over {MAX_LINE_BYTES // 1024} KiB")
    data = _decode_json(line)
    bracket_count = line.count(b"[") + line.count(b"{")
    if bracket_count > MAX_DEPTH and _is_deeper_than(MAX_DEPTH, data):
        raise DamagedLine(f"nested deeper than {MAX_DEPTH}")
    if not isinstance(data, dict):
        raise DamagedLine("not a JSON object")
    event = wrap_event(data)
    bad_key = event.find_bad_key()
    if bad_key:
        raise DamagedLine(f"its {bad_key} is missing or malformed")
    return event


def try_parse_event(line: bytes) -> Event | None:
    """Return a line's event, or None if the line is damaged."""
    try:
        return parse_event(line)
    except DamagedLine:
        return None


def _parse_finite(number: str) -> float:
    value = float(number)
    if not math.isfinite(value):
        raise DamagedLine("not valid JSON")
    return value


DECODER = json.JSONDecoder(parse_float=_parse_finite, parse_constant=_parse_finite)


def _decode_json(line: bytes) -> Any:
    try:
        data = DECODER.decode(line.decode())
        if b"\\ud" in line or b"\\uD" in line:
            # JSON can spell half of a surrogate pair, which UTF-8 cannot hold.
            json.dumps(data, ensure_ascii=False).encode()
    except RecursionError:
        raise DamagedLine(f"nested deeper than {MAX_DEPTH}") from None
    except ValueError:
        raise DamagedLine("not valid JSON") from None
    return data


def _is_deeper_than(depth: int, value: Any) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_is_deeper_than(depth - 1, child) for child in children)
