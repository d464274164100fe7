"""An order in which backports can be picked, with follow-ups as early as they can go."""

from typing import NamedTuple

from gitevolve.git.change import Change
from gitevolve.git.diffs import read_changes
from gitevolve.git.repo import Repo
from gitevolve.guard.backports.needs import Backport

# Stands for the whole of a file that is added, renamed, deleted or binary.
WHOLE_FILE = ""


class Reach(NamedTuple):
    """Where a change is, as pairs of a path and a line's text."""

    # The lines that it needs to find, and those that it leaves behind. Both include the lines that its edits touch.
    needs: set[tuple[str, str]]
    leaves: set[tuple[str, str]]


def order_backports(repo: Repo, backports: list[Backport]) -> list[Backport]:
    """Move the follow-ups to the front, each behind the fixes that it builds on. They come in the order they landed."""
    _, changes = read_changes(repo, [backport.commit.sha for backport in backports])
    reaches = list(map(_find_reach, changes))
    prerequisites = [_find_prerequisites(number, backports, reaches) for number in range(len(backports))]
    follow_ups = [number for number, backport in enumerate(backports) if backport.is_follow_up]
    follow_up_set = set(follow_ups)
    # Those that need no other kind of fix go first of all.
    follow_ups.sort(key=lambda number: not prerequisites[number] <= follow_up_set)
    order = []
    for number in follow_ups:
        order += [*sorted(prerequisites[number]), number]
    order += range(len(backports))
    return [backports[number] for number in dict.fromkeys(order)]


def _find_prerequisites(number: int, backports: list[Backport], reaches: list[Reach]) -> set[int]:
    """Return the earlier backports that a follow-up builds on, directly or not."""
    if not backports[number].is_follow_up:
        return set()
    needed_lines = set(reaches[number].needs)
    causes = {backports[number].cause}
    found = set()
    for earlier in reversed(range(number)):
        if backports[earlier].commit.sha in causes or not needed_lines.isdisjoint(reaches[earlier].leaves):
            found.add(earlier)
            needed_lines |= reaches[earlier].needs
            causes.add(backports[earlier].cause)
    return found


def _find_reach(change: Change) -> Reach:
    reach = Reach(set(), set())
    for file in change.files:
        reach.needs.add((file.old_path, WHOLE_FILE))
        if file.status != "M" or file.truncated or not file.edits:
            reach.leaves.add((file.path, WHOLE_FILE))
        for edit in file.edits:
            # Git's merge conflicts where two edits touch, whatever the lines further off are.
            touched = _keep_worded(edit.before)[-1:] + _keep_worded(edit.after)[:1]
            reach.needs.update((file.old_path, line) for line in _keep_worded(edit.removed) + touched)
            reach.leaves.update((file.path, line) for line in _keep_worded(edit.added))
            if not _keep_worded(edit.added):
                reach.leaves.update((file.path, line) for line in touched)
    return reach


def _keep_worded(lines: list[str]) -> list[str]:
    """Return the lines that have a letter or a digit. A blank line or a brace could be anywhere."""
    return [line for line in lines if any(map(str.isalnum, line))]
