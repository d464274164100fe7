"""`why`."""

import click

from gitevolve.cli.opening import memory_to_read
from gitevolve.cli.output import emit, fields, json_option, paged, progress_bar, say, warn
from gitevolve.core.text import counted
from gitevolve.git.repo import open_repo
from gitevolve.recall.why.answers import Answer, explain_lines
from gitevolve.recall.why.targets import find_target


@click.command()
@click.argument("typed", metavar="TARGET")
@json_option
def why(typed: str, as_json: bool) -> None:
    """Show the fixes and reverts that shaped some lines.

    TARGET is PATH, PATH:LINE, PATH:LINE-LINE, PATH:NAME, or the NAME of a function or class. Lines are counted in the
    file as it is now, and followed through renames, moves and reformatting. It needs no memory, and records nothing.
    """
    repo = open_repo()
    target = find_target(repo, typed, repo.path_in_repo)
    with memory_to_read(repo, hint=False) as memory, progress_bar("Following the lines through history"):
        answer = explain_lines(repo, memory.index, target, online=True)
    if not as_json:
        with paged():
            _print_answer(answer)
        return
    emit(*(reason.as_json() for reason in answer.reasons))
    if answer.is_cut_short:
        warn(answer.list_remarks()[-1])


def _print_answer(answer: Answer) -> None:
    target = answer.target
    if answer.reasons:
        name = f" ({target.name})" if target.name else ""
        count = counted(len(answer.reasons), "fix or revert", "fixes or reverts")
        say(f"{count} shaped {target.label}{name}, newest first:\n")
    for reason in answer.reasons:
        say(reason.heading, bold=True)
        fields(reason.list_fields())
        say()
    for remark in answer.list_remarks():
        say(remark)
