"""Whether the guard helps: were the lines of a warning or a reminder then kept, acknowledged or dropped anyway?"""

import time
from collections import Counter
from contextlib import closing
from typing import NamedTuple

from gitevolve.classify.citations import find_acknowledgements
from gitevolve.core.errors import swallowing
from gitevolve.git.change import ADVISORY
from gitevolve.git.diffs import tree_change
from gitevolve.git.repo import Repo
from gitevolve.guard.notices import (
    ACKNOWLEDGED,
    DROPPED,
    KEPT,
    OPEN,
    REMINDER,
    WARNING,
    Notice,
    find_last_commit,
    read_notices,
    write_notice,
)
from gitevolve.guard.warnings import Case, GuardWarning, Reminder
from gitevolve.memory.index.database import Index, open_index

# With `commit -m` the commit is made before its author can answer, so an amend or a further commit may still do so.
SECOND_THOUGHTS_SECONDS = 3600


class Fates(NamedTuple):
    """How many warnings, or reminders, came to each end."""

    kept: int
    acknowledged: int
    dropped: int
    # Nothing has been committed since.
    open: int

    @property
    def settled(self) -> int:
        return self.kept + self.acknowledged + self.dropped

    def as_json(self) -> dict[str, int]:
        return {"shown": self.settled + self.open, **self._asdict()}


def count_fates(repo: Repo) -> dict[str, Fates]:
    """Return the counts for "warnings" and for "reminders"."""
    settle_notices(repo)
    notices = read_notices(repo.state_dir)
    counts = {}
    for name, voice in (("warnings", WARNING), ("reminders", REMINDER)):
        fates = Counter(notice.fate for notice in notices if notice.voice == voice)
        counts[name] = Fates(fates[KEPT], fates[ACKNOWLEDGED], fates[DROPPED], fates[OPEN])
    return counts


def describe_fates(fates: Fates) -> str:
    """Return the counts in words, as in "4 shown: kept 1 (25%), acknowledged 0 (0%), dropped anyway 3 (75%)"."""
    parts = []
    if fates.settled:
        ends = {"kept": fates.kept, "acknowledged": fates.acknowledged, "dropped anyway": fates.dropped}
        parts = [f"{end} {count} ({count / fates.settled:.0%})" for end, count in ends.items()]
    if fates.open:
        parts.append(f"{fates.open} not committed yet")
    if not parts:
        return "none shown"
    return f"{fates.settled + fates.open} shown: {', '.join(parts)}"


def settle_notices(repo: Repo) -> None:
    """Judge the notices that a commit has followed, and log their fates."""
    with swallowing(repo.state_dir, "guard"):
        waiting = [notice for notice in read_notices(repo.state_dir) if _may_change(notice)]
        if not waiting:
            return
        last_commit = find_last_commit(repo)
        index = open_index(repo.state_dir)
        if not index:
            return
        with closing(index):
            for notice in waiting:
                if notice.last_commit != last_commit:
                    fate = _judge_fate(repo, index, notice, last_commit)
                    write_notice(repo.state_dir, notice._replace(fate=fate, last_commit=last_commit))


def _may_change(notice: Notice) -> bool:
    is_recent = time.time() - notice.time < SECOND_THOUGHTS_SECONDS
    return notice.fate == OPEN or (notice.fate == DROPPED and is_recent)


def _judge_fate(repo: Repo, index: Index, notice: Notice, tip: str) -> str:
    """Return a notice's fate, by whether the guard would say the same of all that has been committed on its base."""
    if repo.run("merge-base", "--is-ancestor", notice.base, tip, check=False).returncode:
        # The work went on elsewhere, which tells nothing new of a change that was committed.
        return KEPT if notice.fate == OPEN else notice.fate
    # Most commits follow no notice, and need not pay for importing the guard.
    from gitevolve.guard.judge import judge_case

    change = tree_change(repo, notice.base, tip, ADVISORY)
    warnings, reminders = judge_case(Case(repo, index, change, "", None, notice.base))
    said: list[GuardWarning | Reminder] = [*warnings, *reminders]
    again = [one for one in said if one.id == notice.id]
    if not again:
        return KEPT
    messages = repo.text("rev-list", "--no-commit-header", "--format=%B%x00", f"{notice.base}..{tip}", "--")
    for message in messages.split("\0"):
        if any(again[0].is_named_by(name) for name in find_acknowledgements(message.strip())):
            return ACKNOWLEDGED
    return DROPPED
