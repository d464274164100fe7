"""A watched command, from start to end. Memory never changes its result."""

import errno
import os
import shlex
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitevolve.core.errors import EvolveError
from gitevolve.core.executables import find_at, find_on_path
from gitevolve.core.interrupts import STOPPED
from gitevolve.git.repo import open_repo
from gitevolve.watch.relay import relay
from gitevolve.watch.watch import keep_tree_before, note_command

if TYPE_CHECKING:
    from gitevolve.memory.lessons import Lesson


def run_watched(words: Sequence[str]) -> "tuple[int, list[Lesson]]":
    """Run a command, and return its exit code and the lessons for its error. Raises OSError if it cannot start."""
    command = shlex.join(words)
    argv = list(words)
    if sys.platform == "win32":
        argv[0] = _find_on_windows(words[0])
    try:
        repo = open_repo()
        folder = repo.path_in_repo(".")
    except (EvolveError, OSError):
        return relay(argv).code, []
    tree = keep_tree_before(repo, command, folder)
    done = relay(argv)
    if done.interrupted or done.code in STOPPED:
        return done.code, []
    lessons = note_command(repo, command, done.code != 0, done.output, folder=folder, tree=tree)
    return done.code, lessons


def _find_on_windows(name: str) -> str:
    """Return a program's whole path. Windows itself would try the current folder first, and miss `npm.cmd`."""
    found = find_at(os.path.abspath(name)) if os.path.dirname(name) else find_on_path(name)
    if not found:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    return found
