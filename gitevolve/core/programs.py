"""Running a program that the user named: no shell, a deadline, and no process left behind."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.executables import find_at, find_on_path

KEPT_OUTPUT_BYTES = 1024 * 1024

if sys.platform == "win32":
    from gitevolve.core import windows_job

    FLAGS = windows_job.CREATE_SUSPENDED
    ending_descendants = windows_job.resume_in_job
else:
    FLAGS = 0

    @contextmanager
    def ending_descendants(pid: int) -> Iterator[None]:
        """On leaving, end the process group that `pid` leads."""
        try:
            yield
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, signal.SIGKILL)


class Finished(NamedTuple):
    """The exit code, and the end of each stream."""

    code: int
    stdout: str
    stderr: str


def command_words(command: str | list[str]) -> list[str]:
    if isinstance(command, list):
        return command
    escaped = command
    if sys.platform == "win32":
        # A backslash separates folders on Windows; elsewhere it escapes.
        escaped = command.replace("\\", "\\\\")
    try:
        return shlex.split(escaped)
    except ValueError as error:
        raise EvolveError(f"cannot read the command `{command}`: {error}") from None


def find_program(name: str, cwd: Path) -> str:
    """Return the absolute path of a program: from `cwd` if its name has a folder in it, or else from PATH alone."""
    found = find_at(str(cwd.absolute() / name)) if os.path.dirname(name) else find_on_path(name)
    if not found:
        raise EvolveError(f"cannot find the program {name}", "install it or correct the command")
    return found


def run_program(
    words: list[str], cwd: Path, timeout: float, stdin: str = "", env: Mapping[str, str] | None = None
) -> Finished:
    """Run a program to its end. Raises when it is missing or runs past its deadline."""
    argv = [find_program(words[0], cwd), *words[1:]]
    # Files, not pipes: output of any size costs no memory, and neither a stray grandchild nor unread input holds us up.
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        process = subprocess.Popen(
            argv, cwd=cwd, env=env, stdin=given, stdout=out, stderr=err, start_new_session=True, creationflags=FLAGS
        )
        try:
            with ending_descendants(process.pid):
                process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise EvolveError(f"`{shlex.join(words)}` timed out after {timeout:g} s") from None
        finally:
            process.kill()
            process.wait()
        return Finished(process.returncode, _read_tail(out), _read_tail(err))


def _read_tail(stream: IO[bytes]) -> str:
    size = stream.seek(0, os.SEEK_END)
    stream.seek(max(0, size - KEPT_OUTPUT_BYTES))
    return stream.read().decode(errors="replace")
