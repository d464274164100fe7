"""What a deliberate revert explains: the precedents that taking back the named commit would itself go against."""

from collections.abc import Sequence

from gitevolve.git.change import Limits
from gitevolve.git.commits import find_commits, read_commits
from gitevolve.git.diffs import tree_change
from gitevolve.git.repo import Repo
from gitevolve.guard.matching import Matches, find_matches
from gitevolve.guard.repeats import Repeat
from gitevolve.memory.index.database import Index
from gitevolve.memory.index.precedents import UNDOES_FIX
from gitevolve.memory.outcomes import carriers_of

MAX_REVERTED = 20


def drop_explained(repo: Repo, index: Index, matches: Matches, reverted: Sequence[str], limits: Limits) -> Matches:
    """Return the matches that reverting these commits does not account for. A name of no commit accounts for none."""
    names = reverted[:MAX_REVERTED]
    present = find_commits(repo, names)
    explained: set[tuple[str, str]] = set()
    weakened: set[str] = set()
    for name in names:
        # Memory still knows a commit that was rebased away, or that lies beyond a shallow clone's edge.
        key = present.get(name) or _find_in_memory(index, name)
        if key:
            explained |= {(UNDOES_FIX, sha) for sha in carriers_of(index, key)}
    for commit in read_commits(repo, list(present.values())):
        # A merge may be reverted to either parent.
        for parent in commit.parents:
            undoing = tree_change(repo, commit.sha, parent, limits)
            undone = find_matches(repo, index, undoing)
            explained.update(map(_identify_precedent, undone.repeats))
            weakened.update(weakening.key for weakening in undone.weakenings)
    weakened.update(key for _, key in explained)
    repeats = [repeat for repeat in matches.repeats if _identify_precedent(repeat) not in explained]
    return Matches(repeats, [weakening for weakening in matches.weakenings if weakening.key not in weakened])


def _identify_precedent(repeat: Repeat) -> tuple[str, str]:
    return repeat.precedent.type, repeat.precedent.key


def _find_in_memory(index: Index, abbreviation: str) -> str | None:
    keys = index.starting_with(abbreviation)
    return keys[0] if len(keys) == 1 else None
