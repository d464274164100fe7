"""A watched command, from start to end. Memory never changes its result."""

import shlex
import shutil
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitevolve.core.errors import EvolveError
from gitevolve.git.repo import open_repo
from gitevolve.rollback.commands.relay import relay
from gitevolve.rollback.commands.watch import note_command, tree_before

if TYPE_CHECKING:
    from gitevolve.memory.lessons import Lesson

# Hangup, interrupt, kill, broken pipe and termination come from outside, and say nothing of the code.
STOPPED = (-1, -2, -9, -13, -15)


def run_watched(words: Sequence[str]) -> "tuple[int, list[Lesson]]":
    """The exit code, and the lessons for its error. Raises OSError only if the command cannot be started."""
    command = shlex.join(words)
    # Windows finds `npm.cmd` only by its whole name.
    argv = [shutil.which(words[0]) or words[0], *words[1:]] if sys.platform == "win32" else words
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
