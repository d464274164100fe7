"""`status`."""

import math
import time
from collections import defaultdict
from pathlib import Path

import click

from gitevolve.cli.output import emit, fields, json_option, say
from gitevolve.core.text import counted
from gitevolve.git.repo import open_repo
from gitevolve.install.health import MemorySize, Status, SwallowedError, clear_errors, read_status
from gitevolve.install.routes import Route
from gitevolve.recall.totals import Totals

ERRORS_SHOWN = 10


@click.command()
@click.option("--clear", is_flag=True, help="Empty the log of swallowed errors.")
@json_option
def status(clear: bool, as_json: bool) -> None:
    """Show the hooks, pending work, the size of memory, and anything that is wrong."""
    repo = open_repo()
    if clear:
        clear_errors(repo)
    found = read_status(repo)
    if as_json:
        emit(found.as_json())
        return
    _print_summary(found, repo.root)
    for problem in found.problems:
        say()
        fields([("Problem", problem.cause), ("Cure", problem.cure or "correct it")], indent="")
    if found.errors:
        _print_errors(found.errors)


def _print_summary(found: Status, root: Path) -> None:
    first_line, *more_lines = _describe_hooks(found.hooks, root)
    rows = [("Hooks", first_line)]
    for line in more_lines:
        rows.append(("", line))
    rows.append(("Pending", _describe_pending(found.pending)))
    rows.append(("Memory", _describe_memory(found.memory)))
    fields(rows, indent="")


def _describe_hooks(routes: list[Route], root: Path) -> list[str]:
    """Return a line for each place from which hooks run gitevolve."""
    if not routes:
        return ["not installed; run `git evolve install`"]
    hooks_by_place = defaultdict(list)
    for route in routes:
        place = route.file
        # Files that are named after their hooks share the line of their folder.
        if place.name.startswith(route.hook):
            place = place.parent
        if place.is_relative_to(root):
            place = place.relative_to(root)
        hooks_by_place[f"{route.via}, in {place}"].append(route.hook)
    return [f"{place}: {', '.join(hooks)}" for place, hooks in hooks_by_place.items()]


def _describe_pending(count: int) -> str:
    if not count:
        return "nothing"
    return f"{counted(count, 'commit')}; `git evolve log` catches up"


def _describe_memory(size: MemorySize | None) -> str:
    if not size:
        return "empty"
    totals = Totals(size.changes, size.significant, size.lessons)
    journal_kib = math.ceil(size.journal_bytes / 1024)
    index_kib = math.ceil(size.index_bytes / 1024)
    return f"{totals.describe()} (journal {journal_kib:,} KiB, index {index_kib:,} KiB)"


def _print_errors(errors: list[SwallowedError]) -> None:
    for error in errors[:ERRORS_SHOWN]:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(error.time))
        seen = f"in {error.where}, {counted(error.repeats, 'time')}, last at {when}"
        cure = error.cure or "correct the cause; the next command catches up"
        say()
        fields([("Error", error.cause), ("Seen", seen), ("Cure", cure)], indent="")
    advice = "`git evolve status --clear` empties the error log."
    if len(errors) > ERRORS_SHOWN:
        older = counted(len(errors) - ERRORS_SHOWN, "older error")
        advice = f"--json has {older}. {advice}"
    say(f"\n{advice}")
