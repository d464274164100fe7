"""`backports`."""

from collections import Counter

import click

from gitevolve.cli.output import emit, json_option, paged, say, say_verbatim, warn
from gitevolve.core.errors import EvolveError
from gitevolve.core.text import counted, one_line
from gitevolve.git.repo import open_repo
from gitevolve.guard.backports.branch_names import find_main_line, resolve_branch
from gitevolve.guard.backports.missing import list_backports
from gitevolve.guard.backports.needs import Backport

# Long enough to stay unambiguous in the largest repositories.
ID_LENGTH = 12
MAX_NAMED_CONFLICTS = 3


@click.command()
@click.argument("branch")
@click.option("--from", "source", metavar="REF", help="The main line. By default, the repository's default branch.")
@click.option("--all", "show_all", is_flag=True, help="Also list the fixes that were passed over or are doubtful.")
@json_option
def backports(branch: str, source: str | None, show_all: bool, as_json: bool) -> None:
    """List the fixes that a release branch needs and lacks.

    Follow-ups to commits that BRANCH picked come first. It needs no memory, changes nothing, and prints the
    `git cherry-pick -x` command.
    """
    repo = open_repo()
    tip = resolve_branch(repo, branch)
    source = source or find_main_line(repo)
    if not source:
        raise EvolveError("cannot tell which branch is the main line", "name it with --from")
    listing = list_backports(repo, resolve_branch(repo, source), tip, show_all)
    if as_json:
        emit(*map(_make_record, listing.backports))
    elif listing.backports:
        with paged():
            say(f"{branch} lacks {counted(len(listing.backports), 'fix', 'fixes')} from {source}:\n", bold=True)
            for backport in listing.backports:
                _print_backport(backport)
            _print_commands(branch, listing.backports)
    else:
        say(f"Found no fix on {source} that {branch} needs and lacks.")
    if listing.held_back:
        doubts = Counter(backport.held_back for backport in listing.held_back)
        counts = ", ".join(f"{count:,} {doubt}" for doubt, count in doubts.most_common())
        warn(f"Held back: {counts}. --all lists them.")


def _make_record(backport: Backport) -> dict[str, object]:
    return {
        "commit": backport.commit.sha,
        "title": backport.commit.subject,
        "why": backport.why,
        "cause": backport.cause,
        "follow_up": backport.is_follow_up,
        "held_back": backport.held_back,
        "conflicts": backport.conflicts,
    }


def _print_backport(backport: Backport) -> None:
    color = "yellow" if backport.is_follow_up else None
    say(f"{backport.commit.sha[:ID_LENGTH]}  {one_line(backport.commit.subject)}", fg=color)
    doubt = f"({backport.held_back}) " if backport.held_back else ""
    say(f"  {doubt}{one_line(backport.why, 400)}")
    if backport.conflicts:
        files = ", ".join(backport.conflicts[:MAX_NAMED_CONFLICTS])
        if len(backport.conflicts) > MAX_NAMED_CONFLICTS:
            files += f" and {len(backport.conflicts) - MAX_NAMED_CONFLICTS} more"
        say(f"  conflicts in {one_line(files, 400)}")


def _print_commands(branch: str, listed: list[Backport]) -> None:
    clean = [backport for backport in listed if not backport.conflicts]
    conflicting = [backport for backport in listed if backport.conflicts]
    if clean:
        say(f"\nOn {branch}, this applies without a conflict:")
        say_verbatim(_format_command(clean))
    if conflicting:
        say("\nThen this, which stops at each conflict:" if clean else f"\nOn {branch}, this stops at each conflict:")
        say_verbatim(_format_command(conflicting))


def _format_command(picks: list[Backport]) -> str:
    return "  git cherry-pick -x " + " ".join(backport.commit.sha[:ID_LENGTH] for backport in picks)
