"""`distill`."""

import click

from gitevolve.cli.opening import memory_to_read
from gitevolve.cli.output import emit, json_option, paged, say, say_heading, say_verbatim
from gitevolve.cli.values import COUNT
from gitevolve.core.errors import EvolveError
from gitevolve.core.plain_words import short_id
from gitevolve.core.text import one_line
from gitevolve.git.repo import open_repo
from gitevolve.learn.distil.model_wording import (
    Request,
    Result,
    configured_command,
    list_wording_requests,
    make_wording_request,
    reword,
)


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("-n", "--limit", type=COUNT, default=20, show_default=True, help="At most this many changes.")
@click.option("--dry-run", is_flag=True, help="Print the prompts, and send nothing.")
@json_option
def distill(ids: tuple[str, ...], limit: int, dry_run: bool, as_json: bool) -> None:
    """Have a model reword lessons.

    Sends redacted changes to the program in distill.command: those named, or else the newest that await wording.
    """
    repo = open_repo()
    command = [] if dry_run else configured_command(repo)
    with memory_to_read(repo) as memory:
        requests = [make_wording_request(memory, name) for name in ids] or list_wording_requests(memory, limit)
        if not requests and not as_json:
            say("Nothing awaits wording.")
        if dry_run:
            _print_prompts(requests, as_json)
            return
        results = []
        for result in reword(memory, command, requests):
            _print_result(result, as_json)
            results.append(result)
    errors = [result.error for result in results if result.error]
    if errors:
        left = len(requests) - len(results) + len(errors)
        raise EvolveError(errors[-1], f"{left} of {len(requests)} left unchanged")


def _print_prompts(requests: list[Request], as_json: bool) -> None:
    if as_json:
        emit(*(request._asdict() for request in requests))
        return
    with paged():
        for request in requests:
            say_heading(short_id(request.id, request.commit), request.title)
            say_verbatim(request.prompt)


def _print_result(result: Result, as_json: bool) -> None:
    if as_json:
        emit(result._asdict())
    else:
        say(f"{short_id(result.id, result.commit)}  {result.status:7}  {one_line(result.title)}")
