"""The short-lived process that learns after a hook has returned."""

import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress

from gitevolve.core.disk import never_make, share_tree
from gitevolve.core.errors import EvolveError, swallowing
from gitevolve.git.refs import is_rebasing
from gitevolve.git.repo import Repo

# Only a little lower: on a busy machine, the user's next command waits for the worker's lock.
NICENESS = 5
REBASE_WAIT_SECONDS = 3
# The work stops by itself, between steps, long before this. The alarm is for a step that hangs.
LIFETIME_SECONDS = 600


def detach_worker() -> None:
    """Start a worker that has none of this process's descriptors."""
    # Any stream left open would keep pre-commit, or a pipe from git, waiting.
    subprocess.Popen(
        [sys.executable, "-P", "-E", "-m", "gitevolve", "hook", "worker"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def run_worker(repo: Repo) -> None:
    """Learn what the hooks have queued."""
    if _holds_callers_descriptor():
        # Closing it would not do: the shell that started us holds it too, until we end.
        detach_worker()
        return
    # The hook made this folder. If it goes, memory was purged, or the repository deleted or moved.
    never_make(repo.state_dir)
    if sys.platform != "win32":
        os.nice(NICENESS)
        # Away from the terminal and its signals, unless it is so already.
        with suppress(PermissionError):
            os.setsid()
        signal.signal(signal.SIGALRM, _give_up)
        signal.alarm(LIFETIME_SECONDS)
    from gitevolve.guard.fates import settle_notices
    from gitevolve.learn.catch_up import is_started, work

    # post-rewrite wakes us just before the rebase ends.
    deadline = time.monotonic() + REBASE_WAIT_SECONDS
    while is_rebasing(repo) and time.monotonic() < deadline:
        time.sleep(0.05)
    if repo.state_dir.is_dir() and is_started(repo):
        # A shim knows nothing of core.sharedRepository when it queues a commit.
        share_tree(repo.state_dir)
        work(repo)
        settle_notices(repo)
        _update_totals(repo)


def _update_totals(repo: Repo) -> None:
    """Bring the kept counts up to date, so that the next `status` or `lessons` need not. This holds no lock."""
    from gitevolve.learn.queue import list_queued_files
    from gitevolve.memory.index.database import open_index
    from gitevolve.recall.totals import count_totals

    with swallowing(repo.state_dir, "worker"):
        # Whoever learns these would only have to count again.
        if list_queued_files(repo.state_dir):
            return
        index = open_index(repo.state_dir)
        if index:
            with closing(index):
                count_totals(repo, index)


def _holds_callers_descriptor() -> bool:
    """Return whether a descriptor of git's caller reached this process, as it does through an older shim."""
    # A worker that leads its session came from `detach_worker`.
    if sys.platform == "win32" or os.getsid(0) == os.getpid() or not os.path.isdir("/dev/fd"):
        return False
    for name in os.listdir("/dev/fd"):
        # The listing includes its own descriptor, which is closed by now. Python's own are never inheritable.
        with suppress(OSError):
            if int(name) > 2 and os.get_inheritable(int(name)):
                return True
    return False


def _give_up(*_: object) -> None:
    raise EvolveError(f"the worker was stopped after {LIFETIME_SECONDS} s", "finish its work with `git evolve log`")
