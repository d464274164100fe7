"""Which git command is running a hook.

Git gives its hooks the same arguments and environment for `commit --amend` as for `commit -C HEAD`, and no sign of
`--amend -m`. Only its own command line tells them apart, and only Linux shows that to us.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

PROCESSES = Path("/proc")
# Shells and hook managers stand between git and us.
MAX_ANCESTORS = 12
GO_BETWEENS = ("evolve", "hook")
PICKS = ("cherry-pick", "revert")
FAVOURED_SIDE = r"(?:-X ?|--strategy-option[= ])(?:ours|theirs)"
GIT_OPTIONS_WITH_VALUE = ("-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source")
COMMIT_LETTERS_WITH_VALUE = "mFCct"
# These take a value only if it is attached.
COMMIT_LETTERS_WITH_OPTIONAL_VALUE = "Su"
COMMIT_OPTIONS_WITH_VALUE = (
    *("--message", "--file", "--template", "--reuse-message", "--reedit-message", "--fixup", "--squash"),
    *("--author", "--date", "--trailer", "--cleanup", "--pathspec-from-file"),
)


class Invocation(NamedTuple):
    amends: bool
    # A cherry-pick or a revert that commits by itself runs no commit-msg hook.
    is_pick: bool


def read_invocation() -> Invocation | None:
    """Return what the git command above this process is doing, or None where that cannot be seen."""
    commands = _list_git_commands()
    name, *arguments = next(commands, [""])
    if name in PICKS:
        return Invocation(amends=False, is_pick=True)
    if name != "commit":
        return None
    # To open an editor, a pick runs `git commit -n`.
    is_pick = arguments[:1] == ["-n"] and next(commands, [""])[0] in PICKS
    return Invocation(has_amend_option(arguments), is_pick)


def command_favours_side() -> bool:
    """Return whether the git command above this process settles conflicts unasked, as `merge -X ours` does."""
    name, *arguments = next(_list_git_commands(), [""])
    return name in ("merge", "cherry-pick") and bool(re.search(FAVOURED_SIDE, " ".join(arguments)))


def has_amend_option(arguments: list[str]) -> bool:
    """Return whether these arguments of `git commit` amend. Git takes any unambiguous start of an option's name."""
    amends = False
    words = iter(arguments)
    for word in words:
        if word in ("--", "--end-of-options"):
            break
        if word.startswith("--am") and "--amend".startswith(word):
            amends = True
        elif word.startswith("--no-am"):
            amends = False
        elif _takes_next_word(word):
            next(words, None)
    return amends


def _takes_next_word(word: str) -> bool:
    if word.startswith("--"):
        return any(option.startswith(word) for option in COMMIT_OPTIONS_WITH_VALUE)
    if not word.startswith("-"):
        return False
    for position, letter in enumerate(word[1:], 2):
        if letter in COMMIT_LETTERS_WITH_OPTIONAL_VALUE:
            return False
        if letter in COMMIT_LETTERS_WITH_VALUE:
            return position == len(word)
    return False


def _list_git_commands() -> Iterator[list[str]]:
    """Yield the subcommand and arguments of each git process above this one, nearest first."""
    process = str(os.getppid())
    for _ in range(MAX_ANCESTORS):
        try:
            command_line = (PROCESSES / process / "cmdline").read_bytes()
            status = (PROCESSES / process / "stat").read_bytes()
        except OSError:
            return
        program, *words = os.fsdecode(command_line).removesuffix("\0").split("\0")
        command = _skip_git_options(words) if os.path.basename(program) == "git" else []
        if command and command[0] not in GO_BETWEENS:
            yield command
        # The line reads "id (name) state parent ...", and the name may hold anything.
        process = status.rpartition(b")")[2].split()[1].decode()


def _skip_git_options(words: list[str]) -> list[str]:
    while words and words[0].startswith("-"):
        words = words[2:] if words[0] in GIT_OPTIONS_WITH_VALUE else words[1:]
    return words
