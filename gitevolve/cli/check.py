"""`check`."""

import click

from gitevolve.cli.opening import memory_to_read
from gitevolve.cli.output import emit, json_option, say, warn
from gitevolve.core.errors import EvolveError
from gitevolve.core.text import counted
from gitevolve.git.change import BINDING, Change
from gitevolve.git.commits import Commit, resolve_commits
from gitevolve.git.diffs import read_changes, staged_change
from gitevolve.git.repo import open_repo
from gitevolve.guard.judge import describe_unread, guard
from gitevolve.guard.staged import Findings
from gitevolve.guard.warnings import UNREAD
from gitevolve.learn.catch_up import is_started
from gitevolve.memory.store import Memory


@click.command()
@click.argument("revs", nargs=-1, metavar="[REV]...")
@click.option("--strict", is_flag=True, help="Exit 1 if there is a warning, or the check is incomplete.")
@json_option
def check(revs: tuple[str, ...], strict: bool, as_json: bool) -> None:
    """Warn if a change undoes a fix, repeats a failure or breaks a rule.

    With no REV, the staged change. A REV may be a range, such as origin/main..HEAD.
    """
    repo = open_repo()
    shas = resolve_commits(repo, revs)
    with memory_to_read(repo) as memory:
        if revs:
            commits, changes = read_changes(repo, shas, BINDING)
            results = [_check(memory, change, commit, as_json) for commit, change in zip(commits, changes, strict=True)]
        else:
            results = [_check(memory, staged_change(repo, "HEAD", BINDING), None, as_json)]
    warnings = sum(len(findings.warnings) for findings in results)
    unread = sum(bool(findings.unchecked) for findings in results)
    if strict and warnings:
        cure = "change the code, or acknowledge each with its Evolve-Ack trailer"
        raise EvolveError(counted(warnings, "warning"), cure)
    if strict and unread:
        cure = f"to accept that, add the trailer `Evolve-Ack: {UNREAD}`"
        raise EvolveError(f"{counted(unread, 'change')} could not be checked in full", cure)
    if not (warnings or unread or as_json):
        warn(
            "No warnings." if is_started(repo) else "Only your library's rules were checked; none is broken.", dim=True
        )


def _check(memory: Memory, change: Change, commit: Commit | None, as_json: bool) -> Findings:
    """Check one change, and print what was found."""
    message = commit.message if commit else ""
    warnings = guard(memory.repo, memory.index, change, message, commit)
    findings = Findings(warnings, describe_unread(memory.repo, memory.index, change, message))
    if as_json:
        found = [warning.as_json() for warning in warnings]
        answer = {"commit": commit.sha if commit else None, "warnings": found}
        emit(answer | {"truncated": change.truncated, "unread": findings.unchecked or None})
    else:
        _print(findings, commit)
    return findings


def _print(findings: Findings, commit: Commit | None) -> None:
    if findings.warnings and commit:
        say(f"{commit.sha[:10]}  {commit.subject}", bold=True)
    for heading, *details in (warning.lines for warning in findings.warnings):
        say(heading, fg="yellow")
        say("\n".join(details))
    if findings.unchecked:
        warn(f"{commit.sha[:10] if commit else 'The staged change'} is not fully checked: {findings.unchecked}.")
