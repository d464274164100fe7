"""What the hooks leave for the worker. The sh shims write the same files.

One file an entry, so that nothing is lost between a writer and a reader: an empty file named after a commit, or
`rewrite.*` with git's "OLD NEW" lines.
"""

import os
from pathlib import Path
from typing import NamedTuple

from gitevolve.core.disk import create_file
from gitevolve.core.files import replace_file

QUEUE = "queue"


class Pending(NamedTuple):
    files: list[Path]
    commits: list[str]
    rewrites: list[tuple[str, str]]


def queue_commit(state_dir: Path, sha: str) -> None:
    create_file(state_dir / QUEUE / sha)


def queue_rewrites(state_dir: Path, mapping: str) -> None:
    replace_file(state_dir / QUEUE / f"rewrite.{os.urandom(6).hex()}", mapping)


def queued_files(state_dir: Path) -> list[Path]:
    """A name that starts with a dot is still being written."""
    folder = state_dir / QUEUE
    return [path for path in folder.iterdir() if not path.name.startswith(".")] if folder.is_dir() else []


def read_queue(state_dir: Path) -> Pending:
    """Oldest first. Only the holder of the worker's lock removes entries, so only it may call this."""
    files = sorted(queued_files(state_dir), key=lambda path: path.stat().st_mtime_ns)
    commits, rewrites = [], []
    for path in files:
        if path.name.startswith("rewrite."):
            lines = map(str.split, path.read_text(encoding="ascii", errors="replace").splitlines())
            pairs = [(words[0], words[1]) for words in lines if len(words) >= 2]
            rewrites += pairs
            commits += [new for _, new in pairs]
        else:
            commits.append(path.name)
    return Pending(files, list(dict.fromkeys(commits)), rewrites)
