"""Printing. All text passes `printable`, since commit messages and synced memory are anyone's."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from gitevolve.core.text import one_line, printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
# Fewer commits than this are done before a bar could be read.
WORTH_A_BAR = 200


def emit(*records: Mapping[str, Any]) -> None:
    for record in records:
        print(json.dumps(record))


def say(text: str = "", **style: Any) -> None:
    """To stdout. `style` is as for `click.style`, and shows only on a terminal."""
    click.secho(printable(text), **style)


def warn(text: str, **style: Any) -> None:
    """To stderr: notices, and all that is not the command's result."""
    click.secho(printable(text), err=True, **style)


def fields(rows: Iterable[tuple[str, object]], indent: str = "  ") -> None:
    """Labelled lines; those with no value are left out."""
    for label, value in rows:
        if value:
            say(f"{indent}{label + ':' if label else '':10}{one_line(str(value), 4000)}")


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The last column takes the room that the others leave."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False, header_style="bold")
    for number, header in enumerate(headers, 1):
        grid.add_column(header, no_wrap=number < len(headers), overflow="fold")
    for row in rows:
        grid.add_row(*(Text(one_line(str(cell), 500)) for cell in row))
    # A pipe has no width to fit.
    console = Console(width=None if sys.stdout.isatty() else 1000)
    with console.capture() as captured:
        console.print(grid)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """On a terminal, and only once there is enough work to watch."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def advance(done: int, total: int) -> None:
            if not bars and total >= WORTH_A_BAR and sys.stderr.isatty():
                from rich.console import Console
                from rich.progress import MofNCompleteColumn, Progress

                columns = (*Progress.get_default_columns(), MofNCompleteColumn())
                bars.append(stack.enter_context(Progress(*columns, console=Console(stderr=True), transient=True)))
                bars[0].add_task(label)
            if bars:
                bars[0].update(bars[0].task_ids[0], completed=done, total=total)

        yield advance
