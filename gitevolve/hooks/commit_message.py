"""prepare-commit-msg and commit-msg: the guard's warnings, and what is worth knowing while the message is written."""

import os
import sys
from pathlib import Path

from gitevolve.core.errors import explained, log_error, swallowing
from gitevolve.core.files import replace_file
from gitevolve.core.text import one_line, printable
from gitevolve.git.change import Change
from gitevolve.git.message_file import SCISSORS, add_comments, read_message, will_be_edited
from gitevolve.git.repo import Repo
from gitevolve.guard.staged import Findings, check_fully, check_quickly, is_blocking, read_quickly
from gitevolve.guard.warnings import UNREAD, GuardWarning
from gitevolve.hooks.invocation import Invocation, read_invocation
from gitevolve.memory.index.database import Index, open_index
from gitevolve.memory.usage import log_shown

# Left for commit-msg, whose shim starts Python only when this file is there. It lists the warnings shown so far.
BLOCKED = "evolve-blocked"
# Git writes over its own message file at the next commit.
REFUSED_MESSAGE = "evolve-refused-message"
REFUSED = 1
# The shim of prepare-commit-msg stops a commit for this code alone, so that no crash can.
REFUSED_EARLY = 3


def prepare_commit_msg(repo: Repo, arguments: list[str], may_refuse: bool) -> int:
    """Warn of the staged change. `may_refuse` says that our caller heeds the exit code."""
    marker = repo.git_dir / BLOCKED
    marker.unlink(missing_ok=True)
    if _is_merging(repo):
        return 0
    path, invocation = _message_file(repo, arguments), read_invocation()
    blocking = is_blocking(repo)
    if blocking and _is_pick(repo, invocation):
        if may_refuse:
            return _judge_pick(repo, path)
        _say("evolve: guard.block cannot refuse a pick with these hooks; `git evolve install` updates them")
    elif blocking:
        # Before anything that can fail or be killed.
        replace_file(marker, "")
    findings = _advise(repo, path, _find_base(repo, _seems_to_amend(arguments, invocation)))
    if marker.exists():
        # commit-msg will check all that was left out here.
        replace_file(marker, "\n".join(warning.lines[0] for warning in findings.warnings))
    elif findings.unchecked:
        _say(f"evolve: not fully checked: {findings.unchecked}")
    return 0


def commit_msg(repo: Repo, arguments: list[str], binding: bool) -> int:
    """Return 1 if the commit is to be refused. Only here is the message final, with any Evolve-Ack in it."""
    marker = repo.git_dir / BLOCKED
    shown = marker.read_text(encoding="utf-8").split("\n") if marker.exists() else []
    marker.unlink(missing_ok=True)
    if not (binding or is_blocking(repo)) or _is_merging(repo):
        return 0
    path, invocation = _message_file(repo, arguments), read_invocation()
    # Where an amend cannot be told from `-C HEAD`, taking it for one would let any commit undo the last fix.
    base = _find_base(repo, amends=bool(invocation and invocation.amends))
    refusal = _find_refusal(repo, path, base, shown, "add to the same command")
    if not refusal:
        return 0
    _say(f"evolve: commit refused. {refusal}")
    with swallowing(repo.state_dir, "commit-msg"):
        replace_file(repo.git_dir / REFUSED_MESSAGE, path.read_bytes().partition(SCISSORS)[0])
        _say(f"  Your message is kept in {repo.git_dir / REFUSED_MESSAGE}")
    return REFUSED


def _advise(repo: Repo, path: Path, base: str) -> Findings:
    """Print the warnings, and fill the editor's template."""
    message, index = read_message(path), open_index(repo.state_dir)
    change = read_quickly(repo, index, base)
    findings = Findings([], "")
    if repo.config["guard.enabled"]:
        findings = check_quickly(repo, index, change, message, base)
    _print(repo, findings.warnings)
    in_editor = will_be_edited() and repo.config["guard.comments"]
    if change.files and (in_editor or sys.stderr.isatty()):
        # The check is done, whatever becomes of this.
        with swallowing(repo.state_dir, "prepare-commit-msg"):
            _describe(repo, index, change, message, findings.warnings, path if in_editor else None)
    return findings


