"""The files that a shell command prints, for clients whose agents read with `cat` and `sed` and not with a tool."""

import os
import re

from gitevolve.context.coaching.file_parts import FilePart

READER = r"\b(?:cat|nl|sed|head)\s"
# `sed -n 10,40p` and `sed -n '10,$p'`.
SED_RANGE = r"([0-9]{1,9})(?:,([0-9]{1,9}|\$))?p"
HEAD_COUNT = r"-?n?([0-9]{1,9})"
HEAD_LINES = 10
MAX_COMMAND_LENGTH = 2_000
SEPARATORS = ("&&", "||", ";")


def find_printed_parts(command: str, folder: str) -> list[FilePart]:
    """Return the lines that the simple pipelines of a command print, such as `nl -ba app.py | sed -n 1,80p`."""
    if len(command) > MAX_COMMAND_LENGTH or not re.search(READER, command):
        return []
    parts = []
    for stages in _split_pipelines(command):
        program, *arguments = stages[0]
        if program == "cd" and arguments:
            folder = os.path.join(folder, arguments[0])
        else:
            parts += _read_pipeline(stages, folder)
    return parts


def _split_pipelines(command: str) -> list[list[list[str]]]:
    """Return the words of each stage of each pipeline. Nothing, for a command whose quotes do not close."""
    import shlex

    lexer = shlex.shlex(command.replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return []
    # What follows a here-document's mark is text, not commands.
    if "<<" in words:
        return []
    pipelines: list[list[list[str]]] = [[[]]]
    for word in words:
        if word in SEPARATORS:
            pipelines.append([[]])
        elif word == "|":
            pipelines[-1].append([])
        else:
            pipelines[-1][-1].append(word)
    return [stages for stages in pipelines if all(stages)]


def _read_pipeline(stages: list[list[str]], folder: str) -> list[FilePart]:
    """Return what a pipeline prints, if each of its stages only numbers or cuts the lines of a file."""
    spans = []
    for program, *arguments in stages:
        span = _read_span(program, arguments)
        if span is None or ">" in arguments or ">>" in arguments:
            return []
        spans.append(span)
    cuts = [span for span in spans if span != (1, None)]
    first, last = cuts[0] if cuts else (1, None)
    paths = []
    for word in stages[0][1:]:
        if not word.startswith("-") and not word.isdigit() and not re.fullmatch(SED_RANGE, word):
            paths.append(os.path.join(folder, word))
    return [FilePart(path, first, last) for path in paths]


def _read_span(program: str, arguments: list[str]) -> tuple[int, int | None] | None:
    """Return the first and last line that a program lets through; None if it does anything else."""
    if program in ("cat", "nl"):
        return 1, None
    for argument in arguments:
        count = re.fullmatch(HEAD_COUNT, argument)
        if program == "head" and count:
            return 1, int(count[1])
        lines = re.fullmatch(SED_RANGE, argument)
        if program == "sed" and "-n" in arguments and lines:
            last = lines[2] or lines[1]
            return int(lines[1]), None if last == "$" else int(last)
    return (1, HEAD_LINES) if program == "head" else None
