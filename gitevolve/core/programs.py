"""Running a program that the user named: no shell, a deadline, and no process left behind."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from gitevolve.core.errors import EvolveError

KEPT_OUTPUT_BYTES = 1024 * 1024


class Finished(NamedTuple):
    """The exit code, and the end of each stream."""

    code: int
    stdout: str
    stderr: str


def command_words(command: str | list[str]) -> list[str]:
    if isinstance(command, list):
        return command
    try:
        # A backslash separates folders on Windows; elsewhere it escapes.
        return shlex.split(command.replace("\\", "\\\\") if sys.platform == "win32" else command)
    except ValueError as error:
        raise EvolveError(f"cannot read the command `{command}`: {error}") from None


def find_program(name: str, cwd: Path) -> str:
    found = shutil.which(cwd.absolute() / name if os.path.dirname(name) else name)
    if not found:
        raise EvolveError(f"cannot find the program {name}", "install it or correct the command")
    return str(found)


def run_program(
    words: list[str], cwd: Path, timeout: float, stdin: str = "", env: Mapping[str, str] | None = None
) -> Finished:
    """Raises when the program is missing or runs past its deadline."""
    argv = [find_program(words[0], cwd), *words[1:]]
    # Files, not pipes: output of any size costs no memory, and a stray grandchild cannot hold us up.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        process = subprocess.Popen(
            argv, cwd=cwd, env=env, stdin=subprocess.PIPE, stdout=out, stderr=err, start_new_session=True
        )
        try:
            process.communicate(stdin.encode(errors="replace"), timeout)
        except subprocess.TimeoutExpired:
            raise EvolveError(f"`{shlex.join(words)}` timed out after {timeout:g} s") from None
        finally:
            _end_with_children(process)
        return Finished(process.returncode, _tail(out), _tail(err))


def _end_with_children(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _tail(stream: IO[bytes]) -> str:
    stream.seek(max(0, stream.seek(0, os.SEEK_END) - KEPT_OUTPUT_BYTES))
    return stream.read().decode(errors="replace")
