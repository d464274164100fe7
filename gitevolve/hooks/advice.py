"""prepare-commit-msg and commit-msg: the guard's warnings, and what is worth knowing while the message is written."""

import os
import sys
from pathlib import Path

from gitevolve.advise.guard.check import guard
from gitevolve.advise.guard.warnings import GuardWarning
from gitevolve.core.text import printable
from gitevolve.git.change import Change
from gitevolve.git.diffs import staged_change
from gitevolve.git.message_file import add_comments, read_message, will_be_edited
from gitevolve.git.repo import Repo
from gitevolve.memory.index import Index, open_index
from gitevolve.memory.usage import log_shown

# Left for commit-msg, whose shim starts Python only when this file is there.
BLOCKED = "evolve-blocked"
AMENDED = "HEAD^"


def prepare_commit_msg(repo: Repo, arguments: list[str]) -> None:
    (repo.git_dir / BLOCKED).unlink(missing_ok=True)
    if _is_merging(repo):
        return
    path, base = _message_file(repo, arguments), _base(arguments)
    message, index, change = read_message(path), open_index(repo.state_dir), staged_change(repo, base)
    warnings = guard(repo, index, change, message) if repo.config["guard.enabled"] else []
    _print(repo, warnings)
    if warnings and repo.config["guard.block"]:
        (repo.git_dir / BLOCKED).write_text(base)
    in_editor = will_be_edited() and repo.config["guard.comments"]
    if change.files and (in_editor or sys.stderr.isatty()):
        _describe(repo, index, change, message, warnings, path if in_editor else None)


def commit_msg(repo: Repo, arguments: list[str], binding: bool) -> int:
    """1 if the commit is to be refused. Only here is the message final, with any Evolve-Ack in it."""
    marker = repo.git_dir / BLOCKED
    already_shown = marker.exists()
    base = AMENDED if already_shown and marker.read_text() == AMENDED else "HEAD"
    marker.unlink(missing_ok=True)
    if not (binding or repo.config["guard.block"]) or _is_merging(repo):
        return 0
    message = read_message(_message_file(repo, arguments))
    warnings = guard(repo, open_index(repo.state_dir), staged_change(repo, base), message)
    if not warnings:
        return 0
    _print(repo, [] if already_shown else warnings)
    trailers = " ".join(f"--trailer 'Evolve-Ack: {name}'" for name in dict.fromkeys(w.id for w in warnings))
    _say(f"evolve: commit refused. Change the code, or go ahead with: git commit -e -F {_draft(repo)} {trailers}")
    return 1


def _describe(
    repo: Repo, index: Index | None, change: Change, message: str, warnings: list[GuardWarning], template: Path | None
) -> None:
    from gitevolve.advise.guard.briefing import headline, template_lines

    summary = headline(change, message, repo.config)
    if summary and sys.stderr.isatty() and not warnings:
        _say(f"evolve: {summary}")
    if template and (lines := template_lines(repo, index, change, summary, warnings)):
        add_comments(template, lines)


def _base(arguments: list[str]) -> str:
    """An amend replaces HEAD, so its change starts one commit earlier."""
    from_pre_commit = [os.environ.get(f"PRE_COMMIT_COMMIT_{name}") for name in ("MSG_SOURCE", "OBJECT_NAME")]
    return AMENDED if ["commit", "HEAD"] in (arguments[1:], from_pre_commit) else "HEAD"


def _is_merging(repo: Repo) -> bool:
    """A merge stages other people's commits, each of which had its own check."""
    return (repo.git_dir / "MERGE_HEAD").exists()


def _message_file(repo: Repo, arguments: list[str]) -> Path:
    # With a top-level `files:` filter, pre-commit drops the argument.
    return Path(arguments[0]) if arguments else repo.git_dir / "COMMIT_EDITMSG"


def _draft(repo: Repo) -> str:
    import shlex

    return shlex.quote(Path(os.path.relpath(repo.git_dir / "COMMIT_EDITMSG")).as_posix())


def _print(repo: Repo, warnings: list[GuardWarning]) -> None:
    for warning in warnings:
        _say("evolve: warning: " + "\n".join(warning.lines))
    log_shown(repo.state_dir, {warning.lesson for warning in warnings if warning.lesson}, "guard")


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)