def _judge_pick(repo: Repo, path: Path) -> int:
    """Refuse a cherry-pick or a revert now, since no commit-msg follows. Git stops as it does for a conflict."""
    refusal = _find_refusal(repo, path, "HEAD", [], "commit it yourself, adding")
    if not refusal:
        return 0
    _say(f"evolve: commit refused. The change is left staged, and git keeps its message. {refusal}")
    return REFUSED_EARLY


def _find_refusal(repo: Repo, path: Path, base: str, shown: list[str], how_to_add: str) -> str:
    """Run the binding check, print its new warnings, and return the way on from a refusal. Empty if it passes.

    The way on is an option and never a whole command: `-a`, `--only` or `--amend` would make that another commit.
    """
    try:
        findings = check_fully(repo, read_message(path), base)
    except Exception as error:
        log_error(repo.state_dir, "commit-msg", error)
        cause = one_line(str(explained(error)), 1000)
        return f"It could not be checked: {cause}\n  To commit unchecked, set GITEVOLVE_SKIP=1 for that command."
    _print(repo, [warning for warning in findings.warnings if warning.lines[0] not in shown])
    names = list(dict.fromkeys(warning.id for warning in findings.warnings))
    if findings.unchecked:
        _say(f"evolve: not fully checked: {findings.unchecked}")
        names.append(UNREAD)
    options = " ".join(f"--trailer 'Evolve-Ack: {name}'" for name in names)
    return f"Change the code, or {how_to_add}: {options}" if names else ""


def _describe(
    repo: Repo, index: Index | None, change: Change, message: str, warnings: list[GuardWarning], template: Path | None
) -> None:
    from gitevolve.guard.briefing import headline, template_lines

    summary = headline(change, message, repo.config)
    if summary and sys.stderr.isatty() and not warnings:
        _say(f"evolve: {summary}")
    if template and (lines := template_lines(repo, index, change, summary, warnings)):
        add_comments(template, lines)


def _find_base(repo: Repo, amends: bool) -> str:
    """Return the revision below the change. An amend replaces HEAD, but what a merge brought was checked before."""
    if amends and not repo.query("rev-parse", "-q", "--verify", "HEAD^2"):
        return "HEAD^"
    return "HEAD"


def _seems_to_amend(arguments: list[str], invocation: Invocation | None) -> bool:
    """Where git's command line is out of sight, a commit that takes HEAD's message passes for an amend."""
    if invocation:
        return invocation.amends
    from_pre_commit = [os.environ.get(f"PRE_COMMIT_COMMIT_{name}") for name in ("MSG_SOURCE", "OBJECT_NAME")]
    return ["commit", "HEAD"] in (arguments[1:], from_pre_commit)


def _is_pick(repo: Repo, invocation: Invocation | None) -> bool:
    if invocation:
        return invocation.is_pick
    # With no editor to come the message is final, so a refusal now is the one that commit-msg would give.
    return (repo.git_dir / "CHERRY_PICK_HEAD").exists() and not will_be_edited()


def _is_merging(repo: Repo) -> bool:
    """A merge stages other people's commits, each of which had its own check."""
    return (repo.git_dir / "MERGE_HEAD").exists()


def _message_file(repo: Repo, arguments: list[str]) -> Path:
    # With a top-level `files:` filter, pre-commit drops the argument.
    return Path(arguments[0]) if arguments else repo.git_dir / "COMMIT_EDITMSG"


def _print(repo: Repo, warnings: list[GuardWarning]) -> None:
    for warning in warnings:
        _say("evolve: warning: " + "\n".join(warning.lines))
    log_shown(repo.state_dir, {warning.lesson for warning in warnings if warning.lesson}, "guard")


def _say(text: str) -> None:
    print(printable(text), file=sys.stderr)
