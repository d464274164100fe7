"""Fitting text to a terminal. Hooks import this, so it imports next to nothing."""

import os
import re
from typing import TextIO

from gitevolve.core.code_spans import CODE_SPAN

DEFAULT_WIDTH = 80
# What people copy stays on one line: quoted code, a trailer, a citation, and a command that ends the line.
UNBREAKABLE = rf"{CODE_SPAN}|Evolve-Ack: \S+|\[Rule: \S+\]|(?<=: )git .*"


def terminal_width(stream: TextIO) -> int | None:
    """Return the columns of the terminal that a stream writes to, or None for a pipe or a file."""
    if not stream.isatty():
        return None
    try:
        return read_columns_variable() or os.get_terminal_size(stream.fileno()).columns or DEFAULT_WIDTH
    except OSError:
        # Windows takes NUL for a terminal.
        return None


def read_columns_variable() -> int | None:
    """Return the width that COLUMNS sets, which git too puts before the terminal's own."""
    columns = os.environ.get("COLUMNS", "")
    return int(columns) if columns.isdecimal() else None


def wrap_text(text: str, width: int | None, hang: int = 2) -> str:
    """Return text whose long lines go on below, `hang` columns further in. With no width it stays as it is."""
    if width is None:
        return text
    lines = []
    for line in text.split("\n"):
        indent = len(line) - len(line.lstrip(" "))
        lines += wrap_line(line, width, " " * (indent + hang))
    return "\n".join(lines)


def wrap_line(line: str, width: int, margin: str = "", start: str = "") -> list[str]:
    """Break one line at spaces. Its first part follows `start`, and the later ones `margin`.

    A long word is left whole, and takes what it needs of the margin.
    """
    if count_columns(start + line) <= width:
        return [start + line]
    lines = []
    current = start
    for piece in re.finditer(rf" *+(?:{UNBREAKABLE}|[^ ])+", line):
        if not current or count_columns(current + piece[0]) <= width:
            current += piece[0]
            continue
        if current.strip():
            lines.append(current.rstrip())
        word = piece[0].lstrip(" ")
        room = max(0, width - count_columns(word))
        current = margin[:room] + word
    return [*lines, current]


def count_columns(text: str) -> int:
    """Return how many columns of a terminal the text takes."""
    if text.isascii():
        return len(text)
    import unicodedata

    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    combining = sum(bool(unicodedata.combining(character)) for character in text)
    return len(text) + wide - combining
