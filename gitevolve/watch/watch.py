"""Watching commands: a failure is kept until the same command passes. A pass with none kept imports nothing more."""

import hashlib
from pathlib import Path
from typing import TYPE_CHECKING

from gitevolve.core.errors import swallowing
from gitevolve.git.repo import Repo

if TYPE_CHECKING:
    from gitevolve.memory.lessons import Lesson

FAILURES = "failures"


def note_command(
    repo: Repo,
    command: str,
    failed: bool,
    output: str,
    *,
    folder: str = ".",
    tree: str | None = None,
    session: str | None = None,
) -> "list[Lesson]":
    """Note how a command ended. After a failure, return the lessons for its error, counted as shown. Never raises.

    `folder` is where the command ran, from the top of the work tree. `tree` is what `keep_tree_before` gave.
    """
    with swallowing(repo.state_dir, "run"):
        record = _record_file(repo, command, folder)
        if repo.bare or not (failed or record.exists()):
            return []
        from gitevolve.watch import failures

        if failed:
            return failures.note_failure(repo, record, command, output, tree, session)
        failures.note_pass(repo, record, command, tree)
    return []


def keep_tree_before(repo: Repo, command: str, folder: str = ".") -> str | None:
    """Keep the files before a command that failed last time runs again, and return their tree.

    What the command itself writes is then not taken for the cure.
    """
    with swallowing(repo.state_dir, "run"):
        if _record_file(repo, command, folder).exists():
            from gitevolve.git.scratch import keep_working_tree

            return keep_working_tree(repo)
    return None


def _record_file(repo: Repo, command: str, folder: str) -> Path:
    """Return the file for a command's failure in one worktree and folder: a pass elsewhere cures nothing here."""
    place = "\0".join((str(repo.git_dir), folder, *command.split())).encode(errors="replace")
    return repo.state_dir / FAILURES / f"{hashlib.sha256(place).hexdigest()[:24]}.json"
