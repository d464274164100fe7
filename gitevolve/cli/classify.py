"""`classify`."""

import click

from gitevolve.cli.opening import memory_as_it_stands
from gitevolve.cli.output import emit, fields, json_option, paged, say
from gitevolve.core.plain_words import COMMIT_DIGITS, list_classification_fields, name_kind, short_id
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
        lines = preview(repo, memory.index, shas)
        if as_json:
            for line in lines:
                emit(line)
            return
        with paged():
            for line in lines:
                _print_classification(line)


def _print_classification(line: Json) -> None:
    name = short_id("staged", line["commit"])
    say(f"{name}  {name_kind(line['kind'])}  {line['note']}".rstrip(), hang=len(name) + 2, bold=True)
    rows = list_classification_fields(line["significant"], line["reason"], line["signals"], line["signal_reasons"])
    for sha in line["fixes"]:
        how = "cited" if sha in line["cited"] else "suspected"
        rows.append(("Fixes", f"{sha[:COMMIT_DIGITS]} ({how})"))
    for sha in line["reverts"]:
        rows.append(("Reverts", sha[:COMMIT_DIGITS]))
    fields(rows)
