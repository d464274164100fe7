"""`recall`."""

import sys

import click

from gitevolve.cli.opening import memory_to_read
from gitevolve.cli.output import emit, json_option, say, warn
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

    QUERY is words, a pasted error or a stack trace; `-` reads it from stdin. With no QUERY or --path it is the
    uncommitted change, and with a clean tree the last week's outcomes are shown.
    """
    query = sys.stdin.buffer.read().decode(errors="replace") if words == ("-",) else " ".join(words)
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
        return emit(*(hit.as_json() for hit in hits))
    for number, (heading, *details) in enumerate(hit.lines for hit in hits):
        say(("\n" if number else "") + heading, bold=True)
        say("\n".join(details))
    return None if hits else warn("Nothing in memory matches.", dim=True)
