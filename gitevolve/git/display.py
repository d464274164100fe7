"""What the user has told git about colour and the pager. Git itself is asked, so its order of precedence holds."""

import os
import subprocess
from functools import cache

from gitevolve.core.errors import EvolveError
from gitevolve.git.process import git_command


@cache
def wants_colour(on_terminal: bool) -> bool:
    """Tell whether color.evolve, or failing that color.ui, asks for colour. NO_COLOR outranks both."""
    if os.environ.get("NO_COLOR"):
        return False
    return _ask("config", "--get-colorbool", "color.evolve", str(on_terminal).lower()) == "true"


@cache
def read_colour(key: str, default: str) -> str:
    """Return the escape sequence of a setting such as color.diff.old."""
    return _ask("config", "--get-color", key, default) or ""


def find_pager() -> str | None:
    """Return the shell command that git would page with, or None if paging is off."""
    own_setting = _ask("config", "--type=bool-or-str", "pager.evolve")
    if own_setting == "false":
        return None
    if own_setting in (None, "true") or "GIT_PAGER" in os.environ:
        pager = _ask("var", "GIT_PAGER")
    else:
        pager = own_setting
    return None if pager in ("", "cat") else pager


def is_paged_by_git() -> bool:
    """Tell whether git has put its pager behind stdout, as it does for `git -p evolve` and for pager.evolve."""
    return os.environ.get("GIT_PAGER_IN_USE") == "true"


@cache
def is_partial_clone() -> bool:
    """Tell whether reading this repository may start a fetch, which may prompt on the terminal."""
    return bool(_ask("config", "--get-regexp", r"^remote\..*\.promisor$"))


def _ask(*arguments: str) -> str | None:
    """Return git's answer, or None. Plain output will do where git is missing or its settings are broken."""
    try:
        done = subprocess.run(git_command(arguments), stdin=subprocess.DEVNULL, capture_output=True)
    except (EvolveError, OSError):
        return None
    if done.returncode:
        return None
    return os.fsdecode(done.stdout).rstrip("\r\n")
