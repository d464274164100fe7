"""`recall`."""

import sys

import click

from gitevolve.cli.opening import memory_to_read
from gitevolve.cli.output import emit, fields, json_option, paged, say, say_heading, warn
from gitevolve.cli.values import COUNT, TEXT
from gitevolve.learn.catch_up import is_started
from gitevolve.recall import hits as recalling
from gitevolve.recall.why.line_hits import recall_typed_paths


@click.command()
@click.argument("words", nargs=-1, type=TEXT, metavar="[QUERY]")
@click.option("--path", "paths", multiple=True, metavar="PATH", help="A file or folder that you work on, or FILE:LINE.")
@click.option("--limit", type=COUNT, default=recalling.DEFAULT_LIMIT, show_default=True, help="Most hits.")
@json_option
def recall(words: tuple[str, ...], paths: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find what was learned about a task, an error or a file.

    QUERY is a few words, an error, a stack trace or a whole bug report; `-` reads it from stdin. With no QUERY or
    --path it is your uncommitted change, and with a clean tree you see how the last week's changes went.
    """
    query = " ".join(words)
    if query == "-":
        query = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")
    with memory_to_read() as memory:
        repo = memory.repo
        if words or paths:
            hits = recall_typed_paths(repo, memory.index, query, paths, repo.path_in_repo, limit)
        else:
            from gitevolve.recall.situation import recall_unasked

            hits = recall_unasked(repo, memory.index, limit)
    if is_started(repo):
        recalling.log_recall(repo, query, hits, "recall")
    if as_json:
        emit(*(hit.as_json() for hit in hits))
    elif hits:
        _print_hits(hits)
    else:
        warn("Nothing in memory matches.", dim=True)


def _print_hits(hits: list[recalling.Hit]) -> None:
    with paged():
        for number, hit in enumerate(hits):
            if number:
                say()
            say_heading(hit.short_id, f"{hit.title} ({hit.describe()})")
            fields(hit.list_details())
