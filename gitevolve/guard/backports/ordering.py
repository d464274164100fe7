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
    shas = [backport.commit.sha for backport in backports]
    _, changes = read_changes(repo, shas)
    reaches = [_find_reach(change) for change in changes]

    # Backports go by their numbers in the list.
    prerequisites = {}
    for number, backport in enumerate(backports):
        if backport.is_follow_up:
            prerequisites[number] = _find_prerequisites(number, backports, reaches)
    follow_ups = set(prerequisites)

    def needs_other_fixes(number: int) -> bool:
        return not prerequisites[number].issubset(follow_ups)

    order = []
    # Those that need no other kind of fix go first of all.
    for number in sorted(prerequisites, key=needs_other_fixes):
        order += sorted(prerequisites[number])
        order.append(number)
    # Then the rest. Each keeps its first place.
    order += range(len(backports))
    return [backports[number] for number in dict.fromkeys(order)]


def _find_prerequisites(number: int, backports: list[Backport], reaches: list[Reach]) -> set[int]:
    """Return the earlier backports that a follow-up builds on, directly or not."""
    needed_lines = set(reaches[number].needs)
    causes = {backports[number].cause}
    found = set()
    for earlier in reversed(range(number)):
        backport = backports[earlier]
        reach = reaches[earlier]
        is_cause = backport.commit.sha in causes
        leaves_needed_line = not needed_lines.isdisjoint(reach.leaves)
        if is_cause or leaves_needed_line:
            found.add(earlier)
            needed_lines |= reach.needs
            causes.add(backport.cause)
    return found


def _find_reach(change: Change) -> Reach:
    reach = Reach(needs=set(), leaves=set())
    for file in change.files:
        reach.needs.add((file.old_path, WHOLE_FILE))
        if file.status != "M" or file.truncated or not file.edits:
            reach.leaves.add((file.path, WHOLE_FILE))
        for edit in file.edits:
            # Git's merge conflicts where two edits touch, whatever the lines further off are.
            line_above = _keep_worded(edit.before)[-1:]
            line_below = _keep_worded(edit.after)[:1]
            touched = line_above + line_below
            for line in _keep_worded(edit.removed) + touched:
                reach.needs.add((file.old_path, line))
            # An edit that only removes leaves its neighbours side by side.
            for line in _keep_worded(edit.added) or touched:
                reach.leaves.add((file.path, line))
    return reach


def _keep_worded(lines: list[str]) -> list[str]:
    """Return the lines that have a letter or a digit. A blank line or a brace could be anywhere."""
    return [line for line in lines if any(map(str.isalnum, line))]
