"""A rollback or an undo in words, for the commands and for the hook."""

from gitevolve.rollback.modes import NONE, REVERT, STASH
from gitevolve.rollback.operation import UNDO, UNDO_COMMAND, Report

LISTED_PATHS = 20
WOULD = {
    STASH: "Would put {subject} in the stash.",
    REVERT: "Would revert {subject} in a new commit.",
    NONE: "Would record {subject} as failed, and change nothing.",
}
DID = {
    STASH: "Put {subject} in the stash.",
    REVERT: "Reverted {subject} in {revert:.10}.",
    NONE: "Recorded {subject} as failed, and changed nothing.",
}


def describe_report(report: Report) -> list[str]:
    """Return the lines that say what was done, or would be."""
    if report.action == UNDO and report.dry_run:
        return [f"Would undo the rollback of {report.subject}.", *_list_paths(report.paths)]
    if report.action == UNDO:
        return [f"Undid the rollback of {report.subject}."]
    if report.dry_run:
        return [WOULD[report.mode].format(subject=report.subject), *_list_paths(report.paths)]
    if report.mode == STASH and not report.stash:
        done = f"Dropped the empty commit {report.subject}."
    else:
        done = DID[report.mode].format(subject=report.subject, revert=report.revert)
    taken = _list_paths(report.paths) if report.mode == STASH else []
    return [done, *taken, f"To undo: {UNDO_COMMAND}"]


def _list_paths(paths: list[str]) -> list[str]:
    lines = [f"  {path}" for path in paths[:LISTED_PATHS]]
    if len(paths) > LISTED_PATHS:
        lines.append(f"  and {len(paths) - LISTED_PATHS:,} more")
    return lines
