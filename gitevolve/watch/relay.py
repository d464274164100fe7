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

KEPT_BYTES = 64 * 1024
# How long a stream may stay open after the command ends, as when it leaves a server running.
LINGER_SECONDS = 0.5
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
        self.source, self.inlet = _terminal_like(target) if os.isatty(target) else os.pipe()
        self.head, self.tail = bytearray(), bytearray()
        self.writing = False
        self.error: OSError | None = None

    def run(self) -> None:
        # A pseudo-terminal ends with an error. If our reader has left, closing the source tells the command so.
        try:
            while chunk := os.read(self.source, KEPT_BYTES):
                self.writing = True
                kept = self.head if len(self.head) < KEPT_BYTES else self.tail
                kept += chunk
                del self.tail[:-KEPT_BYTES]
                _write_all(self.target, chunk)
                self.writing = False
        except OSError as error:
            self.error = error if self.writing and not isinstance(error, BrokenPipeError) else None
        os.close(self.source)

    def finish(self) -> str:
        """Time spent waiting for a slow reader does not count."""
        idle = 0.0
        while self.is_alive() and idle < LINGER_SECONDS:
            self.join(LINGER_SECONDS / 50)
            idle += 0 if self.writing else LINGER_SECONDS / 50
        return (self.head + self.tail).decode(errors="replace")


def relay(argv: Sequence[str]) -> Relayed:
    """Raises OSError if the command cannot be started."""
    # Two streams that end in one place share a copier, which keeps their lines in order.
    is_shared = sys.platform != "win32" and os.path.sameopenfile(1, 2)
    copiers = [Copier(1)] if is_shared else [Copier(1), Copier(2)]
    # Other open descriptors, such as make's job server, are the command's too.
    process = subprocess.Popen(argv, stdout=copiers[0].inlet, stderr=copiers[-1].inlet, close_fds=False)
    with _signals_left_to(process) as received:
        for copier in copiers:
            os.close(copier.inlet)
            copier.start()
        code = process.wait()
    output = "\n".join(copier.finish() for copier in copiers)
    # Left to itself, the command would have met this error and failed.
    if error := copiers[0].error:
        raise EvolveError(f"cannot write the command's output: {error.strerror}")
    return Relayed(code, output, bool(received))


def exit_like(code: int) -> int:
    """A signal gives 128 + N, as in a shell. After Ctrl-C we die of it too, or a script that called us would go on."""
    if code == -signal.SIGINT:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    return 128 - code if code < 0 else code


@contextmanager
def _signals_left_to(process: "subprocess.Popen[bytes]") -> Iterator[list[int]]:
    received: list[int] = []

    def handle(number: int, _frame: object) -> None:
        received.append(number)
        if signal.Signals(number).name in PASSED_ON or not _in_foreground():
            process.send_signal(number)

    numbers = [getattr(signal, name) for name in FROM_TERMINAL + PASSED_ON if hasattr(signal, name)]
    before = {n: signal.signal(n, handle) for n in numbers if signal.getsignal(n) != signal.SIG_IGN}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _in_foreground() -> bool:
    if sys.platform == "win32":
        return True
    with suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _terminal_like(target: int) -> tuple[int, int]:
    """So that the command keeps its colours, its width and its line buffering."""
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
            data = data[os.write(target, data) :]
        except BlockingIOError:
            import select

            select.select([], [target], [])
