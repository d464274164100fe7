"""`check`."""

import click

from gitevolve.advise.guard.check import guard
from gitevolve.advise.guard.warnings import GuardWarning
from gitevolve.cli.opening import memory_to_read
from gitevolve.cli.output import emit, json_option, say, warn
from gitevolve.core.errors import EvolveError
from gitevolve.core.text import counted
from gitevolve.git.change import BOUNDED_PART, Change
from gitevolve.git.commits import Commit, resolve_commits
from gitevolve.git.diffs import read_changes, staged_change
from gitevolve.git.repo import open_repo
from gitevolve.memory.store import Memory


@click.command()
@click.argument("revs", nargs=-1, metavar="[REV]...")
@click.option("--strict", is_flag=True, help="Exit 1 if there is a warning.")
@json_option
def check(revs: tuple[str, ...], strict: bool, as_json: bool) -> None:
    """Warn if a change undoes a fix, repeats a failure or breaks a rule.

    With no REV, the staged change. A REV may be a range, such as origin/main..HEAD.
    """
    repo = open_repo()
    shas = resolve_commits(repo, revs)
    with memory_to_read(repo) as memory:
        if revs:
            commits, changes = read_changes(repo, shas)
            count = sum(
                _check(memory, change, commit, as_json) for commit, change in zip(commits, changes, strict=True)
            )
        else:
            count = _check(memory, staged_change(repo), None, as_json)
    if count and strict:
        raise EvolveError(counted(count, "warning"), "change the code, or acknowledge each with its Evolve-Ack trailer")
    if not count and not as_json:
        warn("No warnings.", dim=True)


def _check(memory: Memory, change: Change, commit: Commit | None, as_json: bool) -> int:
    warnings = guard(memory.repo, memory.index, change, commit.message if commit else "", commit)
    if as_json:
        found = [warning.as_json() for warning in warnings]
        emit({"commit": commit.sha if commit else None, "warnings": found, "truncated": change.truncated})
    else:
        _print(warnings, commit)
        if change.truncated:
            warn(f"{commit.sha[:10] if commit else 'The staged change'} is huge: {BOUNDED_PART}.", dim=True)
    return len(warnings)


def _print(warnings: list[GuardWarning], commit: Commit | None) -> None:
    if warnings and commit:
        say(f"{commit.sha[:10]}  {commit.subject}", bold=True)
    for heading, *details in (warning.lines for warning in warnings):
        say(heading, fg="yellow")
        say("\n".join(details))
