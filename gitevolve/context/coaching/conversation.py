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


class CommandRecord(NamedTuple):
    """What the earlier commands add to the result of one."""

    # Whether the same command failed the last time that it ran.
    failed_before: bool
    stuck: bool


class State:
    """The contents of a conversation's file. Each text is held as its mark."""

    def __init__(self, stored: dict[str, Any]) -> None:
        self.said: list[str] = stored.get("said", [])
        # How many fixes it was told of ahead of an edit.
        self.fixes_told: int = stored.get("fixes_told", 0)
        # Whether each of the last commands failed.
        self.results: list[bool] = stored.get("results", [])
        self.calls: list[str] = stored.get("calls", [])
        # The commands whose last run failed.
        self.failing: list[str] = stored.get("failing", [])
        last_report, last_time = stored.get("last", ("", 0))
        self.last_report: str = last_report
        self.last_time: float = last_time

    def as_json(self) -> dict[str, Any]:
        return {
            "said": self.said,
            "fixes_told": self.fixes_told,
            "results": self.results,
            "calls": self.calls,
            "failing": self.failing,
            "last": (self.last_report, self.last_time),
        }


class Conversation:
    """One context of a model. A subagent has its own, and so is a conversation of its own within the `session`."""

    def __init__(self, state_dir: Path, session: str, subagent: str = "") -> None:
        # As reuse is counted.
        self.session = os.environ.get("GITEVOLVE_SESSION") or session or None
        self._file = state_dir / FOLDER / f"{_mark(session)}-{_mark(subagent)}.json"

    def claim_unsaid(self, keys: Iterable[str], at_most: int | None = None) -> set[str]:
        """Return the keys that are new here, and count them as said. Of parallel callers, one gets each."""
        keys_by_mark = {_mark(key): key for key in keys}
        if not keys_by_mark:
            return set()
        with self._change_state() as state:
            new_marks = [mark for mark in keys_by_mark if mark not in state.said][:at_most]
            state.said = (state.said + new_marks)[-KEPT_MARKS:]
        return {keys_by_mark[mark] for mark in new_marks}

    def select_untold_fixes(self, keys: Iterable[str], allowance: int) -> set[str]:
        """Return the fixes that `claim_fix` could still grant."""
        with self._change_state() as state:
            if state.fixes_told >= allowance:
                return set()
            return {key for key in keys if _mark(f"fix {key}") not in state.said}

    def claim_fix(self, key: str, allowance: int) -> bool:
        """Return whether to tell of a fix: it is new here, and fewer than `allowance` have been told."""
        mark = _mark(f"fix {key}")
        with self._change_state() as state:
            if mark in state.said or state.fixes_told >= allowance:
                return False
            state.said = [*state.said, mark][-KEPT_MARKS:]
            state.fixes_told += 1
        return True

    def is_first_report(self, report: str) -> bool:
        """Note a report, and return False if a hook from another settings file has just made the same."""
        mark = _mark(report)
        with self._change_state() as state:
            now = time.time()
            is_echo = mark == state.last_report and abs(now - state.last_time) <= SAME_EVENT_SECONDS
            state.last_report = mark
            state.last_time = now
        return not is_echo

    def begin(self, blank: bool) -> bool:
        """Return whether to answer this start. A `blank` context has lost all that it was told."""
        if not self.is_first_report(f"start {blank}"):
            return False
        if blank:
            with self._change_state() as state:
                state.said = []
                state.fixes_told = 0
        return True

    def note_result(self, call: str, command: str, failed: bool) -> CommandRecord | None:
        """Note how a command went. Return None if a hook from another settings file has reported this call."""
        call_mark = _mark(call)
        command_mark = _mark(command)
        with self._change_state() as state:
            if call and call_mark in state.calls:
                return None
            state.calls = [*state.calls, call_mark][-KEPT_COMMANDS:]

            failed_before = command_mark in state.failing
            state.failing = [mark for mark in state.failing if mark != command_mark]
            if failed:
                state.failing = [*state.failing, command_mark][-KEPT_COMMANDS:]

            state.results = [*state.results, failed][-STUCK_WINDOW:]
            stuck = failed and sum(state.results) >= STUCK_FAILURES
            if stuck:
                # Having been told, the agent starts a new count.
                state.results = []
        return CommandRecord(failed_before, stuck)

    @contextmanager
    def _change_state(self) -> Iterator[State]:
        with locked(self._file.parent / "lock", LOCK_SECONDS):
            try:
                state = State(dict(json.loads(self._file.read_bytes())))
            except (FileNotFoundError, ValueError, TypeError):
                state = State({})
                self._remove_old_conversations()
            yield state
            replace_file(self._file, json.dumps(state.as_json()))

    def _remove_old_conversations(self) -> None:
        """Make room for a new conversation."""
        oldest_kept = time.time() - KEPT_SECONDS
        with suppress(OSError):
            dated = [(path.stat().st_mtime, path) for path in self._file.parent.glob("*.json")]
            for number, (changed, path) in enumerate(sorted(dated, reverse=True), 1):
                if number >= KEPT_CONVERSATIONS or changed < oldest_kept:
                    path.unlink()


def _mark(text: str) -> str:
    """Return a short hash that is safe as a file name. zlib is far cheaper to import than hashlib."""
    data = text.encode(errors="replace")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"
