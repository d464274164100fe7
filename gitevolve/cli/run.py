"""`run`."""

import json
import shlex
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from gitevolve.cli.output import json_option, warn
from gitevolve.core.plain_words import short_id
from gitevolve.core.text import one_line
from gitevolve.watch.command import run_watched
from gitevolve.watch.relay import exit_like

if TYPE_CHECKING:
    from gitevolve.memory.lessons import Lesson

# As a shell reports them.
NOT_FOUND, NOT_EXECUTABLE = 127, 126


@click.command(context_settings={"allow_interspersed_args": False})
@json_option
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED, metavar="-- COMMAND...")
def run(as_json: bool, command: tuple[str, ...]) -> int:
    """Run a command, and learn what cures its errors.

    Its input, output and exit code pass through. When it fails with an error that a change once cured, the lesson
    follows on stderr, as JSON with --json.
    """
    try:
        code, lessons = run_watched(command)
    except OSError as error:
        warn(f"git evolve: cannot run {shlex.quote(command[0])}: {error.strerror}; give a program, then its arguments")
        return NOT_FOUND if isinstance(error, FileNotFoundError) else NOT_EXECUTABLE
    with suppress(OSError):
        for lesson in lessons:
            if as_json:
                print(json.dumps(lesson.as_json()), file=sys.stderr)
            else:
                _remind(lesson)
    return exit_like(code)


def _remind(lesson: "Lesson") -> None:
    from gitevolve.recall.lesson_text import list_lesson_fields, list_quote_lines

    when = lesson.event.date
    name = short_id(lesson.id, lesson.commit)
    warn(f"evolve: this error was met before, on {when} (lesson {name}): {one_line(lesson.title)}", bold=True)
    for label, value in list_lesson_fields(lesson):
        warn(f"evolve:   {label + ':':9}{value}")
    for line in list_quote_lines(lesson.event):
        warn(f"evolve:     {line}", dim=True)
