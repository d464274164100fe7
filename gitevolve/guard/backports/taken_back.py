"""Which commits of a line of history were taken back in it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gitevolve.classify.citations import find_reverted_commits
from gitevolve.git.commits import find_commits
from gitevolve.git.repo import Repo
from gitevolve.guard.backports.patches import Patch
from gitevolve.guard.backports.pick_names import find_title


class _Lines(NamedTuple):
    added: frozenset[int]
    removed: frozenset[int]


class _EarlierPatches:
    """The latest commit so far with each title, and with each set of lines."""

    def __init__(self) -> None:
        self._by_title: dict[str, str] = {}
        self._by_lines: dict[_Lines, Patch] = {}

    def add(self, patch: Patch) -> None:
        title = find_title(patch.commit.message)
        self._by_title[title] = patch.sha
        if patch.added or patch.removed:
            lines = _Lines(frozenset(patch.added), frozenset(patch.removed))
            self._by_lines[lines] = patch

    def find_opposite(self, patch: Patch) -> list[str]:
        """Return the commit, if any, whose lines this one undoes exactly."""
        lines = _Lines(added=frozenset(patch.removed), removed=frozenset(patch.added))
        opposite = self._by_lines.get(lines)
        if opposite and _is_undoing(patch, opposite):
            return [opposite.sha]
        return []

    def find_quoted(self, patch: Patch) -> list[str]:
        """Return the commit, if any, whose title this revert quotes."""
        quoted = _find_quoted_title(patch)
        if quoted in self._by_title:
            return [self._by_title[quoted]]
        return []


def find_revert_targets(repo: Repo, patches: Sequence[Patch]) -> dict[str, list[str]]:
    """Return what each revert takes back: by the ids that it names, by its lines, or by the title that it quotes.

    The patches come oldest first, and so does the result.
    """
    names: list[str] = []
    for patch in patches:
        names += find_reverted_commits(patch.commit.message)
    full_ids = find_commits(repo, names)

    earlier = _EarlierPatches()
    targets = {}
    for patch in patches:
        found = _list_named_targets(patch, full_ids) or earlier.find_opposite(patch) or earlier.find_quoted(patch)
        if found:
            targets[patch.sha] = found
        earlier.add(patch)
    return targets


def find_undone(targets: Mapping[str, list[str]]) -> set[str]:
    """Return the commits whose revert is still in force. `targets` holds the reverts oldest first."""
    undone: set[str] = set()
    for revert in reversed(list(targets)):
        if revert not in undone:
            undone.update(targets[revert])
    return undone


def _list_named_targets(patch: Patch, full_ids: Mapping[str, str]) -> list[str]:
    """Return the commits that a revert names, as far as this clone has them."""
    if patch.classification.kind != "revert":
        return []
    names = find_reverted_commits(patch.commit.message)
    return [full_ids[name] for name in names if name in full_ids]


def _is_undoing(patch: Patch, opposite: Patch) -> bool:
    """Tell whether opposite lines are in the same place, and are no fix: a fix that undoes its cause stays a fix."""
    is_same_place = patch.file_names == opposite.file_names and patch.context == opposite.context
    return is_same_place and (opposite.is_fix or not patch.is_fix)


def _find_quoted_title(patch: Patch) -> str | None:
    if patch.classification.kind != "revert":
        return None
    subject = patch.commit.subject
    _, _, after_quote = subject.partition('"')
    quoted, _, _ = after_quote.rpartition('"')
    if not quoted:
        # Conventional Commits has "revert: TITLE".
        _, _, quoted = subject.partition(": ")
    return find_title(quoted) or None
