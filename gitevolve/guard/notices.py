"""The log of the warnings and reminders that were shown, and of what became of each. It never leaves the clone."""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitevolve.core.jsonl import append_line, read_lines
from gitevolve.git.commits import head_commit
from gitevolve.git.repo import Repo
from gitevolve.guard.warnings import GuardWarning, Reminder

NOTICE_LOG = "notices.jsonl"
NOTICE_LOG_BYTES = 256 * 1024
WARNING = "warning"
REMINDER = "reminder"
# What became of the lines. A notice is open until something is committed.
OPEN = "open"
KEPT = "kept"
ACKNOWLEDGED = "acknowledged"
DROPPED = "dropped"
COMMITTING = ("--grep-reflog=^commit", "--grep-reflog=^cherry-pick", "--grep-reflog=^revert")


class Notice(NamedTuple):
    """A warning or a reminder that was shown."""

    # WARNING or REMINDER.
    voice: str
    # The fix, failure or rule that it named.
    id: str
    path: str
    # For a reminder, the checksum of the lines that were to go.
    lines_hash: int
    # The commit below the change.
    base: str
    # The last commit that was made here when it was shown, or when its fate was last judged.
    last_commit: str
    time: int
    fate: str = OPEN

    @property
    def key(self) -> tuple[str, str, str, int, str]:
        """What two showings of one notice share."""
        return self.voice, self.id, self.path, self.lines_hash, self.base


def log_notices(
    repo: Repo, warnings: Sequence[GuardWarning], reminders: Sequence[Reminder], base: str = "HEAD"
) -> None:
    """Note that these were shown for a change on top of `base`."""
    base_commit = repo.query("rev-parse", "-q", "--verify", base)
    if not base_commit or not repo.state_dir.is_dir():
        return
    last_commit = find_last_commit(repo)
    now = int(time.time())
    for warning in warnings:
        write_notice(repo.state_dir, Notice(WARNING, warning.id, warning.path, 0, base_commit, last_commit, now))
    for reminder in reminders:
        notice = Notice(REMINDER, reminder.id, reminder.path, reminder.lines_hash, base_commit, last_commit, now)
        write_notice(repo.state_dir, notice)


def drop_passed_over(repo: Repo, reminders: list[Reminder]) -> list[Reminder]:
    """Return the reminders that have not been shown for the same lines and then committed all the same."""
    wanted = {(reminder.id, reminder.path, reminder.lines_hash) for reminder in reminders}
    passed_over = set()
    for notice in read_notices(repo.state_dir):
        lines = (notice.id, notice.path, notice.lines_hash)
        if notice.voice != REMINDER or lines not in wanted or notice.fate == KEPT:
            continue
        # The worker may not have judged the commit yet. If none was made, as when the editor is left, say it again.
        if notice.fate != OPEN or find_last_commit(repo) != notice.last_commit:
            passed_over.add(lines)
    return [reminder for reminder in reminders if (reminder.id, reminder.path, reminder.lines_hash) not in passed_over]


def find_last_commit(repo: Repo) -> str:
    """Return the commit that was last made in this work tree, wherever HEAD has moved since. With no reflog, HEAD."""
    made = repo.query("rev-list", "--walk-reflogs", "-n1", *COMMITTING, "HEAD", "--")
    return made or head_commit(repo) or ""


def write_notice(state_dir: Path, notice: Notice) -> None:
    # Counting is never worth failing the caller.
    with suppress(OSError):
        append_line(state_dir / NOTICE_LOG, json.dumps(notice._asdict()), NOTICE_LOG_BYTES)


def read_notices(state_dir: Path) -> list[Notice]:
    """Return each notice once, as it was last written. A damaged entry is skipped."""
    notices = {}
    for entry in read_lines(state_dir / NOTICE_LOG):
        if all(isinstance(entry.get(name), kind) for name, kind in Notice.__annotations__.items()):
            notice = Notice._make(entry[name] for name in Notice._fields)
            notices[notice.key] = notice
    return list(notices.values())
