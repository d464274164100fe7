"""`log`."""

from itertools import islice

import click

from gitevolve.classify.classification import KINDS, NO_SIGNAL
from gitevolve.cli.opening import memory_to_read
from gitevolve.cli.output import emit, json_option, paged, table, warn
from gitevolve.cli.values import COUNT, PlainChoice, read_moment
from gitevolve.core.plain_words import KIND_NAMES, SIGNAL_NAMES, name_kind, name_signal, read_signal, short_id
from gitevolve.memory.outcomes import Outcome, describe_verdict
from gitevolve.memory.selection import STATUSES, Selection, select_outcomes

SHOWN_BY_DEFAULT = 30
SIGNALS_HELP = ", ".join(f"{signal} ({name})" for signal, name in SIGNAL_NAMES.items())
# What the table calls a status, where that differs.
VERDICT_NAMES = {
    "fixed": "fixed later",
    "rolled_back": "rolled back",
    "validation_failed": "validation failed",
    "trivial": "not significant",
}


@click.command()
@click.option("--all", "everything", is_flag=True, help="Every outcome, with work that was reset away.")
@click.option("-n", "--limit", type=COUNT, help=f"At most this many; a table shows {SHOWN_BY_DEFAULT}.")
@click.option(
    "--signal",
    "signals",
    multiple=True,
    metavar="NAME",
    help=f"With this signal, by either name: {SIGNALS_HELP}, or your own.",
)
@click.option(
    "--kind", "kinds", multiple=True, type=PlainChoice(KINDS, KIND_NAMES), metavar="KIND", help=", ".join(KINDS)
)
@click.option(
    "--status",
    "statuses",
    multiple=True,
    type=PlainChoice(STATUSES, VERDICT_NAMES),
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
        # A signal of the user's own may have the name that we give to one of ours.
        names = [*map(read_signal, signals), *map(str.lower, signals)]
        found = select_outcomes(memory.index, Selection(names, kinds, statuses, in_repo, since, until, everything))
        if as_json:
            emit(*(outcome.line.data for outcome in islice(found, limit)))
            return
        count = limit or (None if everything else SHOWN_BY_DEFAULT)
        rows = [_make_row(outcome) for outcome in islice(found, count)]
        has_more = not limit and next(found, None) is not None
    with paged():
        if rows:
            table(("Change", "Date", "Kind", "Verdict", "Note"), rows)
        if has_more:
            warn("There are more: add --all, or -n COUNT.", dim=True)


def _make_row(outcome: Outcome) -> tuple[str, ...]:
    line = outcome.line
    remarks = ["not significant"]
    if line.significant:
        remarks = [name_signal(signal) for signal in line.signals if signal != NO_SIGNAL]
    note = outcome.note
    if remarks:
        note += f" [{', '.join(remarks)}]"
    return short_id(outcome.key, outcome.commit), line.date, name_kind(line.kind), describe_verdict(outcome), note
