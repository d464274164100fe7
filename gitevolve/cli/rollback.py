"""`rollback` and `solidify`."""

import click

from gitevolve.cli.output import emit, json_option, say, say_verbatim, warn
from gitevolve.cli.values import TEXT
from gitevolve.core.text import counted
from gitevolve.git.repo import open_repo
from gitevolve.rollback import solidify as solidifying
from gitevolve.rollback.modes import MODES, NONE, Mode, choose_mode
from gitevolve.rollback.operation import Report
from gitevolve.rollback.perform import roll_back
from gitevolve.rollback.summary import describe_report
from gitevolve.rollback.undo import undo

mode_option = click.option(
    "--mode",
    type=click.Choice(MODES, case_sensitive=False),
    metavar="stash|revert|none",
    help="How to roll back. By default EVOLVER_ROLLBACK_MODE, or else rollback.mode.",
)


@click.command()
@click.argument("revision", required=False, metavar="[REV]")
@mode_option
@click.option("--reason", default="", type=TEXT, metavar="TEXT", help="What went wrong. It becomes a lesson.")
@click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
@click.option("--undo", "undoing", is_flag=True, help="Bring back what the last rollback took away.")
@json_option
def rollback(revision: str | None, mode: str | None, reason: str, dry_run: bool, undoing: bool, as_json: bool) -> None:
    """Take back uncommitted work or a commit, and remember why.

    With no REV it takes the uncommitted work, or HEAD if there is none. A snapshot comes first.
    """
    if undoing and (revision or mode or reason):
        raise click.UsageError("--undo takes no REV, --mode or --reason.", click.get_current_context())
    repo = open_repo()
    if undoing:
        report = undo(repo, dry_run)
    else:
        report = roll_back(repo, revision, choose_mode(repo.config, mode), reason, dry_run)
    if as_json:
        emit(report.as_json())
    else:
        _print_report(report)


@click.command()
@mode_option
@click.option("--summary", default="", type=TEXT, metavar="TEXT", help="What the change does, for the log.")
@click.option("--dry-run", is_flag=True, help="Check the limits and list the commands, and run none.")
@json_option
def solidify(mode: str | None, summary: str, dry_run: bool, as_json: bool) -> int:
    """Validate the working change: record a pass, or roll back a failure.

    It runs validate.commands, in order and without a shell, and exits 1 if one fails. Your uncommitted work then
    goes to the stash, unless the mode is none. `git evolve rollback --undo` brings it back.
    """
    repo = open_repo()
    chosen = choose_mode(repo.config, mode)

    def announce_plan(paths: list[str]) -> None:
        warn(f"Validating the change to {counted(len(paths), 'file')}. {_describe_risk(chosen)}")

    result = solidifying.solidify(repo, chosen, summary, dry_run, announce_plan, _announce)
    if result.failure:
        for line in result.failure.last_lines:
            warn(f"  {line}")
        warn(f"git evolve: {result.failure.reason}")
    if as_json:
        emit(result.as_json())
    else:
        _print_result(result, chosen)
    return 1 if result.failure else 0


def _announce(command: str) -> None:
    warn(f"Running {command}", dim=True)


def _describe_risk(mode: Mode) -> str:
    if mode.name == NONE:
        return "If a command fails, that is recorded and your work stays as it is."
    return "If a command fails, your uncommitted work goes to the stash; `--mode none` would leave it in place."


def _print_result(result: solidifying.Solidified, mode: Mode) -> None:
    change = f"the change to {counted(len(result.paths), 'file')}"
    if not result.outcome:
        say(f"Would validate {change} with:")
        for command in result.commands:
            say_verbatim(f"  {command}")
        say(_describe_risk(mode))
    elif not result.failure:
        say(f"Validated {change}: {counted(len(result.commands), 'command')} passed.")
    elif result.rollback:
        _print_report(result.rollback)
    elif result.obstacle:
        say(f"Recorded the failure, and rolled nothing back: {result.obstacle}.")
    else:
        say("Recorded the failure, and rolled nothing back.")


def _print_report(report: Report) -> None:
    for notice in report.notices:
        warn(notice)
    for line in describe_report(report):
        say(line)
