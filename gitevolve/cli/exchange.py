"""`export` and `import`."""

import sys
from itertools import chain

import click

from gitevolve.cli.opening import memory_to_read
from gitevolve.cli.output import json_option
from gitevolve.exchange.export import damaged_lines, sound_lines


@click.command()
@json_option
def export(as_json: bool) -> None:
    """Print every line of the journal."""
    with memory_to_read() as memory:
        lines = chain(sound_lines(memory), [] if as_json else damaged_lines(memory))
        sys.stdout.buffer.writelines(line + b"\n" for line in lines)
