"""Starting git, and saying why it failed."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from gitevolve.core.errors import EvolveError
from gitevolve.core.executables import find_on_path
from gitevolve.core.text import one_line

# These print messages and names in the encoding that the user has set, which may even be UTF-16.
LOG_COMMANDS = frozenset(("log", "show", "rev-list", "blame"))
LABELS = ("fatal: ", "error: ", "hint: ")
MAX_COMPLAINT_LINES = 8
MAX_COMPLAINT_LENGTH = 900
PIPE_BYTES = 1024 * 1024
# Windows has no timer for CPU time. A deadline on the clock stands in, with room for a busy machine.
CLOCK_SECONDS_PER_CPU_SECOND = 4


class GitError(EvolveError):
    """Git failed. The message holds its reason and its advice, on one line."""

    def __init__(self, arguments: Sequence[str], stderr: bytes) -> None:
        self.stderr = stderr.decode(errors="replace")
        words = [word for word in arguments if not word.startswith("-") and "=" not in word]
        super().__init__(f"git {words[0]} failed: {_complaint(self.stderr)}")


class OutOfTime(EvolveError):
    """Git was stopped because it had used the time that it was given."""

    def __init__(self) -> None:
        super().__init__("git took too long")


def git_command(arguments: Sequence[str]) -> list[str]:
    """Return the command line that runs git with these arguments."""
    program = find_on_path("git")
    if not program:
        raise EvolveError("cannot find git", "gitevolve needs git 2.39 or later on PATH")
    if LOG_COMMANDS.isdisjoint(arguments):
        return [program, *arguments]
    return [program, "-c", "i18n.logOutputEncoding=UTF-8", *arguments]


@contextmanager
def stream_git(
    arguments: Sequence[str], folder: Path, env: Mapping[str, str], stdin: IO[bytes] | None, cpu_seconds: float | None
) -> Iterator[IO[bytes]]:
    """Yield git's output, and raise afterwards if git failed. A reader that leaves early stops git, with no error."""
    with subprocess.Popen(
        git_command(arguments),
        cwd=folder,
        env=env,
        stdin=stdin or subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=partial(_limit_cpu, cpu_seconds) if cpu_seconds and sys.platform != "win32" else None,
    ) as process:
        assert process.stdout
        if stdin:
            widen_pipe(process.stdout)
        watcher = _Watcher(process, cpu_seconds)
        try:
            yield process.stdout
            left_early = bool(process.stdout.read(1))
            if left_early:
                return
            process.wait()
        finally:
            process.kill()
            watcher.close()
        if watcher.ran_out_of_time():
            raise OutOfTime
        if process.returncode:
            raise GitError(arguments, watcher.stderr)


def widen_pipe(pipe: IO[bytes]) -> None:
    """Let the writer work ahead of the reader, if the system allows it. Linux limits the pipe space of each user."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)


class _Watcher:
    """Collects a running git's stderr, which would block git once its pipe was full, and keeps its deadline."""

    def __init__(self, process: "subprocess.Popen[bytes]", cpu_seconds: float | None) -> None:
        self.stderr = b""
        self._process = process
        self._stopped = False
        self._reader = threading.Thread(target=self._read_stderr, daemon=True)
        self._reader.start()
        self._deadline = threading.Timer((cpu_seconds or 0) * CLOCK_SECONDS_PER_CPU_SECOND, self._stop)
        if cpu_seconds and sys.platform == "win32":
            self._deadline.start()

    def close(self) -> None:
        self._deadline.cancel()
        # A filter that git started may outlive it, and hold the pipe open.
        self._reader.join(timeout=1)

    def ran_out_of_time(self) -> bool:
        if sys.platform != "win32" and self._process.returncode == -signal.SIGPROF:
            return True
        return self._stopped

    def _read_stderr(self) -> None:
        assert self._process.stderr
        with suppress(OSError, ValueError):
            while chunk := os.read(self._process.stderr.fileno(), 8192):
                self.stderr = self.stderr[-8192:] + chunk

    def _stop(self) -> None:
        self._stopped = True
        self._process.kill()


def _limit_cpu(seconds: float) -> None:
    """Runs in the child. This timer survives exec, and unlike RLIMIT_CPU it counts fractions of a second."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)


def _complaint(stderr: str) -> str:
    """Return what git said, on one line. No line is picked by its label, since the cure follows the reason."""
    lines = [line.strip() for line in stderr.splitlines() if line.strip() not in ("", "hint:")]
    telling = [line for line in lines if not line.startswith("warning: ")] or lines
    if len(telling) > MAX_COMPLAINT_LINES:
        half = MAX_COMPLAINT_LINES // 2
        telling = [*telling[:half], "...", *telling[-half:]]
    text = ""
    for line in telling:
        if text:
            continues_sentence = text[-1] in ".:,;" or not (line[0].isupper() or line.startswith(LABELS))
            text += " " if continues_sentence else "; "
        text += line.partition(" ")[2] if line.startswith(LABELS) else line
    return one_line(text, MAX_COMPLAINT_LENGTH) or "no message"
