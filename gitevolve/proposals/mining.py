"""Reading history for swaps: the lines where one name or idiom gave way to another.

A commit's swaps never change, so each commit is read once and its swaps are kept.
"""

import json
from contextlib import closing
from functools import cache
from itertools import chain
from typing import NamedTuple

from gitevolve import __version__
from gitevolve.core.files import replace_file
from gitevolve.git.change import Change, Edit
from gitevolve.git.diffs import commit_changes
from gitevolve.git.repo import Repo
from gitevolve.learn.progress import Progress
from gitevolve.memory.index.changes import ChangeRow, list_significant_commits
from gitevolve.memory.index.database import Index
from gitevolve.syntax.forms import Difference, find_changed_form, find_general_pair, read_code_tokens
from gitevolve.syntax.paths import path_class
from gitevolve.syntax.tokens import Token

CACHE_FILE = "swaps.json"
# Every fix is read. Of other changes, only the newest: they show whether the project has since turned back.
OTHER_CHANGES = 1_000
# In an edit with more pairs of lines than this, only lines that stand opposite each other are compared.
MAX_PAIRS = 100


class Swap(NamedTuple):
    """One line's `FormPair`, and its file."""

    owner: str
    old: str
    new: str
    path: str


class MinedChange(NamedTuple):
    """A change with its swaps. These sort in the order of history."""

    time: int
    # The order of learning, which settles equal times.
    number: int
    commit: str
    is_fix: bool
    swaps: list[Swap]


def mine_changes(repo: Repo, index: Index, progress: Progress) -> list[MinedChange]:
    """Return the changes that have a swap in the product's code, oldest first."""
    rows = _choose_changes(index)
    commits = [row.key for row in rows]
    swaps_by_commit = _read_swaps(repo, commits, progress)

    is_code = cache(lambda path: path_class(path, repo.config) == "code")
    mined = []
    for row in rows:
        swaps = swaps_by_commit.get(row.key)
        if not swaps:
            continue
        in_code = [swap for swap in swaps if is_code(swap.path)]
        if in_code:
            is_fix = row.kind == "fix"
            mined.append(MinedChange(row.time, row.number, row.key, is_fix, in_code))
    return sorted(mined)


def find_swaps(change: Change) -> list[Swap]:
    """Return a change's swaps, at most one for each removed line."""
    swaps = []
    for file in change.files:
        for edit in file.edits:
            swaps += _find_swaps_in_edit(edit, file.path)
    return swaps


def _find_swaps_in_edit(edit: Edit, path: str) -> list[Swap]:
    if not edit.removed or not edit.added:
        return []
    is_small = len(edit.removed) * len(edit.added) <= MAX_PAIRS
    if not is_small and len(edit.removed) != len(edit.added):
        return []

    old_lines = [read_code_tokens(line, path) for line in edit.removed]
    new_lines = [read_code_tokens(line, path) for line in edit.added]
    before = set(chain.from_iterable(old_lines))
    after = set(chain.from_iterable(new_lines))
    kept = before & after

    swaps = []
    for number, old_line in enumerate(old_lines):
        partners = new_lines if is_small else [new_lines[number]]
        difference = _find_replaced_form(old_line, partners, kept)
        if not difference:
            continue
        pair = find_general_pair(difference)
        if pair:
            swaps.append(Swap(pair.owner, pair.old, pair.new, path))
    return swaps


def _find_replaced_form(old_line: list[Token], partners: list[list[Token]], kept: set[Token]) -> Difference | None:
    """Return how a line differs from the first of its partners that replaces one of its forms."""
    for new_line in partners:
        difference = find_changed_form(old_line, new_line)
        # A name on both sides of the edit is only wrapped, moved or used twice. It has not been replaced.
        if difference and difference.old not in kept and difference.new not in kept:
            return difference
    return None


def _choose_changes(index: Index) -> list[ChangeRow]:
    """Return every fix, and the newest of the other significant changes."""
    rows = list_significant_commits(index)
    fixes = [row for row in rows if row.kind == "fix"]
    others = [row for row in rows if row.kind != "fix"]
    others.sort(key=lambda row: (row.time, row.number), reverse=True)
    return fixes + others[:OTHER_CHANGES]


def _read_swaps(repo: Repo, commits: list[str], progress: Progress) -> dict[str, list[Swap]]:
    """Return each commit's swaps, asking git only for those that the cache lacks."""
    known = _read_cache(repo)
    unread = [commit for commit in commits if commit not in known]
    if not unread:
        return known
    try:
        with closing(commit_changes(repo, unread)) as changes:
            for done, (commit, change) in enumerate(zip(unread, changes, strict=True), 1):
                if change:
                    known[commit] = find_swaps(change)
                progress(done, len(unread))
    finally:
        # Even after an interruption, so that the next run carries on from here.
        kept = {commit: known[commit] for commit in commits if commit in known}
        replace_file(repo.state_dir / CACHE_FILE, json.dumps({__version__: kept}))
    return known


def _read_cache(repo: Repo) -> dict[str, list[Swap]]:
    """Return the swaps that were kept; none if the file is missing, damaged or from another version."""
    known = {}
    try:
        cached = json.loads((repo.state_dir / CACHE_FILE).read_bytes())
        for commit, rows in cached[__version__].items():
            known[commit] = [Swap(*row) for row in rows]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}
    return known
