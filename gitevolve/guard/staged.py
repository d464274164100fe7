"""Checking the commit that is being made: quickly for advice, and in full where the answer is binding."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from gitevolve.core.config import Config, config_files
from gitevolve.git.change import ADVISORY, BINDING, Change
from gitevolve.git.diffs import staged_change
from gitevolve.git.repo import Repo
from gitevolve.git.small_change import read_small_staged_change
from gitevolve.guard.judge import describe_unread, guard, join_gaps, judge_change
from gitevolve.guard.warnings import GuardWarning, Reminder
from gitevolve.memory.index.changes import has_pending
from gitevolve.memory.index.database import Index, discard_index, is_corruption
from gitevolve.memory.index.precedents import list_guarded_paths

BLOCK_SETTING = rb"""(?m)^[^#\n]*\bblock["']?\s*=\s*["']?(\w+)"""
MEND_INDEX = "`git evolve log` rebuilds it"


class Findings(NamedTuple):
    warnings: list[GuardWarning]
    # What could not be checked, and why; empty if all was.
    unchecked: str
    reminders: Sequence[Reminder] = ()


def is_blocking(repo: Repo) -> bool:
    """Return whether the user turned on `guard.block`, even if their settings no longer load."""
    try:
        return bool(repo.config["guard.block"] and repo.config["guard.enabled"])
    except Exception:
        return _was_blocking(repo)


def read_quickly(repo: Repo, index: Index | None, base: str) -> Change:
    """Return as much of the staged change as a commit can wait for, the files that have precedents first."""

    def list_first_paths() -> set[str]:
        return list_guarded_paths(index) if index else set()

    return read_small_staged_change(repo, base) or staged_change(repo, base, ADVISORY, list_first_paths)


def check_quickly(
    repo: Repo, index: Index | None, change: Change, message: str, base: str, name_cut_files: bool = True
) -> Findings:
    """Check against the index as it stands, which is never waited for or rebuilt. A corrupt one is discarded."""
    try:
        index_gap = _describe_index_gap(repo, index)
        unread = describe_unread(repo, index, change, message, name_cut_files)
        warnings, reminders = judge_change(repo, index, change, message, base=base)
    except Exception as error:
        if not (index and is_corruption(error)):
            raise
        # The worker might never touch the damaged page, but it does rebuild a missing index.
        index.close()
        discard_index(repo.state_dir)
        index_gap = f"the index was corrupt ({MEND_INDEX})"
        unread = describe_unread(repo, None, change, message, name_cut_files)
        warnings, reminders = judge_change(repo, None, change, message, base=base)
    if reminders:
        from gitevolve.guard.notices import drop_passed_over

        reminders = drop_passed_over(repo, reminders)
    return Findings(warnings, join_gaps(index_gap, unread), reminders)


def check_fully(repo: Repo, message: str, base: str) -> Findings:
    """Check as `git evolve check` does: with the index rebuilt if need be, and every pending commit learned."""
    from gitevolve.learn.catch_up import current_memory, is_started
    from gitevolve.memory.store import IndexDiscarded

    change = staged_change(repo, base, BINDING)

    def check_against(index: Index | None) -> Findings:
        warnings = guard(repo, index, change, message, base=base)
        return Findings(warnings, describe_unread(repo, index, change, message))

    if not is_started(repo):
        return check_against(None)
    # A corrupt index is discarded where it is found, and the second try rebuilds it.
    with suppress(IndexDiscarded), current_memory(repo) as memory:
        return check_against(memory.index)
    with current_memory(repo) as memory:
        return check_against(memory.index)


def _describe_index_gap(repo: Repo, index: Index | None) -> str:
    """Return a phrase for what memory knows and the index cannot tell. Empty if there is no such thing."""
    if index and has_pending(index):
        return "some of memory is not indexed yet (`git evolve log` catches up)"
    if index:
        return ""
    from gitevolve.memory.store import has_memory

    if has_memory(repo):
        return f"the index is missing, damaged or of another version ({MEND_INDEX})"
    return ""


def _was_blocking(repo: Repo) -> bool:
    """Look for the setting in the files' raw text, the strongest first, and then in the last settings that loaded."""
    for path in reversed(config_files(repo.root, repo.state_dir).values()):
        with suppress(OSError):
            setting = re.search(BLOCK_SETTING, path.read_bytes())
            if setting:
                return setting[1].lower() != b"false"
    with suppress(OSError, ValueError, LookupError, TypeError):
        cached = json.loads((repo.state_dir / "config-cache.json").read_bytes())
        return bool(Config(cached["layers"])["guard.block"])
    return False
