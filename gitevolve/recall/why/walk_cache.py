"""A commit graph with changed-path filters, with which git finds a file's commits several times sooner.

Git writes such filters only on request, and the repository's own graph is not ours to replace. So this one lies in an
object folder of its own, which borrows every object from the real one. It is disposable, and never wrong: git walks
the commits that it lacks in the usual way.
"""

import os
import time
from contextlib import suppress

from gitevolve.core.disk import make_folder, remove_file, share_tree
from gitevolve.core.errors import EvolveError
from gitevolve.core.files import replace_file
from gitevolve.git.repo import Repo
from gitevolve.memory.index.changes import count_commits
from gitevolve.memory.index.database import Index

FOLDER = "walks"
# A shorter history is walked in no time anyway.
MIN_COMMITS = 1_000
FRESH_SECONDS = 7 * 86400
MAX_CPU_SECONDS = 10


def with_walk_cache(repo: Repo) -> Repo:
    """Return the repository with the graph in use, if there is one. It is only for commands that write no object."""
    folder = repo.state_dir / FOLDER
    if "GIT_OBJECT_DIRECTORY" in os.environ:
        return repo
    if not (folder / "info/commit-graph").exists() or not (folder / "info/alternates").exists():
        return repo
    return repo.with_env({"GIT_OBJECT_DIRECTORY": str(folder)})


def refresh_walk_cache(repo: Repo, index: Index, head: str) -> None:
    """Write the graph for a large memory, at most once a week. If that fails, walks are only slower."""
    folder = repo.state_dir / FOLDER
    alternates = folder / "info/alternates"
    # Its date is that of the last attempt.
    if alternates.exists() and time.time() - alternates.stat().st_mtime < FRESH_SECONDS:
        return
    if count_commits(index) < MIN_COMMITS:
        return
    import tempfile

    with suppress(OSError, EvolveError), tempfile.TemporaryFile() as tips:
        make_folder(folder / "pack")
        replace_file(alternates, "../../objects\n")
        # An attempt that was stopped leaves this behind.
        remove_file(folder / "info/commit-graph.lock")
        tips.write(f"{head}\n".encode())
        tips.seek(0)
        command = ("commit-graph", "write", "--stdin-commits", "--changed-paths", "--no-progress")
        env = {"GIT_OBJECT_DIRECTORY": str(folder)}
        with repo.streaming(*command, stdin=tips, env=env, cpu_seconds=MAX_CPU_SECONDS) as output:
            output.read()
        share_tree(folder)
