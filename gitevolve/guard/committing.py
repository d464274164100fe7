"""The guard during a commit: when it advises, when it refuses, and what it leaves for the next step."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from gitevolve.core.errors import explain_error, log_error, swallowing
from gitevolve.core.files import replace_file
from gitevolve.core.text import one_line
from gitevolve.git.change import Change
from gitevolve.git.conflicts import is_rebasing
from gitevolve.git.message_file import SCISSORS, add_comments, read_message, will_be_edited
from gitevolve.git.repo import Repo
from gitevolve.guard.staged import Findings, check_fully, check_quickly, is_blocking, read_quickly
from gitevolve.guard.warnings import UNREAD, GuardWarning, Reminder
from gitevolve.memory.index.database import Index, open_index
from gitevolve.memory.usage import log_shown

# Left for commit-msg, whose shim starts Python only when this file is there. It lists the warnings shown so far.
BLOCKED = "evolve-blocked"
# Git writes over its own message file at the next commit.
REFUSED_MESSAGE = "evolve-refused-message"


class PendingCommit(NamedTuple):
    """The commit that git is making."""

    message_file: Path
    amends: bool
    # A cherry-pick or a revert that commits by itself runs no commit-msg hook.
    is_pick: bool = False
    # Whether it settles the conflicts of a merge or a pick.
    resolves: bool = False


class Console(NamedTuple):
    """Where the author is told things, each as soon as it is known."""

    say: Callable[[str], None]
    is_terminal: bool


def review_draft(repo: Repo, commit: PendingCommit, console: Console, may_refuse: bool) -> bool:
    """Warn of the staged change before the message is written. Return False if the commit is refused."""
    marker = repo.git_dir / BLOCKED
    marker.unlink(missing_ok=True)
    if _is_merging(repo) or is_rebasing(repo):
        if commit.resolves and repo.config["guard.enabled"]:
            _advise_on_resolution(repo, commit, console)
        return True
    blocking = is_blocking(repo)
    if blocking and commit.is_pick:
        if may_refuse:
            return _review_pick(repo, commit, console)
        console.say("evolve: guard.block cannot refuse a pick with these hooks; `git evolve install` updates them")
    elif blocking:
        # Before anything that can fail or be killed.
        replace_file(marker, "")
    findings = _advise(repo, commit, console)
    if marker.exists():
        # commit-msg will check all that was left out here.
        replace_file(marker, "\n".join(warning.heading for warning in findings.warnings))
    elif findings.unchecked:
        console.say(f"evolve: not fully checked: {findings.unchecked}")
    return True


def review_final(repo: Repo, commit: PendingCommit, console: Console, binding: bool) -> bool:
    """Return False if the commit is refused. Only now is the message final, with any Evolve-Ack in it."""
    shown = _take_shown_headings(repo)
    if not (binding or is_blocking(repo)) or _is_merging(repo):
        return True
    refusal = _find_refusal(repo, commit, console, shown, "add to the same command")
    if not refusal:
        return True
    console.say(f"evolve: commit refused. {refusal}")
    with swallowing(repo.state_dir, "commit-msg"):
        message = commit.message_file.read_bytes().partition(SCISSORS)[0]
        replace_file(repo.git_dir / REFUSED_MESSAGE, message)
        console.say(f"  Your message is kept in {repo.git_dir / REFUSED_MESSAGE}")
    return False


def _review_pick(repo: Repo, commit: PendingCommit, console: Console) -> bool:
    """Judge a cherry-pick or a revert now, since no commit-msg follows. Git stops as it does for a conflict."""
    # A pick always goes on top of HEAD.
    refusal = _find_refusal(repo, commit._replace(amends=False), console, [], "commit it yourself, adding")
    if refusal:
        console.say(f"evolve: commit refused. The change is left staged, and git keeps its message. {refusal}")
    return not refusal


def _take_shown_headings(repo: Repo) -> list[str]:
    """Remove the marker, and return the headings of the warnings that it lists."""
    marker = repo.git_dir / BLOCKED
    if not marker.exists():
        return []
    headings = marker.read_text(encoding="utf-8").split("\n")
    marker.unlink(missing_ok=True)
    return headings


def _advise(repo: Repo, commit: PendingCommit, console: Console) -> Findings:
    """Show the warnings, and fill the editor's template."""
    base = _find_base(repo, commit)
    message = read_message(commit.message_file)
    index = open_index(repo.state_dir, for_advice=True)
    change = read_quickly(repo, index, base)
    findings = Findings([], "")
    if repo.config["guard.enabled"]:
        findings = check_quickly(repo, index, change, message, base)
        if commit.resolves:
            from gitevolve.guard.resolution import add_resolution

            findings = add_resolution(repo, findings, message)
    _show_warnings(repo, console, findings.warnings)
    _show_reminders(repo, console, findings.reminders)
    if findings.warnings or findings.reminders:
        from gitevolve.guard.notices import log_notices

        with swallowing(repo.state_dir, "prepare-commit-msg"):
            log_notices(repo, findings.warnings, findings.reminders, base)
    in_editor = will_be_edited() and repo.config["guard.comments"]
    if change.files and (in_editor or console.is_terminal):
        template = commit.message_file if in_editor else None
        # The check is done, whatever becomes of this.
        with swallowing(repo.state_dir, "prepare-commit-msg"):
            _brief_author(repo, index, change, message, findings, console, template)
    return findings


