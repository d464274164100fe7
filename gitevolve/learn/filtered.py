"""Following commits through a rewrite of the whole history, for which git runs no hook."""

import filecmp
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from gitevolve.core.disk import remove_file, share
from gitevolve.git.commits import find_commits, reachable, read_commits
from gitevolve.git.repo import Repo
from gitevolve.learn.analysed import make_outcome_id
from gitevolve.learn.tips import Tips
from gitevolve.memory.events.base import is_commit_id
from gitevolve.memory.events.lesson_events import TombstoneEvent
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.journal_rows import find_purged_targets, is_purged

# In the state folder: git filter-repo's map as it was when we last followed it.
FOLLOWED_MAP = "followed-commit-map"


class Filtered(NamedTuple):
    """What git filter-repo has done to the commits that memory knows."""

    # Each old commit, and the one that took its place.
    successors: dict[str, str]
    # The old commits, with or without a successor, that no branch reaches.
    left: set[str]


def read_filtered(repo: Repo, index: Index, tips: Tips) -> Filtered:
    """Return the rewrites in git filter-repo's map that have not been followed yet."""
    if _is_followed(repo):
        return Filtered({}, set())
    followed = _read_map(repo.state_dir / FOLLOWED_MAP)
    moved = {}
    for original, new in _read_map(_map_file(repo)).items():
        # After a second run the map still starts from the first ids, which memory has left behind.
        old = followed.get(original, original)
        if old == new:
            continue
        if index.knows(old) or is_purged(index, make_outcome_id(old)):
            moved[old] = new
    present = find_commits(repo, moved.values())
    successors = {old: new for old, new in moved.items() if new in present}
    left = moved.keys() - reachable(repo, moved, tips.values())
    return Filtered(successors, left)


def note_followed(repo: Repo) -> None:
    """Keep a copy of git filter-repo's map, so that only what a later run changes is followed."""
    if not _is_followed(repo):
        copy = repo.state_dir / FOLLOWED_MAP
        # It may be another user's, whose times we could not set.
        remove_file(copy)
        shutil.copy2(_map_file(repo), copy)
        share(copy)


def carry_purges(
    repo: Repo, index: Index, successors: dict[str, str], arrivals: Iterable[str], left: Collection[str]
) -> list[TombstoneEvent]:
    """Return tombstones for the successors of purged commits.

    They must be recorded before those are learned: with other paths, their diff is not known to be purged.
    """
    purged = find_purged_targets(index)
    heirs = [new for old, new in successors.items() if make_outcome_id(old) in purged]

    # git filter-branch leaves no map, but it keeps the old commits, and their subjects and times.
    departed = find_commits(repo, [sha for sha in left if make_outcome_id(sha) in purged])
    if departed:
        authorships = {(old.author_time, old.subject) for old in read_commits(repo, list(departed))}
        unlearned = [sha for sha in arrivals if not index.knows(sha)]
        for new in read_commits(repo, unlearned):
            if (new.author_time, new.subject) in authorships:
                heirs.append(new.sha)

    targets = {make_outcome_id(sha) for sha in heirs} - purged
    return [TombstoneEvent.for_purge(target) for target in sorted(targets)]


def _map_file(repo: Repo) -> Path:
    return repo.git_dir / "filter-repo" / "commit-map"


def _is_followed(repo: Repo) -> bool:
    current = _map_file(repo)
    if not current.exists():
        return True
    followed = repo.state_dir / FOLLOWED_MAP
    return followed.exists() and filecmp.cmp(current, followed)


def _read_map(path: Path) -> dict[str, str]:
    """Return each old id's new one, which is all zeros for a commit that was dropped."""
    if not path.exists():
        return {}
    new_ids = {}
    for line in path.read_text(encoding="ascii", errors="replace").splitlines():
        ids = line.split()
        if len(ids) == 2 and all(map(is_commit_id, ids)):
            old, new = ids
            new_ids[old] = new
    return new_ids
