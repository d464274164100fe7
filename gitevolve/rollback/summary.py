"""A rollback or an undo in words, for the commands and for the hook."""

from gitevolve.rollback.modes import NONE, REVERT, STASH
from gitevolve.rollback.operation import UNDO_COMMAND, Report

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


def report_lines(report: Report) -> list[str]:
    paths = [f"  {path}" for path in report.paths[:LISTED_PATHS]]
    paths += [f"  and {len(report.paths) - LISTED_PATHS:,} more"] if len(report.paths) > LISTED_PATHS else []
    if report.action == "undo":
        verb = "Would undo" if report.dry_run else "Undid"
        return [f"{verb} the rollback of {report.subject}.", *(paths if report.dry_run else [])]
    if report.dry_run:
        return [WOULD[report.mode].format(subject=report.subject), *paths]
    did = "Dropped the empty commit {subject}." if report.mode == STASH and not report.stash else DID[report.mode]
    return [did.format(subject=report.subject, revert=report.revert), f"To undo: {UNDO_COMMAND}"]
