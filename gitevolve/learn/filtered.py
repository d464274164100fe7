"""Following commits through a rewrite of the whole history, for which git runs no hook."""

import filecmp
import shutil
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from gitevolve.core.disk import remove_file, share
from gitevolve.git.commits import find_commits, reachable, read_commits
from gitevolve.git.repo import Repo
from gitevolve.learn.pipeline import outcome_id
from gitevolve.learn.tips import Tips
from gitevolve.memory.erasure import purge_tombstone
from gitevolve.memory.events.legacy import COMMIT
from gitevolve.memory.store import Memory

# In the state folder: git filter-repo's map as it was when we last followed it.
FOLLOWED_MAP = "followed-commit-map"


class Filtered(NamedTuple):
    """What git filter-repo has done to the commits that memory knows."""

    # Each old commit, and the one that took its place.
    successors: dict[str, str]
    # The old commits, with or without a successor, that no branch reaches.
    left: set[str]


def read_filtered(memory: Memory, tips: Tips) -> Filtered:
    """Return the rewrites in git filter-repo's map that have not been followed yet."""
    repo = memory.repo
    if _is_followed(repo):
        return Filtered({}, set())
    followed = _read_map(repo.state_dir / FOLLOWED_MAP)
    moved = {}
    for original, new in _read_map(_map_file(repo)).items():
        # After a second run the map still starts from the first ids, which memory has left behind.
        old = followed.get(original, original)
        if old != new and (memory.index.knows(old) or memory.is_purged(outcome_id(old))):
            moved[old] = new
    present = find_commits(repo, moved.values())
    successors = {old: new for old, new in moved.items() if new in present}
    return Filtered(successors, moved.keys() - reachable(repo, moved, tips.values()))


def note_followed(repo: Repo) -> None:
    """Keep a copy of git filter-repo's map, so that only what a later run changes is followed."""
    if not _is_followed(repo):
        copy = repo.state_dir / FOLLOWED_MAP
        # It may be another user's, whose times we could not set.
        remove_file(copy)
        shutil.copy2(_map_file(repo), copy)
        share(copy)


def carry_purges(memory: Memory, successors: dict[str, str], arrivals: Iterable[str], left: Collection[str]) -> None:
    """Purge the successors of purged commits before they are learned: with other paths, their diff is not known."""
    purged = memory.purged()
    heirs = [new for old, new in successors.items() if outcome_id(old) in purged]
    # git filter-branch leaves no map, but it keeps the old commits, and their subjects and times.
    departed = find_commits(memory.repo, [sha for sha in left if outcome_id(sha) in purged])
    if departed:
        authorships = {(old.author_time, old.subject) for old in read_commits(memory.repo, list(departed))}
        arrived = read_commits(memory.repo, [sha for sha in arrivals if not memory.index.knows(sha)])
        heirs += [new.sha for new in arrived if (new.author_time, new.subject) in authorships]
    targets = {outcome_id(sha) for sha in heirs} - purged
    memory.record(*map(purge_tombstone, sorted(targets)))


def _map_file(repo: Repo) -> Path:
    return repo.git_dir / "filter-repo" / "commit-map"


def _is_followed(repo: Repo) -> bool:
    current, followed = _map_file(repo), repo.state_dir / FOLLOWED_MAP
    return not current.exists() or (followed.exists() and filecmp.cmp(current, followed))


def _read_map(path: Path) -> dict[str, str]:
    """Return each old id's new one, which is all zeros for a commit that was dropped."""
    text = path.read_text(encoding="ascii", errors="replace") if path.exists() else ""
    rows = [line.split() for line in text.splitlines()]
    return {row[0]: row[1] for row in rows if len(row) == 2 and all(map(COMMIT.fullmatch, row))}
