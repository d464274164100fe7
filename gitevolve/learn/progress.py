"""Following long work, and stopping it at a deadline."""

import time
from collections.abc import Callable

from gitevolve.core.errors import EvolveError

# Told how many commits are done, and of how many, after each stored step. It may raise to stop the work there.
Progress = Callable[[int, int], None]


class OutOfTime(EvolveError):
    pass


def no_progress(done: int, total: int) -> None:
    pass


def stop_after(seconds: float) -> Progress:
    """Return a `Progress` that raises OutOfTime if work remains when the time is up."""
    deadline = time.monotonic() + seconds

    def check_deadline(done: int, total: int) -> None:
        if done < total and time.monotonic() > deadline:
            raise OutOfTime("out of time")

    return check_deadline
