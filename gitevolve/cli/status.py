"""`status`."""

import time
from collections import defaultdict
from pathlib import Path

import click

from gitevolve.cli.output import emit, fields, json_option, say
from gitevolve.core.text import counted
from gitevolve.git.repo import open_repo
from gitevolve.install.health import Status, clear_errors, status_of
from gitevolve.install.routes import Route

ERRORS_SHOWN = 10


@click.command()
@click.option("--clear", is_flag=True, help="Empty the log of swallowed errors.")
@json_option
def status(clear: bool, as_json: bool) -> None:
    """Show the hooks, pending work, the size of memory, and anything that is wrong."""
    repo = open_repo()
    if clear:
        clear_errors(repo)
    found = status_of(repo)
    if as_json:
        emit(found.as_json())
        return
    hooks = _hook_lines(found.hooks, repo.root) or ["not installed; run `git evolve install`"]
    pending = f"{counted(found.pending, 'commit')}; `git evolve log` catches up" if found.pending else "nothing"
    rows = [("Hooks", hooks[0]), *(("", line) for line in hooks[1:]), ("Pending", pending)]
    fields([*rows, ("Memory", _memory_line(found.memory))], indent="")
    _show_faults(found)


def _hook_lines(hooks: list[Route], root: Path) -> list[str]:
    places = defaultdict(list)
    for hook, via, file in hooks:
        place = file.parent if file.name.startswith(hook) else file
        places[f"{via}, in {place.relative_to(root) if place.is_relative_to(root) else place}"].append(hook)
    return [f"{place}: {', '.join(names)}" for place, names in places.items()]


def _memory_line(sizes: dict[str, int]) -> str:
    if not sizes:
        return "empty"
    journal, index = (f"{-(-sizes[key] // 1024):,} KiB" for key in ("journal_bytes", "index_bytes"))
    counts = f"{counted(sizes['commits'], 'commit')}, {counted(sizes['lessons'], 'lesson')}"
    return f"{counts} (journal {journal}, index {index})"


def _show_faults(found: Status) -> None:
    for problem in found.problems:
        say()
        fields([("Problem", problem.cause), ("Cure", problem.cure or "correct it")], indent="")
    for error in found.errors[:ERRORS_SHOWN]:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(error["time"]))
        seen = f"in {error['where']}, {counted(error['count'], 'time')}, last at {when}"
        cure = error["cure"] or "correct the cause; the next command catches up"
        say()
        fields([("Error", error["cause"]), ("Seen", seen), ("Cure", cure)], indent="")
    if found.errors:
        more = len(found.errors) - ERRORS_SHOWN
        older = f"--json has {counted(more, 'older error')}. " if more > 0 else ""
        say(f"\n{older}`git evolve status --clear` empties the error log.")
