"""`log`."""

from itertools import islice

import click

from gitevolve.classify.classification import KINDS, NO_SIGNAL
from gitevolve.cli.opening import memory_to_read
from gitevolve.cli.output import emit, json_option, table, warn
from gitevolve.cli.values import COUNT, read_moment
from gitevolve.memory.outcomes import Outcome, describe_verdict
from gitevolve.memory.selection import STATUSES, Selection, select_outcomes

SHOWN_BY_DEFAULT = 30


@click.command()
@click.option("--all", "everything", is_flag=True, help="Every outcome, with work that was reset away.")
@click.option("-n", "--limit", type=COUNT, help=f"At most this many; a table shows {SHOWN_BY_DEFAULT}.")
@click.option("--signal", "signals", multiple=True, metavar="NAME", help="With this signal.")
@click.option("--kind", "kinds", multiple=True, type=click.Choice(KINDS, False), metavar="KIND", help=", ".join(KINDS))
@click.option(
    "--status",
    "statuses",
    multiple=True,
    type=click.Choice(STATUSES, False),
    metavar="STATUS",
    help=", ".join(STATUSES),
)
@click.option("--path", "paths", multiple=True, metavar="PATH", help="Touching this file, folder or pattern.")
@click.option("--since", callback=read_moment, metavar="DATE", help="From 2026-03-01, or from '2 weeks ago'.")
@click.option("--until", callback=read_moment, metavar="DATE", help="Up to and including this date.")
@json_option
def log(
    everything: bool,
    limit: int | None,
    signals: tuple[str, ...],
    kinds: tuple[str, ...],
    statuses: tuple[str, ...],
    paths: tuple[str, ...],
    since: int | None,
    until: int | None,
    as_json: bool,
) -> None:
    """List what became of each change, newest first."""
    with memory_to_read() as memory:
        in_repo = [memory.repo.path_in_repo(path) for path in paths]
        wanted = Selection([name.lower() for name in signals], kinds, statuses, in_repo, since, until, everything)
        found = select_outcomes(memory.index, wanted)
        if as_json:
            emit(*(outcome.line.data for outcome in islice(found, limit)))
        elif shown := list(islice(found, limit or (None if everything else SHOWN_BY_DEFAULT))):
            table(("Change", "Date", "Kind", "Verdict", "Note"), map(_row, shown))
            if not limit and next(found, None):
                warn("There are more: add --all, or -n COUNT.", dim=True)


def _row(outcome: Outcome) -> tuple[str, ...]:
    line = outcome.line
    remarks = [name for name in line.signals if name != NO_SIGNAL] if line.significant else ["not significant"]
    note = f"{outcome.note}  [{', '.join(remarks)}]" if remarks else outcome.note
    return outcome.key[:10], line.date, line.kind, describe_verdict(outcome), note
