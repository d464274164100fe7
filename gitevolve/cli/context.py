"""`context`."""

import click

from gitevolve.cli.opening import memory_to_read
from gitevolve.cli.output import emit, json_option, say_verbatim, warn
from gitevolve.cli.values import COUNT, TEXT, spell_as_stored
from gitevolve.context.assembly import build_context
from gitevolve.core.text import counted
from gitevolve.memory.usage import log_shown


@click.command()
@click.argument("query", nargs=-1, type=TEXT)
@click.option("--path", "paths", multiple=True, metavar="PATH", help="A file about to be touched; changed ones count.")
@click.option("--budget", type=COUNT, metavar="TOKENS", help="Most tokens to print; by default context.budget.")
@json_option
def context(query: tuple[str, ...], paths: tuple[str, ...], budget: int | None, as_json: bool) -> None:
    """Print the lessons and rules that an agent should know now."""
    with memory_to_read(hint=False) as memory:
        repo = memory.repo
        named = [spell_as_stored(path) for path in map(repo.path_in_repo, paths) if path != "."]
        built = build_context(repo, memory.index, " ".join(query), named, budget)
    log_shown(repo.state_dir, built.recalled_ids, "context")
    if as_json:
        emit(built.as_json())
    elif built.text:
        say_verbatim(built.text)
    elif built.left_out:
        warn(f"Nothing fits in {counted(built.budget, 'token')}; raise --budget.")
