"""Reading history for swaps. A commit's never change, so each is read once and kept."""

import json
from contextlib import closing, suppress
from typing import NamedTuple

from gitevolve import __version__
from gitevolve.core.files import replace_file
from gitevolve.git.diffs import commit_changes
from gitevolve.git.repo import Repo
from gitevolve.learn.catch_up import Progress
from gitevolve.memory.index.database import Index, Scan
from gitevolve.proposals.swaps import Swap, swaps_in
from gitevolve.syntax.paths import path_class

CACHE_FILE = "swaps.json"
# Every fix is read. Of other changes, only the newest: they show whether the project has since turned back.
OTHER_CHANGES = 1_000
READABLE = f"SELECT key, kind, time, n FROM changes WHERE significant AND scan = {Scan.WHOLE}"


class Mined(NamedTuple):
    """These sort in the order of history."""

    time: int
    # The order of learning, which settles equal times.
    number: int
    commit: str
    is_fix: bool
    swaps: list[Swap]


def mined_changes(repo: Repo, index: Index, progress: Progress) -> list[Mined]:
    """Those with a swap in the product's code, oldest first."""
    rows = index.execute(f"{READABLE} AND kind = 'fix'").fetchall()
    rows += index.execute(f"{READABLE} AND kind != 'fix' ORDER BY time DESC, n DESC LIMIT {OTHER_CHANGES}")
    known = _swaps_by_commit(repo, [row[0] for row in rows], progress)
    found = [
        Mined(time, number, key, kind == "fix", swaps)
        for key, kind, time, number in rows
        if (swaps := [swap for swap in known.get(key, []) if path_class(swap.path, repo.config) == "code"])
    ]
    return sorted(found)


def _swaps_by_commit(repo: Repo, commits: list[str], progress: Progress) -> dict[str, list[Swap]]:
    known = _read_cache(repo)
    if unread := [commit for commit in commits if commit not in known]:
        try:
            with closing(commit_changes(repo, unread)) as changes:
                for done, (commit, change) in enumerate(zip(unread, changes, strict=True), 1):
                    if change:
                        known[commit] = swaps_in(change)
                    progress(done, len(unread))
        finally:
            kept = {commit: known[commit] for commit in commits if commit in known}
            replace_file(repo.state_dir / CACHE_FILE, json.dumps({__version__: kept}))
    return known


def _read_cache(repo: Repo) -> dict[str, list[Swap]]:
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        cached = json.loads((repo.state_dir / CACHE_FILE).read_bytes())[__version__]
        return {commit: [Swap(*swap) for swap in swaps] for commit, swaps in cached.items()}
    return {}
