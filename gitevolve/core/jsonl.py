"""Bounded local logs of one JSON object a line, safe to append to from many processes."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitevolve.core.disk import create_file, retry_while_open


def older_half(path: Path) -> Path:
    return path.with_name(path.name + ".old")


def append_line(path: Path, line: str, max_bytes: int) -> None:
    """Add a line. Past `max_bytes` the file becomes the older half, so a log holds at most twice that."""
    # Windows cannot move a log that another process has open. A later line will move it.
    with suppress(FileNotFoundError, PermissionError):
        if path.stat().st_size > max_bytes:
            path.replace(older_half(path))
    create_file(path, 0o600)
    with open(path, "ab", buffering=0, opener=_open_privately) as log:
        # One write is one atomic append. The leading newline fences off a line that a full disk cut short.
        log.write(f"\n{line}".encode())


def read_lines(path: Path) -> Iterator[dict[str, Any]]:
    """Yield a log's entries, oldest first, without the damaged ones."""
    for half in (older_half(path), path):
        try:
            content = retry_while_open(half.read_bytes)
        except (FileNotFoundError, NotADirectoryError):
            continue
        for line in content.split(b"\n"):
            with suppress(ValueError):
                entry = json.loads(line)
                if isinstance(entry, dict):
                    yield entry


def _open_privately(path: str, flags: int) -> int:
    """Open a log. If another process has just moved it, the new one is no more public than the old."""
    return os.open(path, flags, 0o600)
