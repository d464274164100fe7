"""A watched command, from start to end. Memory never changes its result."""

import errno
import os
import shlex
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitevolve.core.errors import EvolveError
from gitevolve.core.executables import find_at, find_on_path
from gitevolve.git.repo import open_repo
from gitevolve.watch.relay import relay
from gitevolve.watch.watch import note_command, tree_before

if TYPE_CHECKING:
    from gitevolve.memory.lessons import Lesson

# Hangup, interrupt, kill, broken pipe and termination come from outside, and say nothing of the code.
STOPPED = (-1, -2, -9, -13, -15)


def run_watched(words: Sequence[str]) -> "tuple[int, list[Lesson]]":
    """The exit code, and the lessons for its error. Raises OSError only if the command cannot be started."""
    command = shlex.join(words)
    argv = [_find_on_windows(words[0]), *words[1:]] if sys.platform == "win32" else words
    try:
        repo = open_repo()
        folder = repo.path_in_repo(".")
    except (EvolveError, OSError):
        return relay(argv).code, []
    tree = tree_before(repo, command, folder)
    done = relay(argv)
    if done.interrupted or done.code in STOPPED:
        return done.code, []
    return done.code, note_command(repo, command, done.code != 0, done.output, folder=folder, tree=tree)


def _find_on_windows(name: str) -> str:
    """Return a program's whole path. Windows itself would try the current folder first, and miss `npm.cmd`."""
    found = find_at(os.path.abspath(name)) if os.path.dirname(name) else find_on_path(name)
    if not found:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)
    return found
