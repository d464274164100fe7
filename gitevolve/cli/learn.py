"""`learn`."""

import click

from gitevolve.cli.opening import memory_to_write
from gitevolve.cli.output import emit, json_option, progress_bar, say, warn
from gitevolve.cli.values import COUNT
from gitevolve.core.text import counted
from gitevolve.git.commits import head_commit
from gitevolve.git.repo import Repo, open_repo
from gitevolve.learn.pipeline import Learned
from gitevolve.learn.visit import backfill


@click.command()
@click.argument("rev", default="HEAD")
@click.option("-n", "--count", type=COUNT, help="Only the newest COUNT non-merge commits.")
@json_option
def learn(rev: str, count: int | None, as_json: bool) -> None:
    """Learn the history of REV.

    Safe to interrupt and to repeat: commits that are already in memory are passed over.
    """
    learned = learn_history(open_repo(), rev, count)
    if as_json:
        emit(learned._asdict() | {"commits": len(learned.commits)})
    else:
        say(summary(learned))


def learn_history(repo: Repo, rev: str, count: int | None) -> Learned:
    with memory_to_write(repo) as memory, progress_bar("Learning") as progress:
        if rev == "HEAD" and not head_commit(repo):
            return Learned([], 0, 0, 0)
        learned = backfill(memory, rev, count, progress)
    if learned.unreadable:
        warn(f"Passed over {counted(learned.unreadable, 'commit')} whose files this clone lacks and could not fetch.")
    return learned


def summary(learned: Learned) -> str:
    if not learned.commits:
        return "No new commits to learn."
    commits, lessons = counted(len(learned.commits), "commit"), counted(learned.lessons, "lesson")
    return f"Learned {commits}: {learned.significant:,} significant, {lessons}."