def _advise_on_resolution(repo: Repo, commit: PendingCommit, console: Console) -> None:
    """Show what a merge or a rebase loses in its conflicts. The commits that it brings each had their own check."""
    from gitevolve.guard.briefing import build_comments
    from gitevolve.guard.resolution import check_resolution

    findings = check_resolution(repo, read_message(commit.message_file))
    _show_warnings(repo, console, findings.warnings)
    if findings.unchecked:
        console.say(f"evolve: not fully checked: {findings.unchecked}")
    if findings.warnings and will_be_edited() and repo.config["guard.comments"]:
        add_comments(commit.message_file, build_comments(repo, None, Change([]), "", findings))


def _brief_author(
    repo: Repo,
    index: Index | None,
    change: Change,
    message: str,
    findings: Findings,
    console: Console,
    template: Path | None,
) -> None:
    """Sum the change up on a terminal, and in the template if there is one."""
    from gitevolve.guard.briefing import build_comments, summarise_change

    summary = summarise_change(change, message, repo.config)
    if summary and console.is_terminal and not findings.warnings and not findings.reminders:
        console.say(f"evolve: {summary}")
    if not template:
        return
    comments = build_comments(repo, index, change, summary, findings)
    if comments:
        add_comments(template, comments)


def _find_refusal(repo: Repo, commit: PendingCommit, console: Console, shown: list[str], how_to_add: str) -> str:
    """Run the binding check, show its new warnings, and return the way on from a refusal. Empty if it passes.

    The way on is an option and never a whole command: `-a`, `--only` or `--amend` would make that another commit.
    """
    base = _find_base(repo, commit)
    try:
        findings = check_fully(repo, read_message(commit.message_file), base)
    except Exception as error:
        log_error(repo.state_dir, "commit-msg", error)
        cause = one_line(str(explain_error(error)), 1000)
        return f"It could not be checked: {cause}\n  To commit unchecked, set GITEVOLVE_SKIP=1 for that command."
    _show_warnings(repo, console, [warning for warning in findings.warnings if warning.heading not in shown])
    names = list(dict.fromkeys(warning.id for warning in findings.warnings))
    if findings.unchecked:
        console.say(f"evolve: not fully checked: {findings.unchecked}")
        names.append(UNREAD)
    if not names:
        return ""
    options = " ".join(f"--trailer 'Evolve-Ack: {name}'" for name in names)
    return f"Change the code, or {how_to_add}: {options}"


def _find_base(repo: Repo, commit: PendingCommit) -> str:
    """Return the revision below the change. An amend replaces HEAD, but what a merge brought was checked before."""
    if commit.amends and not repo.query("rev-parse", "-q", "--verify", "HEAD^2"):
        return "HEAD^"
    return "HEAD"


def _is_merging(repo: Repo) -> bool:
    # A merge stages other people's commits, each of which had its own check.
    return (repo.git_dir / "MERGE_HEAD").exists()


def _show_warnings(repo: Repo, console: Console, warnings: list[GuardWarning]) -> None:
    for warning in warnings:
        console.say("evolve: warning: " + "\n".join(warning.lines))
    log_shown(repo.state_dir, {warning.lesson for warning in warnings if warning.lesson}, "guard")


def _show_reminders(repo: Repo, console: Console, reminders: Sequence[Reminder]) -> None:
    for reminder in reminders:
        console.say(f"evolve: reminder: {reminder.text}")
    log_shown(repo.state_dir, {reminder.lesson for reminder in reminders if reminder.lesson}, "guard")
