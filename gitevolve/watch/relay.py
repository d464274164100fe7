"""Running a command as if nothing stood between it and the user, while keeping the ends of what it prints."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from gitevolve.core.errors import EvolveError
from gitevolve.core.interrupts import handling_signals

KEPT_BYTES = 64 * 1024
# How long a stream may stay open after the command ends, as when it leaves a server running.
LINGER_SECONDS = 0.5
POLL_SECONDS = 0.01
STDOUT = 1
STDERR = 2
# A terminal sends the first two to the command itself. The others may have been meant for it and sent to us.
FROM_TERMINAL = ("SIGINT", "SIGQUIT")
PASSED_ON = ("SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2")


class Relayed(NamedTuple):
    # Negative for a death by signal.
    code: int
    output: str
    interrupted: bool


class Copier(threading.Thread):
    """Copies one stream as it comes. It goes through a pseudo-terminal if its reader is a terminal."""

    def __init__(self, target: int) -> None:
        super().__init__(daemon=True)
        self.target = target
        self.source, self.inlet = _open_terminal_like(target) if os.isatty(target) else os.pipe()
        self.head = bytearray()
        self.tail = bytearray()
        self.writing = False
        self.error: OSError | None = None

    def run(self) -> None:
        # A pseudo-terminal ends with an error. If our reader has left, closing the source tells the command so.
        try:
            while chunk := os.read(self.source, KEPT_BYTES):
                self.writing = True
                self._keep(chunk)
                _write_all(self.target, chunk)
                self.writing = False
        except OSError as error:
            if self.writing and not isinstance(error, BrokenPipeError):
                self.error = error
        os.close(self.source)

    def finish(self) -> str:
        """Wait for the stream to end, and return what was kept of it."""
        idle = 0.0
        while self.is_alive() and idle < LINGER_SECONDS:
            self.join(POLL_SECONDS)
            # Time spent waiting for a slow reader does not count.
            if not self.writing:
                idle += POLL_SECONDS
        return (self.head + self.tail).decode(errors="replace")

    def _keep(self, chunk: bytes) -> None:
        if len(self.head) < KEPT_BYTES:
            self.head += chunk
        else:
            self.tail += chunk
            del self.tail[:-KEPT_BYTES]


def relay(argv: Sequence[str]) -> Relayed:
    """Run a command to its end, copying its output as it comes. Raises OSError if it cannot be started."""
    # Two streams that end in one place share a copier, which keeps their lines in order.
    is_shared = sys.platform != "win32" and os.path.sameopenfile(STDOUT, STDERR)
    copiers = [Copier(STDOUT)] if is_shared else [Copier(STDOUT), Copier(STDERR)]
    # Other open descriptors, such as make's job server, are the command's too.
    process = subprocess.Popen(argv, stdout=copiers[0].inlet, stderr=copiers[-1].inlet, close_fds=False)
    with _signals_left_to(process) as received:
        for copier in copiers:
            os.close(copier.inlet)
            copier.start()
        code = process.wait()
    output = "\n".join(copier.finish() for copier in copiers)
    # Left to itself, the command would have met this error and failed.
    error = copiers[0].error
    if error:
        raise EvolveError(f"cannot write the command's output: {error.strerror}")
    return Relayed(code, output, bool(received))


def exit_like(code: int) -> int:
    """Return our exit code for a command's. A death by signal N gives 128 + N, as in a shell."""
    # After Ctrl-C we die of it too, or a script that called us would go on.
    if code == -signal.SIGINT:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    return 128 - code if code < 0 else code


@contextmanager
def _signals_left_to(process: "subprocess.Popen[bytes]") -> Iterator[list[int]]:
    """Leave signals to the command within the block. Gives the list of those that arrive."""
    received: list[int] = []

    def handle(number: int, _frame: object) -> None:
        received.append(number)
        if signal.Signals(number).name in PASSED_ON or not _in_foreground():
            process.send_signal(number)

    with handling_signals(FROM_TERMINAL + PASSED_ON, handle):
        yield received


def _in_foreground() -> bool:
    if sys.platform == "win32":
        return True
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _open_terminal_like(target: int) -> tuple[int, int]:
    """Open a pseudo-terminal like `target`, so that the command keeps its colours, width and line buffering."""
    if sys.platform == "win32":
        return os.pipe()
    import termios

    source, inlet = os.openpty()
    modes = termios.tcgetattr(inlet)
    # The real terminal turns LF into CR LF; this one must not do it first.
    modes[1] &= ~termios.OPOST
    termios.tcsetattr(inlet, termios.TCSANOW, modes)
    termios.tcsetwinsize(inlet, termios.tcgetwinsize(target))
    return source, inlet


def _write_all(target: int, data: bytes) -> None:
    while data:
        try:
            written = os.write(target, data)
            data = data[written:]
        except BlockingIOError:
            import select

            select.select([], [target], [])
