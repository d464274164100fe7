"""Showing on a terminal that work goes on, once it has been silent for most of a second."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gitevolve.git.display import is_paged_by_git, is_partial_clone, wants_colour

if TYPE_CHECKING:
    from rich.progress import Progress

SILENT_SECONDS = 0.6
REDRAW_SECONDS = 0.1


class _Task:
    def __init__(self, label: str) -> None:
        self.label = label
        self.was_announced = False
        self.done = 0
        # None until the work says how much of it there is.
        self.total: int | None = None

    def advance(self, done: int, total: int) -> None:
        self.done = done
        self.total = total


class _Display:
    """The one line of progress. It shows the innermost task, and makes way for any other output."""

    def __init__(self) -> None:
        self.tasks: list[_Task] = []
        self.lock = threading.RLock()
        self.silent_since = 0.0
        self._bar: Progress | None = None

    def hide(self) -> None:
        with self.lock:
            self.silent_since = time.monotonic()
            if self._bar:
                self._bar.stop()
                self._bar = None

    def draw_until(self, finished: threading.Event) -> None:
        while not finished.wait(REDRAW_SECONDS):
            with self.lock:
                if self.tasks and time.monotonic() - self.silent_since >= SILENT_SECONDS:
                    self._draw(self.tasks[-1])

    def _draw(self, task: _Task) -> None:
        # Until it knows how much there is to do, a partial clone may be fetching files, and git asking for a password.
        if task.total is None and not self._bar and is_partial_clone():
            if not task.was_announced:
                print(f"{task.label}...", file=sys.stderr, flush=True)
                task.was_announced = True
            return
        self._bar = self._bar or _start_bar()
        # A task of rich's cannot go back to having no total, so each drawing gets a new one.
        for old in self._bar.task_ids:
            self._bar.remove_task(old)
        count = f"{task.done:,}/{task.total:,}" if task.total else ""
        self._bar.add_task(task.label, completed=task.done, total=task.total, count=count)


_display = _Display()


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Show `label` if the block takes long. Yields a function to tell how much is done, and of how much, if known.

    Never put it round a prompt, or a program that writes to the terminal.
    """
    task = _Task(label)
    if not sys.stderr.isatty() or is_paged_by_git() or os.environ.get("TERM") == "dumb":
        yield task.advance
        return
    finished = threading.Event()
    with _display.lock:
        if not _display.tasks:
            _display.hide()
            threading.Thread(target=_display.draw_until, args=(finished,), daemon=True).start()
        _display.tasks.append(task)
    try:
        yield task.advance
    finally:
        finished.set()
        with _display.lock:
            _display.tasks.remove(task)
            if not _display.tasks:
                _display.hide()


@contextmanager
def progress_hidden() -> Iterator[None]:
    """Keep the line of progress off the screen while something else is printed."""
    with _display.lock:
        _display.hide()
        yield


def _start_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

    bar = Progress(
        SpinnerColumn("line"),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[count]}"),
        console=Console(stderr=True, no_color=not wants_colour(on_terminal=True)),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.start()
    return bar
