"""`classify`."""

import click

from gitevolve.cli.opening import memory_as_it_stands
from gitevolve.cli.output import emit, fields, json_option, say
from gitevolve.git.commits import resolve_commits
from gitevolve.git.repo import open_repo
from gitevolve.learn.preview import preview
from gitevolve.memory.events.fields import Json


@click.command()
@click.argument("revs", nargs=-1, metavar="[REV]...")
@json_option
def classify(revs: tuple[str, ...], as_json: bool) -> None:
    """Say what kind of change a commit is, and why.

    With no REV, the staged change. Records nothing.
    """
    repo = open_repo()
    shas = resolve_commits(repo, revs)
    if revs and not shas:
        return
    with memory_as_it_stands(repo) as memory:
        for line in preview(repo, memory.index, shas):
            emit(line) if as_json else _print(line)


def _print(line: Json) -> None:
    say(f"{(line['commit'] or 'staged')[:10]}  {line['kind']}  {line['note']}".rstrip(), bold=True)
    signals = [f"{name} ({why})" if (why := line["signal_reasons"].get(name)) else name for name in line["signals"]]
    fields([("Weight", f"{'significant' if line['significant'] else 'not significant'}: {line['reason']}")])
    fields(("Signal", signal) for signal in signals)
    fields(("Fixes", f"{sha[:10]} ({'cited' if sha in line['cited'] else 'suspected'})") for sha in line["fixes"])
    fields(("Reverts", sha[:10]) for sha in line["reverts"])
