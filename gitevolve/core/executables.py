"""Finding a program by its name. Hooks import this, so it imports next to nothing."""

import os
import sys

DEFAULT_EXTENSIONS = ".COM;.EXE;.BAT;.CMD"


def find_on_path(name: str) -> str | None:
    """Return the absolute path of the program `name` in PATH's folders, or None.

    Start a program by this path, never by its bare name. Windows would look in the current folder first, as
    `shutil.which` does there, and every system does so for an empty or relative entry in PATH. The current folder
    is a repository, whose files may be anyone's.
    """
    for folder in os.get_exec_path():
        if sys.platform == "win32":
            folder = folder.strip('"')
        if not os.path.isabs(folder):
            continue
        program = find_at(os.path.join(folder, name))
        if program:
            return program
    return None


def find_at(path: str) -> str | None:
    """Return the program at `path`, with the extension that Windows lets a user leave out, or None."""
    for candidate in _list_spellings(path):
        if os.path.isfile(candidate) and os.access(candidate, os.X_OK):
            return candidate
    return None


def _list_spellings(path: str) -> list[str]:
    if sys.platform != "win32":
        return [path]
    listed = os.environ.get("PATHEXT") or DEFAULT_EXTENSIONS
    extensions = tuple(extension for extension in listed.lower().split(";") if extension)
    if path.lower().endswith(extensions):
        return [path]
    # The bare name is left out: beside `npm.cmd` lies `npm`, a shell script that Windows cannot start.
    return [path + extension for extension in extensions]
