"""The one door for errors: commands print one line, hooks write to a bounded log."""

import json
import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gitevolve.core.jsonl import append_line, read_lines

ERROR_LOG = "errors.jsonl"
ERROR_LOG_BYTES = 64 * 1024
MAX_CAUSE_LENGTH = 500
REDACTED_CAUSE_LENGTH = 4000


class EvolveError(Exception):
    """An expected failure or refusal: what went wrong, and the way out."""

    def __init__(self, cause: str, cure: str = "") -> None:
        super().__init__(f"{cause}; {cure}" if cure else cause)
        self.cause = cause
        self.cure = cure


def explain_error(error: Exception) -> EvolveError:
    """Return any exception in the words that a user should see."""
    if isinstance(error, EvolveError):
        return error
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return EvolveError(f"{place}{error.strerror or error}", "check the path, its permissions and the free space")
    if isinstance(error, sqlite3.OperationalError):
        return EvolveError(f"cannot use the index: {error}", "check the free space and permissions, then try again")
    return EvolveError(
        f"internal error ({type(error).__name__}: {error})", "rerun with GITEVOLVE_DEBUG=1 and report it"
    )


def log_error(state_dir: Path, where: str, error: Exception) -> None:
    """Add an error to the log, less any secret that it quotes. If that cannot be done, nothing is."""
    known = explain_error(error)
    # The error may itself be that an upgrade has taken our modules away.
    with suppress(OSError, ImportError):
        from gitevolve.memory.redact import without_secrets

        # Redact before cutting, since half of a secret may not be recognised.
        cause = without_secrets(known.cause[:REDACTED_CAUSE_LENGTH])
        entry = {
            "time": int(time.time()),
            "where": where,
            "cause": cause[:MAX_CAUSE_LENGTH],
            "cure": without_secrets(known.cure),
        }
        append_line(state_dir / ERROR_LOG, json.dumps(entry), ERROR_LOG_BYTES)


def read_errors(state_dir: Path) -> list[dict[str, object]]:
    """Return the swallowed errors, oldest first, each with `time`, `where`, `cause` and `cure`."""
    return list(read_lines(state_dir / ERROR_LOG))


@contextmanager
def swallowing(state_dir: Path, where: str) -> Iterator[None]:
    """Log any error in place of raising it, for code that must never fail its caller."""
    try:
        yield
    except Exception as error:
        log_error(state_dir, where, error)
        if os.environ.get("GITEVOLVE_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
