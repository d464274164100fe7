"""Bounded local logs of one JSON object a line, safe to append to from many processes."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any


def older_half(path: Path) -> Path:
    return path.with_name(path.name + ".old")


def append_line(path: Path, line: str, max_bytes: int) -> None:
    """Past `max_bytes` the file becomes the older half, so a log holds at most twice that."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError):
        if path.stat().st_size > max_bytes:
            path.replace(older_half(path))
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        # One write is one atomic append. The leading newline fences off a line that a full disk cut short.
        os.write(descriptor, f"\n{line}".encode())
    finally:
        os.close(descriptor)


def read_lines(path: Path) -> Iterator[dict[str, Any]]:
    for half in (older_half(path), path):
        if half.exists():
            for line in half.read_bytes().split(b"\n"):
                with suppress(ValueError):
                    if isinstance(entry := json.loads(line), dict):
                        yield entry
