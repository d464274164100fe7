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


def list_queued_files(state_dir: Path) -> list[Path]:
    """Return the queue's entries, in no order."""
    folder = state_dir / QUEUE
    if not folder.is_dir():
        return []
    # A name that starts with a dot is still being written.
    return [path for path in folder.iterdir() if not path.name.startswith(".")]


def read_queue(state_dir: Path) -> Pending:
    """Return what is queued, oldest first.

    Only the holder of the worker's lock removes entries, so only it may call this.
    """
    files = sorted(list_queued_files(state_dir), key=lambda path: path.stat().st_mtime_ns)
    commits = []
    rewrites = []
    for path in files:
        if not path.name.startswith("rewrite."):
            commits.append(path.name)
            continue
        for line in path.read_text(encoding="ascii", errors="replace").splitlines():
            words = line.split()
            if len(words) >= 2:
                old, new = words[:2]
                rewrites.append((old, new))
                commits.append(new)
    return Pending(files, list(dict.fromkeys(commits)), rewrites)
