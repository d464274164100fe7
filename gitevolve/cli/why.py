"""`why`."""

import sqlite3
from contextlib import closing, suppress

import click

from gitevolve.cli.output import emit, fields, json_option, paged, progress_bar, say, warn
from gitevolve.core.text import counted
from gitevolve.git.repo import Repo, open_repo
from gitevolve.learn.queue import list_queued_files
from gitevolve.memory.index.database import DamagedIndex, open_index
from gitevolve.recall.why.answers import Answer, explain_lines
from gitevolve.recall.why.targets import Target, find_target

# As in memory.journal, which is slow to import.
NOTES_REF = "refs/notes/evolve"
LABEL = "Following the lines through history"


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
    answer = _answer_from_index(repo, target) or _answer_from_memory(repo, target)
    if not as_json:
        with paged():
            _print_answer(answer)
        return
    emit(*(reason.as_json() for reason in answer.reasons))
    if answer.is_cut_short:
        warn(answer.list_remarks()[-1])


def _answer_from_index(repo: Repo, target: Target) -> Answer | None:
    """Answer without opening memory, which costs as much again. None if the index is missing, behind or damaged.

    Commits that no hook reported need no catching up: they are read like any other that was never learned.
    """
    with suppress(sqlite3.DatabaseError, DamagedIndex):
        index = open_index(repo.state_dir)
        if not index:
            return None
        with closing(index):
            journal_tip = repo.ask("rev-parse", "-q", "--verify", NOTES_REF)
            if index.meta("tip") == journal_tip and not list_queued_files(repo.state_dir):
                with progress_bar(LABEL):
                    return explain_lines(repo, index, target, online=True)
    return None


def _answer_from_memory(repo: Repo, target: Target) -> Answer:
    from gitevolve.cli.opening import memory_to_read

    with memory_to_read(repo, hint=False) as memory, progress_bar(LABEL):
        return explain_lines(repo, memory.index, target, online=True)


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
