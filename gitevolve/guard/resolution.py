"""Checking how a conflict was resolved: whether a merge, a rebase or a cherry-pick loses a fix of either side."""

from contextlib import closing
from typing import NamedTuple

from gitevolve.git.change import ADVISORY, Change
from gitevolve.git.conflicts import Conflict, list_changed_paths, list_staged_paths, read_conflict
from gitevolve.git.diffs import staged_change, tree_change
from gitevolve.git.repo import Repo
from gitevolve.guard.dropped import add_new_warnings, isolate_dropped, judge_dropped, keep_precedents
from gitevolve.guard.judge import guard, join_gaps
from gitevolve.guard.staged import Findings
from gitevolve.guard.warnings import GuardWarning
from gitevolve.learn.on_demand import FileHistory, Footprint, borrow_index, choose_commits, find_file_history
from gitevolve.learn.progress import stop_after
from gitevolve.memory.index.database import Index, blank_index
from gitevolve.syntax.fingerprints import FAULTLESS_CLASSES
from gitevolve.syntax.paths import path_class

# Someone is waiting: so many files are compared, and so many commits learned, the newest first.
MAX_FILES = 200
MAX_LEARNED = 300
# A side may be months of work, and a conflict has stopped its author already.
LIMITS = ADVISORY._replace(file_lines=20_000, lines=100_000, cpu_seconds=5)
# For an index that has to be rebuilt first.
MAX_SECONDS = 60
CHECK_LATER = "`git evolve check --base` checks the whole branch"


class Side(NamedTuple):
    """One side of a conflict, in the files whose staged content is not that side's."""

    tip: str
    # What the resolution changes on top of it, and what of that takes back the side's own edits.
    resolved: Change
    dropped: Change
    truncated: bool


def check_resolution(repo: Repo, message: str) -> Findings:
    """Warn of each fix that the staged resolution loses. The incoming commits need not have been learned."""
    conflict = read_conflict(repo)
    if not conflict:
        return Findings([], "")
    contested = _list_contested_paths(repo, conflict)
    if not contested:
        return Findings([], "")
    sides = [_read_side(repo, conflict.fork, tip, contested[:MAX_FILES]) for tip in conflict.sides]

    footprint = Footprint(repo.config)
    for side in sides:
        footprint.add(side.resolved)
        footprint.add(side.dropped)
    history = find_file_history(repo.without_network(), conflict.sides, footprint, below=[conflict.fork])
    with closing(blank_index()) as nothing_known:
        commits = choose_commits(repo, nothing_known, history, footprint)
    with borrow_index(repo, history, commits[-MAX_LEARNED:], stop_after(MAX_SECONDS)) as index:
        warnings = _judge_sides(repo, index, sides, history, message)
        is_learned = all(index.knows(sha) for sha in commits)

    gaps = []
    if len(contested) > MAX_FILES or any(side.truncated for side in sides):
        gaps.append("the merge is too large to read here")
    if not is_learned:
        gaps.append("some of its commits are not learned")
    return Findings(warnings, f"{join_gaps(*gaps)} ({CHECK_LATER})" if gaps else "")


def add_resolution(repo: Repo, findings: Findings, message: str) -> Findings:
    """Return the findings of a cherry-pick's ordinary check, with those of its resolution."""
    resolution = check_resolution(repo, message)
    warnings = add_new_warnings(findings.warnings, resolution.warnings)
    warned = {warning.commit for warning in warnings}
    reminders = [reminder for reminder in findings.reminders if reminder.commit not in warned]
    return Findings(warnings, join_gaps(findings.unchecked, resolution.unchecked), reminders)


def _list_contested_paths(repo: Repo, conflict: Conflict) -> list[str]:
    """Return the files of code that a side changed, and that are not staged as it left them."""
    paths: set[str] = set()
    for tip in conflict.sides:
        paths |= list_changed_paths(repo, conflict.fork, tip) & list_staged_paths(repo, tip)
    return [path for path in sorted(paths) if path_class(path, repo.config) not in FAULTLESS_CLASSES]


def _read_side(repo: Repo, fork: str, tip: str, paths: list[str]) -> Side:
    brought = tree_change(repo, fork, tip, LIMITS, paths)
    resolved = staged_change(repo, tip, LIMITS, only=paths)
    return Side(tip, resolved, isolate_dropped(brought, resolved), brought.truncated or resolved.truncated)


def _judge_sides(repo: Repo, index: Index, sides: list[Side], history: FileHistory, message: str) -> list[GuardWarning]:
    """Return the warnings that are due to the resolution, and not to a commit of either side."""
    against_each = [keep_precedents(guard(repo, index, side.resolved, message, base=side.tip)) for side in sides]
    # A fix from before the fork that one side undid is gone only against the other side.
    against_both = {warning.id for warning in against_each[0]} & {warning.id for warning in against_each[1]}

    warnings: list[GuardWarning] = []
    for side, found in zip(sides, against_each, strict=True):
        lost = [warning for warning in found if warning.commit in history.graph or warning.id in against_both]
        warnings = add_new_warnings(warnings, lost)
        warnings = add_new_warnings(warnings, judge_dropped(repo, index, side.dropped, message, side.tip))
    return warnings
