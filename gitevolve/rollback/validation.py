"""Running the validation commands, in order, up to the first that fails."""

import os
import shlex
import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from gitevolve.core.config import Config
from gitevolve.core.errors import EvolveError
from gitevolve.core.programs import command_words, find_program, run_program
from gitevolve.core.text import one_line
from gitevolve.watch.command import STOPPED
from gitevolve.watch.signature import signature, storable

SHOWN_LINES = 20
SHELL_WORDS = frozenset({"&&", "||", "|", ">", ">>", "<", "2>&1"})
ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Failure(NamedTuple):
    command: str
    code: int
    output: str

    @property
    def reason(self) -> str:
        error = signature(self.command, self.output).error
        command = storable(self.command, 100)
        return f"`{command}` failed" + (f": {error}" if error else f" with exit code {self.code}")

    @property
    def last_lines(self) -> list[str]:
        return [line[:500] for line in self.output.strip().splitlines()[-SHOWN_LINES:]]


def validation_commands(config: Config, folder: Path) -> list[list[str]]:
    """Checked before any runs, except for a program named by its path, which an earlier command may build."""
    commands = []
    for command in config["validate.commands"]:
        words = command_words(command)
        # Taken for an argument, an operator would fail the command and have good work rolled back.
        if isinstance(command, str) and (operators := SHELL_WORDS.intersection(words, command.split())):
            cause = f"`{one_line(command, 60)}` has `{min(operators)}`, but validation commands run without a shell"
            raise EvolveError(cause, "list each command by itself, or use `sh -c '...'`")
        if not os.path.dirname(words[0]):
            find_program(words[0], folder)
        commands.append(words)
    return commands


def validate(
    commands: list[list[str]],
    folder: Path,
    timeout: float,
    env: Mapping[str, str],
    starting: Callable[[str], None] | None = None,
) -> Failure | None:
    """A command that cannot start, times out or is killed says nothing of the change: that raises."""
    for words in commands:
        command = shlex.join(words)
        if starting:
            starting(command)
        with ending_like_ctrl_c():
            done = run_program(words, folder, timeout, env=env)
        if done.code in STOPPED:
            raise EvolveError(f"`{command}` was stopped by signal {-done.code}")
        if done.code:
            return Failure(command, done.code, "\n".join(filter(None, (done.stdout.rstrip(), done.stderr))))
    return None


@contextmanager
def ending_like_ctrl_c() -> Iterator[None]:
    """So that clean-up runs when we are told to stop, or the terminal closes."""
    heeded = [number for number in ENDINGS if signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, signal.default_int_handler) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
