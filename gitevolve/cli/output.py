"""Printing. All text passes `printable`, since commit messages and synced memory are anyone's.

On a terminal, text is wrapped and coloured as git's settings ask. A pipe gets whole lines.
"""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

import click

from gitevolve.cli.waiting import progress_bar as progress_bar
from gitevolve.cli.waiting import progress_hidden
from gitevolve.core.text import one_line, printable
from gitevolve.core.wrapping import (
    DEFAULT_WIDTH,
    count_columns,
    read_columns_variable,
    terminal_width,
    wrap_line,
    wrap_text,
)
from gitevolve.git.display import find_pager, is_paged_by_git, read_colour, wants_colour

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")

LABEL_WIDTH = 10
MAX_FIELD_LENGTH = 4000
MAX_CELL_LENGTH = 500
# With less room than this, a table's last column goes below the others.
MIN_COLUMN_WIDTH = 40
DIFF_COLOURS = {"-": ("color.diff.old", "red"), "+": ("color.diff.new", "green"), "@": ("color.diff.frag", "cyan")}
RESET = "\x1b[m"
# What git gives a pager: leave at once if all fits a screen, pass colour on, and do not clear the screen.
PAGER_DEFAULTS = {"LESS": "FRX", "LV": "-c"}
# The shell's exit codes for a program that it could not start.
NOT_STARTED = (126, 127)

# The output of each open `paged` block.
_pages: list[list[str]] = []


def emit(*records: Mapping[str, Any]) -> None:
    """Print each record as a line of JSON."""
    with progress_hidden():
        for record in records:
            print(json.dumps(record))


def say(text: str = "", hang: int = 2, **style: Any) -> None:
    """Print to stdout. A long line goes on `hang` columns further in. `style` is as for `click.style`."""
    wrapped = wrap_text(printable(text), _find_width(sys.stdout), hang)
    _write(_apply_style(wrapped, style, sys.stdout), sys.stdout)


def say_heading(name: str, title: str) -> None:
    """Print the first line of an item: its id, and then its title."""
    say(f"{name}  {one_line(title, MAX_CELL_LENGTH)}", hang=len(name) + 2, bold=True)


def say_beside(margin: str, text: str, **style: Any) -> None:
    """Print one line of text to the right of a margin, and keep it there when it is wrapped."""
    width = _find_width(sys.stdout)
    lines = [margin + text]
    if width:
        lines = wrap_line(printable(text), width, " " * count_columns(margin), start=margin)
    say_verbatim("\n".join(lines).rstrip(), **style)


def say_verbatim(text: str, **style: Any) -> None:
    """Print to stdout what must never be wrapped: a file's contents, a script, a value or a command to copy."""
    _write(_apply_style(printable(text), style, sys.stdout), sys.stdout)


def warn(text: str, **style: Any) -> None:
    """Print to stderr: notices, and all that is not the command's result."""
    wrapped = wrap_text(printable(text), _find_width(sys.stderr))
    _write(_apply_style(wrapped, style, sys.stderr), sys.stderr)


def fields(rows: Iterable[tuple[str, object]], indent: str = "  ") -> None:
    """Print labelled lines. Those with no value are left out."""
    for label, value in rows:
        if value:
            say_beside(indent + _pad_label(label), one_line(str(value), MAX_FIELD_LENGTH))


def say_diff(lines: Iterable[str], label: str = "", indent: str = "  ") -> None:
    """Print lines that start with "-", "+" or a space, in the colours of `git diff`. They are never wrapped."""
    for line in lines:
        _write(indent + _pad_label(label) + _colour_diff_line(line), sys.stdout)
        label = ""


def say_patch(patch: str) -> None:
    """Print a whole patch in the colours of `git diff`."""
    for line in patch.splitlines():
        _write(_colour_diff_line(line), sys.stdout)


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows in columns. The last column takes the room that the others leave."""
    grid = [list(headers)]
    for row in rows:
        grid.append([one_line(str(cell), MAX_CELL_LENGTH) for cell in row])
    widths = [max(map(count_columns, column)) for column in zip(*grid, strict=True)]
    margins = []
    for cells in grid:
        padded = [cell + " " * (width - count_columns(cell)) for cell, width in zip(cells, widths, strict=True)]
        margins.append("  ".join([*padded[:-1], ""]))
    screen = _find_width(sys.stdout)
    is_narrow = screen is not None and screen - count_columns(margins[0]) < min(MIN_COLUMN_WIDTH, widths[-1])

    say_verbatim(margins[0] + headers[-1], bold=True)
    for margin, cells in zip(margins[1:], grid[1:], strict=True):
        if is_narrow:
            say_verbatim(margin.rstrip())
            say_beside("    ", cells[-1])
        else:
            say_beside(margin, cells[-1])


@contextmanager
def paged() -> Iterator[None]:
    """On a terminal, show what the block prints in git's pager, once the block has ended. JSON is never paged."""
    pager = find_pager() if sys.stdout.isatty() and not _pages else None
    if not pager:
        yield
        return
    _pages.append([])
    try:
        yield
    finally:
        text = "".join(_pages.pop())
        if text:
            with progress_hidden():
                _run_pager(pager, text)


def _run_pager(pager: str, text: str) -> None:
    # Ctrl-C is the pager's to answer. Leaving before it does would leave the terminal in its mode.
    earlier_handler = signal.signal(signal.SIGINT, lambda number, frame: None)
    try:
        content = text.encode(sys.stdout.encoding, "replace")
        done = subprocess.run(pager, shell=True, input=content, env=PAGER_DEFAULTS | dict(os.environ))
    finally:
        signal.signal(signal.SIGINT, earlier_handler)
    if done.returncode in NOT_STARTED:
        click.echo(text, nl=False, color=True)


def _colour_diff_line(line: str) -> str:
    shown = printable(line)
    if shown[:1] in DIFF_COLOURS and _uses_colour(sys.stdout):
        return read_colour(*DIFF_COLOURS[shown[0]]) + shown + RESET
    return shown


def _pad_label(label: str) -> str:
    shown = f"{label}: " if label else ""
    return shown.ljust(LABEL_WIDTH)


def _find_width(stream: TextIO) -> int | None:
    if is_paged_by_git() and not stream.isatty():
        return read_columns_variable() or DEFAULT_WIDTH
    return terminal_width(stream)


def _uses_colour(stream: TextIO) -> bool:
    return wants_colour(stream.isatty())


def _apply_style(text: str, style: Mapping[str, Any], stream: TextIO) -> str:
    if not any(style.values()) or not _uses_colour(stream):
        return text
    # A pager forgets the style at the end of each line.
    return "\n".join(click.style(line, **style) if line else "" for line in text.split("\n"))


def _write(text: str, stream: TextIO) -> None:
    # As in git, notices for the terminal go into the pager too, which would otherwise draw over them.
    if _pages and stream.isatty():
        _pages[-1].append(text + "\n")
        return
    with progress_hidden():
        click.echo(text, err=stream is sys.stderr, color=True)
