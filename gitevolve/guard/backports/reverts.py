"""Which commits of a line of history were taken back in it."""

from collections.abc import Mapping, Sequence

from gitevolve.classify.citations import find_reverted_commits
from gitevolve.git.commits import find_commits
from gitevolve.git.repo import Repo
from gitevolve.guard.backports.names import find_title
from gitevolve.guard.backports.patches import Patch


def find_revert_targets(repo: Repo, patches: Sequence[Patch]) -> dict[str, list[str]]:
    """Return what each revert takes back: by the ids that it names, by its lines, or by the title that it quotes.

    The patches come oldest first, and so does the result.
    """
    names = [name for patch in patches for name in find_reverted_commits(patch.commit.message)]
    named = find_commits(repo, names)
    by_title: dict[str, str] = {}
    by_lines: dict[tuple[frozenset[int], frozenset[int]], Patch] = {}
    targets = {}
    for patch in patches:
        added = frozenset(patch.added)
        removed = frozenset(patch.removed)
        found = []
        if patch.classification.kind == "revert":
            found = [named[name] for name in find_reverted_commits(patch.commit.message) if name in named]
        opposite = by_lines.get((removed, added))
        if not found and opposite and _is_undoing(patch, opposite):
            found = [opposite.sha]
        quoted = _find_quoted_title(patch)
        if not found and quoted in by_title:
            found = [by_title[quoted]]
        if found:
            targets[patch.sha] = found
        by_title[find_title(patch.commit.message)] = patch.sha
        if added or removed:
            by_lines[added, removed] = patch
    return targets


def find_undone(targets: Mapping[str, list[str]]) -> set[str]:
    """Return the commits whose revert is still in force. `targets` holds the reverts oldest first."""
    undone: set[str] = set()
    for revert in reversed(list(targets)):
        if revert not in undone:
            undone.update(targets[revert])
    return undone


def _is_undoing(patch: Patch, opposite: Patch) -> bool:
    """Tell whether opposite lines are in the same place, and are no fix: a fix that undoes its cause stays a fix."""
    is_same_place = patch.file_names == opposite.file_names and patch.context == opposite.context
    return is_same_place and (opposite.is_fix or not patch.is_fix)


def _find_quoted_title(patch: Patch) -> str | None:
    if patch.classification.kind != "revert":
        return None
    subject = patch.commit.subject
    quoted = subject.partition('"')[2].rpartition('"')[0]
    # Conventional Commits has "revert: TITLE".
    return find_title(quoted or subject.partition(": ")[2]) or None
