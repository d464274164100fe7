"""`learn`."""

from typing import NamedTuple

import click

from gitevolve.cli.opening import memory_to_write
from gitevolve.cli.output import emit, json_option, progress_bar, say, warn
from gitevolve.cli.values import COUNT
from gitevolve.core.text import counted
from gitevolve.git.commits import head_commit, shallow_boundary
from gitevolve.git.repo import Repo, open_repo
from gitevolve.learn.backlog import count_unlearned
from gitevolve.learn.pipeline import Learned
from gitevolve.learn.visit import backfill
from gitevolve.recall.current_lessons import count_current_from
from gitevolve.recall.totals import Totals, count_totals


class Progressed(NamedTuple):
    """What one run learned, and how memory stands after it."""

    # Its `lessons` are those that apply today.
    learned: Learned
    totals: Totals
    # Commits of HEAD's history that are still not in memory.
    unlearned: int


@click.command()
@click.argument("rev", default="HEAD")
@click.option("-n", "--count", type=COUNT, help="Only the newest COUNT non-merge commits.")
@json_option
def learn(rev: str, count: int | None, as_json: bool) -> None:
    """Learn the history of REV.

    Safe to interrupt and to repeat: commits that are already in memory are passed over.
    """
    repo = open_repo()
    result = learn_history(repo, rev, count)
    if as_json:
        described = result.learned._asdict()
        described.update(commits=len(result.learned.commits), unlearned=result.unlearned)
        emit(described | {"memory": result.totals._asdict()})
    else:
        print_learned(result)
        print_unlearned(repo, result.unlearned)


def learn_history(repo: Repo, rev: str, count: int | None) -> Progressed:
    with memory_to_write(repo) as memory, progress_bar("Learning") as progress:
        learned = Learned([], 0, 0, 0)
        if rev != "HEAD" or head_commit(repo):
            learned = backfill(memory, rev, count, progress)
        with progress_bar("Counting"):
            totals = count_totals(repo, memory.index)
            learned = learned._replace(lessons=count_current_from(repo, memory.index, learned.commits))
            unlearned = count_unlearned(repo, memory.index)
    if learned.unreadable:
        warn(f"Passed over {counted(learned.unreadable, 'commit')} whose files this clone lacks and could not fetch.")
    return Progressed(learned, totals, unlearned)


def print_learned(result: Progressed) -> None:
    news = "No new commits to learn."
    if result.learned.commits:
        news = f"Learned {counted(len(result.learned.commits), 'commit')}."
    say(f"{news} Memory holds {result.totals.describe()}.")


def print_unlearned(repo: Repo, count: int) -> None:
    """Say how much of this branch's history is not in memory, and how to learn it."""
    if count:
        say(f"Not learned yet: {counted(count, 'commit')} of this branch. `git evolve learn` reads them all.")
    if shallow_boundary(repo):
        say("This clone is shallow. For the older history, run `git fetch --unshallow` and then `git evolve learn`.")
