"""Where the library lives, and which of its files are rules. Hooks pass here, so it imports little."""

import os
from contextlib import suppress
from pathlib import Path

from gitevolve.core.files import user_data_dir


def library_dir() -> Path:
    return user_data_dir() / "library"


def has_history() -> bool:
    return (library_dir() / ".git").exists()


def is_rule_file(name: str) -> bool:
    """`name` is a path inside the library. Hidden files are editors' and git's own."""
    lowered = f"/{name.lower()}"
    return lowered.endswith(".md") and not lowered.endswith("/readme.md") and "/." not in lowered


def stamps(folder: Path | str, prefix: str = "") -> dict[str, list[int]]:
    """Each rule file with its size and times, which change when it does."""
    found: dict[str, list[int]] = {}
    # A file may vanish between being listed and being looked at, as when an editor saves it.
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            name = prefix + entry.name
            if entry.is_dir(follow_symlinks=False):
                found |= {} if entry.name.startswith(".") else stamps(entry.path, f"{name}/")
            elif is_rule_file(name) and entry.is_file():
                try:
                    facts = entry.stat()
                except FileNotFoundError:
                    continue
                found[name] = [facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns]
    return found
