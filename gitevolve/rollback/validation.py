"""Running the validation commands, in order, up to the first that fails."""

import os
import shlex
import signal
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from gitevolve.core.config import Config
from gitevolve.core.errors import EvolveError
from gitevolve.core.interrupts import STOPPED, handling_signals
from gitevolve.core.programs import command_words, find_program, run_program
from gitevolve.core.text import one_line
from gitevolve.learn.command_errors import find_signature, make_storable

SHOWN_LINES = 20
SHOWN_WIDTH = 500
COMMAND_WIDTH = 100
SHELL_WORDS = frozenset({"&&", "||", "|", ">", ">>", "<", "2>&1"})


class Failure(NamedTuple):
    command: str
    code: int
    output: str

    @property
    def reason(self) -> str:
        """The command and its error in one line, fit to be stored."""
        error = find_signature(self.command, self.output).error
        command = make_storable(self.command, COMMAND_WIDTH)
        if error:
            return f"`{command}` failed: {error}"
        return f"`{command}` failed with exit code {self.code}"

    @property
    def last_lines(self) -> list[str]:
        lines = self.output.strip().splitlines()
        return [line[:SHOWN_WIDTH] for line in lines[-SHOWN_LINES:]]


def read_validation_commands(config: Config, folder: Path) -> list[list[str]]:
    """Return the words of each configured command. All are checked here, before any runs."""
    commands = []
    for command in config["validate.commands"]:
        words = command_words(command)
        if isinstance(command, str):
            _check_needs_no_shell(command, words)
        # A program that is named by its path may be built by an earlier command.
        if not os.path.dirname(words[0]):
            find_program(words[0], folder)
        commands.append(words)
    return commands


def _check_needs_no_shell(command: str, words: list[str]) -> None:
    """Refuse a shell's operator. Taken for an argument, it would fail the command and have good work rolled back."""
    unquoted_words = command.split()
    operators = SHELL_WORDS.intersection(words, unquoted_words)
    if operators:
        cause = f"`{one_line(command, 60)}` has `{min(operators)}`, but validation commands run without a shell"
        raise EvolveError(cause, "list each command by itself, or use `sh -c '...'`")


def validate(
    commands: list[list[str]],
    folder: Path,
    timeout: float,
    env: Mapping[str, str],
    starting: Callable[[str], None] | None = None,
) -> Failure | None:
    """Run the commands in order, and return the first failure.

    A command that cannot start, times out or is killed says nothing of the change: that raises.
    """
    for words in commands:
        command = shlex.join(words)
        if starting:
            starting(command)
        with ending_like_ctrl_c():
            done = run_program(words, folder, timeout, env=env)
        if done.code in STOPPED:
            raise EvolveError(f"`{command}` was stopped by signal {-done.code}")
        if done.code:
            streams = [text for text in (done.stdout.rstrip(), done.stderr) if text]
            return Failure(command, done.code, "\n".join(streams))
    return None


def ending_like_ctrl_c() -> AbstractContextManager[None]:
    """Raise KeyboardInterrupt when we are told to stop or the terminal closes, so that clean-up runs."""
    return handling_signals(("SIGTERM", "SIGHUP"), signal.default_int_handler)
