"""The local log of lessons shown and queries that found nothing. It never leaves the clone."""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitevolve.core.jsonl import append_line, read_lines

USAGE_LOG = "usage.jsonl"
USAGE_LOG_BYTES = 4 * 1024 * 1024
MAX_QUERY_LENGTH = 300
# More of a query is redacted than is kept, since a secret that is cut in two may not be recognised.
REDACTED_QUERY_LENGTH = 4000
MAX_SESSION_LENGTH = 100


def day_of(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(seconds))


def log_shown(state_dir: Path, lesson_ids: Iterable[str], where: str, session: str | None = None) -> None:
    for lesson_id in lesson_ids:
        _log(state_dir, {"type": "shown", "id": lesson_id, "where": where}, session)


def log_miss(state_dir: Path, query: str, session: str | None = None) -> None:
    from gitevolve.core.text import one_line
    from gitevolve.memory.redact import redact

    redacted = redact(query[:REDACTED_QUERY_LENGTH])
    entry = {"type": "miss", "query": one_line(redacted, MAX_QUERY_LENGTH)}
    _log(state_dir, entry, session)


def log_at(state_dir: Path, entry: dict[str, Any], seconds: int, session: str | None) -> None:
    """Log what happened at another time, as in an import. With no session, the day stands for one."""
    session = session or day_of(seconds)
    entry = entry | {"time": seconds, "session": session[:MAX_SESSION_LENGTH]}
    append_line(state_dir / USAGE_LOG, json.dumps(entry), USAGE_LOG_BYTES)


def read_usage(state_dir: Path) -> Iterator[dict[str, Any]]:
    """Yield entries with `type`, `time` and `session`: `shown` has a lesson's `id`, and `miss` a `query`."""
    return read_lines(state_dir / USAGE_LOG)


def _log(state_dir: Path, entry: dict[str, Any], session: str | None) -> None:
    session = session or os.environ.get("GITEVOLVE_SESSION")
    # Counting is never worth failing the caller.
    with suppress(OSError):
        log_at(state_dir, entry, int(time.time()), session)
