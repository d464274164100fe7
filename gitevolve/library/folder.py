"""Where the library lives, which of its files are rules, and its cache. Hooks pass here, so it imports little."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitevolve import __version__
from gitevolve.core.files import replace_file, user_data_dir


def library_dir() -> Path:
    return user_data_dir() / "library"


def has_history() -> bool:
    return (library_dir() / ".git").exists()


def is_rule_file(name: str) -> bool:
    """Return whether a path inside the library is a rule's. Hidden files are editors' and git's own."""
    lowered = f"/{name.lower()}"
    if "/." in lowered or lowered.endswith("/readme.md"):
        return False
    return lowered.endswith(".md")


def read_stamps(folder: Path | str, prefix: str = "") -> dict[str, list[int]]:
    """Return each rule file's size and times, which change when it does."""
    found: dict[str, list[int]] = {}
    # A file may vanish between being listed and being looked at, as when an editor saves it.
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            name = prefix + entry.name
            if entry.is_dir(follow_symlinks=False):
                if not entry.name.startswith("."):
                    found |= read_stamps(entry.path, f"{name}/")
            elif is_rule_file(name) and entry.is_file():
                with suppress(FileNotFoundError):
                    facts = entry.stat()
                    found[name] = [facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns]
    return found


def read_cache(name: str) -> dict[str, Any]:
    """Return what was worked out from the rule files; nothing if it is missing, damaged, or from another version."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        cached = json.loads(_cache_path(name).read_bytes())
        if cached["version"] == __version__:
            return dict(cached["data"])
    return {}


def write_cache(name: str, data: dict[str, Any]) -> None:
    """Keep what was worked out from the rule files, so that hooks need not parse them."""
    text = json.dumps({"version": __version__, "data": data})
    with suppress(OSError):
        replace_file(_cache_path(name), text)


def _cache_path(name: str) -> Path:
    return user_data_dir() / "cache" / name
