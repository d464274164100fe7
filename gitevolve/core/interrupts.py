"""Signals around a user's command: those that stop it, and handling them for a while."""

import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType

# Exit codes after hangup, interrupt, kill, broken pipe and termination, which say nothing of the code.
STOPPED = (-1, -2, -9, -13, -15)


@contextmanager
def handling_signals(names: Iterable[str], handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    """Handle these signals within the block, except those that this system lacks or that our caller ignores."""
    earlier_handlers = {}
    for name in names:
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) != signal.SIG_IGN:
            earlier_handlers[number] = signal.signal(number, handler)
    try:
        yield
    finally:
        for number, earlier_handler in earlier_handlers.items():
            signal.signal(number, earlier_handler)
