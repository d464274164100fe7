"""Making and removing files and folders.

Inside a git directory, what we make gets the permissions that core.sharedRepository asks for. The git directory itself
is never made: if it is missing, the repository was deleted or moved while we worked.
"""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

# What core.sharedRepository adds to the umask's permissions, by the setting's value.
GROUP_BITS = 0o660
EVERYBODY_BITS = 0o664
NAMED_BITS = {
    **dict.fromkeys(("group", "true", "yes", "on"), GROUP_BITS),
    **dict.fromkeys(("all", "world", "everybody"), EVERYBODY_BITS),
}
NUMBERED_BITS = {0: 0, 1: GROUP_BITS, 2: EVERYBODY_BITS}
OPEN_FILE_WAIT_SECONDS = 2
IS_WINDOWS = sys.platform == "win32"

Result = TypeVar("Result")

# For each git directory that this process opened, a function that returns its core.sharedRepository.
_sharing_settings: dict[Path, Callable[[], str | None]] = {}
_never_made: set[Path] = set()


def register_git_dir(git_dir: Path, read_sharing: Callable[[], str | None]) -> None:
    """Make a git directory known. `read_sharing` is called at most once, when something is first made there."""
    _sharing_settings[git_dir] = cache(read_sharing)


def never_make(folder: Path) -> None:
    """Have `make_folder` fail, for the rest of this process, where it would have to make this folder."""
    _never_made.add(folder)


def make_folder(folder: Path) -> None:
    """Make a folder and its missing parents. Raises FileNotFoundError if its repository is gone."""
    if folder.is_dir():
        return
    if folder in _sharing_settings or folder in _never_made or folder == folder.parent:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(folder))
    make_folder(folder.parent)
    folder.mkdir(exist_ok=True)
    share(folder)


def create_file(path: Path, mode: int = 0o666) -> None:
    """Make an empty file, and its folder, unless the file is there already."""
    if path.exists():
        return
    make_folder(path.parent)
    # Never open a file that exists: closing it would drop the locks that SQLite holds on it in this process.
    with suppress(FileExistsError):
        path.touch(mode, exist_ok=False)
    share(path)


def share(path: Path) -> None:
    """Give a file or folder in a git directory the permissions that git gives its own."""
    setting = _sharing_setting(path)
    if not setting:
        return
    # Only its owner may change it, and another process may have removed it.
    with suppress(OSError):
        mode = path.lstat().st_mode
        wanted = shared_mode(mode, setting)
        if wanted != stat.S_IMODE(mode) and not stat.S_ISLNK(mode):
            path.chmod(wanted)


def share_tree(folder: Path) -> None:
    """Share a folder and all that it holds."""
    if not _sharing_setting(folder):
        return
    share(folder)
    for parent, folders, files in os.walk(folder):
        for name in folders + files:
            share(Path(parent, name))


def shared_mode(mode: int, setting: str) -> int:
    """Return the permissions that git gives an entry with this `st_mode`, under a value of core.sharedRepository."""
    permissions = stat.S_IMODE(mode)
    try:
        number = int(setting, 8)
    except ValueError:
        bits = NAMED_BITS.get(setting.lower(), 0)
    else:
        bits = NUMBERED_BITS.get(number, number & 0o666)
        # A mode in octal replaces the umask's; every other value adds to it.
        if number not in NUMBERED_BITS:
            permissions &= ~0o777
    if not bits:
        return stat.S_IMODE(mode)
    if not mode & stat.S_IWUSR:
        bits &= ~0o222
    if mode & stat.S_IXUSR:
        # Whoever may read it may also run or enter it.
        bits |= (bits & 0o444) >> 2
    permissions |= bits
    if stat.S_ISDIR(mode) and permissions & 0o060:
        permissions |= stat.S_ISGID
    return permissions


def remove_file(path: Path) -> None:
    """Remove a file, if it is there."""
    retry_while_open(lambda: path.unlink(missing_ok=True))


def retry_while_open(action: Callable[[], Result]) -> Result:
    """Run an action on a file, waiting briefly on Windows, where an open file cannot be replaced or deleted."""
    deadline = time.monotonic() + OPEN_FILE_WAIT_SECONDS
    while IS_WINDOWS and time.monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        time.sleep(0.02)
    return action()


def _sharing_setting(path: Path) -> str | None:
    """Return core.sharedRepository of the git directory that holds a path; None outside any."""
    for folder in path.parents:
        if folder in _sharing_settings:
            return _sharing_settings[folder]()
    return None
