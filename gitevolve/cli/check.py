"""`check`."""

import sys
from pathlib import Path

import click

from gitevolve.cli.check_formats import FORMATS
from gitevolve.cli.opening import memory_to_read
from gitevolve.cli.output import emit, json_option, paged, progress_bar, say, say_heading, warn
from gitevolve.cli.waiting import progress_hidden
from gitevolve.core.errors import EvolveError
from gitevolve.core.text import counted
from gitevolve.git.change import BINDING
from gitevolve.git.commits import resolve_commits
from gitevolve.git.diffs import staged_change
from gitevolve.git.patch_file import MAX_PATCH_FILE_BYTES
from gitevolve.git.repo import Repo, open_repo
from gitevolve.guard.checking import CheckResult, check_commits, check_patch, check_uncommitted
from gitevolve.guard.pull_request import check_branch
from gitevolve.guard.warnings import UNREAD
from gitevolve.learn.progress import Progress
from gitevolve.memory.index.database import Index

STDIN = "-"


@click.command()
@click.argument("revs", nargs=-1, metavar="[REV]...")
@click.option("--base", metavar="REF", help="Judge the net diff of REV (default: HEAD) since it left REF.")
@click.option("--patch", metavar="FILE", help="Judge a patch, or a mailbox of them, without applying it; - is stdin.")
@click.option("--strict", is_flag=True, help="Exit 1 if there is a warning, or the check is incomplete.")
@click.option("--format", "host_format", type=click.Choice(list(FORMATS)), help="Print for a code host.")
@json_option
def check(
    revs: tuple[str, ...], base: str | None, patch: str | None, strict: bool, host_format: str | None, as_json: bool
) -> None:
    """Warn if a change undoes a fix, repeats a failure or breaks a rule.

    With no REV, the staged change. A REV may be a range, such as origin/main..HEAD, whose commits are judged one by
    one. For a pull request, use --base. It needs no memory: it reads the history of the changed files.
    """
    if patch is not None and (revs or base is not None):
        raise click.UsageError("--patch takes neither a REV nor --base.")
    if base is not None and len(revs) > 1:
        raise click.UsageError("--base takes one REV at most.")
    if host_format and as_json:
        raise click.UsageError("--format and --json cannot be used together.")

    repo = open_repo()
    # A branch or a patch is judged alike with and without memory.
    with (
        memory_to_read(repo, hint=base is None and patch is None) as memory,
        progress_bar("Reading history") as progress,
    ):
        if patch is not None:
            name = "the patch" if patch == STDIN else patch
            results = [check_patch(memory.repo, memory.index, _read_patch(patch), name, progress)]
        elif base is not None:
            results = [check_branch(memory.repo, memory.index, base, revs[0] if revs else "HEAD", progress)]
        else:
            results = _check_staged_or_commits(memory.repo, memory.index, revs, progress)

    if as_json:
        emit(*(result.as_json() for result in results))
    elif host_format:
        _print_for_host(FORMATS[host_format](results, strict))
    else:
        with paged():
            _print_results(results, _name_checked(revs, base, patch))
    if strict:
        _require_clean(results, is_branch=base is not None)


def _name_checked(revs: tuple[str, ...], base: str | None, patch: str | None) -> str | None:
    """Return what was checked, in words; None for commits, which are each named by their id."""
    if patch is not None:
        return "The patch"
    if base is not None:
        return "The branch"
    return None if revs else "The staged change"


def _read_patch(name: str) -> bytes:
    # One byte past the limit shows that there is more.
    if name == STDIN:
        return sys.stdin.buffer.read(MAX_PATCH_FILE_BYTES + 1)
    with Path(name).open("rb") as file:
        return file.read(MAX_PATCH_FILE_BYTES + 1)


def _check_staged_or_commits(repo: Repo, index: Index, revs: tuple[str, ...], progress: Progress) -> list[CheckResult]:
    if revs:
        return check_commits(repo, index, resolve_commits(repo, revs), progress)
    return [check_uncommitted(repo, index, staged_change(repo, "HEAD", BINDING), progress)]


def _print_for_host(text: str) -> None:
    if text:
        with progress_hidden():
            print(text)


def _print_results(results: list[CheckResult], name: str | None) -> None:
    """Print what was found. `name` is what was checked, unless each result is a commit's."""
    for result in results:
        label = name
        if not name and result.commit:
            label = result.commit.sha[:10]
            if result.warnings or result.reminders:
                say_heading(label, result.commit.subject)
        _print_findings(result)
        if result.unchecked:
            warn(f"{label} is not fully checked: {result.unchecked}.")
    if any(result.warnings or result.unchecked for result in results):
        return
    if name == "The branch" and not results[0].file_count:
        warn("The branch changes nothing.", dim=True)
    warn("No warnings.", dim=True)


def _print_findings(result: CheckResult) -> None:
    for warning in result.warnings:
        heading, *details = warning.lines
        say(heading, fg="yellow")
        say("\n".join(details))
    for reminder in result.reminders:
        say(f"reminder: {reminder.text}")


def _require_clean(results: list[CheckResult], is_branch: bool) -> None:
    """Fail if there is a warning, or a change that was not checked in full."""
    warnings = sum(len(result.warnings) for result in results)
    unread = sum(bool(result.unchecked) for result in results)
    if warnings:
        cure = "change the code, or acknowledge each with its Evolve-Ack trailer"
        if is_branch:
            cure += " in any commit of the branch"
        raise EvolveError(counted(warnings, "warning"), cure)
    if unread:
        cure = f"to accept that, add the trailer `Evolve-Ack: {UNREAD}`"
        raise EvolveError(f"{counted(unread, 'change')} could not be checked in full", cure)
