"""What a coding agent has been told in one conversation, and how its last commands went. No text is kept."""

import json
import os
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from gitevolve.core.files import replace_file
from gitevolve.core.lock import locked

FOLDER = "conversations"
KEPT_SECONDS = 7 * 86400
KEPT_CONVERSATIONS = 100
KEPT_MARKS = 1_000
KEPT_COMMANDS = 50
LOCK_SECONDS = 2
# Stuck: this many of the last so many commands failed.
STUCK_FAILURES, STUCK_WINDOW = 3, 5
SAME_EVENT_SECONDS = 3


class Result(NamedTuple):
    # Whether the same command failed the last time that it ran.
    failed_before: bool
    stuck: bool


class Conversation:
    """A subagent has a context of its own, so it is a conversation of its own within the `session`."""

    def __init__(self, state_dir: Path, session: str, subagent: str = "") -> None:
        # As reuse is counted.
        self.session = os.environ.get("GITEVOLVE_SESSION") or session or None
        self._file = state_dir / FOLDER / f"{_mark(session)}-{_mark(subagent)}.json"

    def unsaid(self, keys: Iterable[str], at_most: int | None = None) -> set[str]:
        """Those that this conversation has not had. From now on it has: of parallel callers, one gets each."""
        if not (marks := {_mark(key): key for key in keys}):
            return set()
        with self._changing() as state:
            new = [mark for mark in marks if mark not in state["said"]][:at_most]
            state["said"] = [*state["said"], *new][-KEPT_MARKS:]
        return {marks[mark] for mark in new}

    def is_first_report(self, event: str) -> bool:
        """False if a hook from another settings file has just reported the same."""
        with self._changing() as state:
            (last, when), state["last"] = state["last"], (_mark(event), time.time())
        return bool(last != _mark(event) or abs(time.time() - when) > SAME_EVENT_SECONDS)

    def begin(self, blank: bool) -> bool:
        """Whether to answer this start. A `blank` context has lost all that it was told."""
        if (first := self.is_first_report(f"start {blank}")) and blank:
            with self._changing() as state:
                state["said"] = []
        return first

    def note_result(self, call: str, command: str, failed: bool) -> Result | None:
        """None if a hook from another settings file has reported this call already."""
        with self._changing() as state:
            if call and _mark(call) in state["calls"]:
                return None
            results = [*state["results"], failed][-STUCK_WINDOW:]
            result = Result(_mark(command) in state["failing"], failed and sum(results) >= STUCK_FAILURES)
            others = [mark for mark in state["failing"] if mark != _mark(command)]
            state["failing"] = [*others, _mark(command)][-KEPT_COMMANDS:] if failed else others
            state["calls"] = [*state["calls"], _mark(call)][-KEPT_COMMANDS:]
            # Having been told, the agent starts a new count.
            state["results"] = [] if result.stuck else results
        return result

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Any]]:
        with locked(self._file.parent / "lock", LOCK_SECONDS):
            state = {"said": [], "results": [], "calls": [], "failing": [], "last": ("", 0)}
            try:
                state |= json.loads(self._file.read_bytes())
            except (FileNotFoundError, ValueError, TypeError):
                self._forget_old()
            yield state
            replace_file(self._file, json.dumps(state))

    def _forget_old(self) -> None:
        with suppress(OSError):
            newest_first = sorted(((p.stat().st_mtime, p) for p in self._file.parent.glob("*.json")), reverse=True)
            for number, (changed, path) in enumerate(newest_first, 1):
                if number >= KEPT_CONVERSATIONS or changed < time.time() - KEPT_SECONDS:
                    path.unlink()


def _mark(text: str) -> str:
    """Short, safe as a file name, and far cheaper to import than hashlib."""
    data = text.encode(errors="replace")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"
