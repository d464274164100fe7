"""`log`."""

import re
from datetime import datetime, timedelta
from itertools import islice

import click

from gitevolve.classify.reading import KINDS, NO_SIGNAL
from gitevolve.cli.opening import memory_to_read
from gitevolve.cli.output import emit, json_option, table, warn
from gitevolve.memory.outcomes import Outcome, verdict_words
from gitevolve.memory.selection import STATUSES, Selection, selected

SHOWN_BY_DEFAULT = 30
DAYS = {"hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}


def _moment(context: click.Context, parameter: click.Parameter, typed: str | None) -> int | None:
    # Not git's date parser, which reads any nonsense as "now".
    if typed is None:
        return None
    words = {"today": "0 days", "yesterday": "1 day"}.get(typed.lower(), typed.lower())
    try:
        if span := re.fullmatch(rf"(\d+)[ .]?({'|'.join(DAYS)})s?(?:[ .]ago)?", words):
            moment = datetime.now() - timedelta(days=int(span[1]) * DAYS[span[2]])
        else:
            moment = datetime.fromisoformat(typed)
    except (ValueError, OverflowError):
        raise click.BadParameter(f"{typed} is neither a date like 2026-03-01 nor a span like '2 weeks ago'.") from None
    if words != typed.lower() or re.fullmatch(r"[\d-]{8,10}", typed):
        day = moment.replace(hour=0, minute=0, second=0)
        moment = day + timedelta(days=1, seconds=-1) if parameter.name == "until" else day
    return int(moment.timestamp())


@click.command()
@click.option("--all", "everything", is_flag=True, help="Every outcome, with work that was reset away.")
@click.option("-n", "--limit", type=click.IntRange(1), help=f"At most this many; a table shows {SHOWN_BY_DEFAULT}.")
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
@click.option("--since", callback=_moment, metavar="DATE", help="From 2026-03-01, or from '2 weeks ago'.")
@click.option("--until", callback=_moment, metavar="DATE", help="Up to and including this date.")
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
        found = selected(memory.index, wanted)
        if as_json:
            emit(*(outcome.line for outcome in islice(found, limit)))
        elif shown := list(islice(found, limit or (None if everything else SHOWN_BY_DEFAULT))):
            table(("Change", "Date", "Kind", "Verdict", "Note"), map(_row, shown))
            if not limit and next(found, None):
                warn("There are more: add --all, or -n COUNT.", dim=True)


def _row(outcome: Outcome) -> tuple[str, ...]:
    line = outcome.line
    remarks = [name for name in line["signals"] if name != NO_SIGNAL] if line["significant"] else ["not significant"]
    note = f"{outcome.note}  [{', '.join(remarks)}]" if remarks else outcome.note
    return outcome.key[:10], line["timestamp"][:10], line["kind"], verdict_words(outcome), note
