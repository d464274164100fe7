"""The short-lived process that learns after a hook has returned."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

from gitevolve.core.errors import EvolveError
from gitevolve.git.refs import is_rebasing
from gitevolve.git.repo import Repo

# Only a little lower: on a busy machine, the user's next command waits for the worker's lock.
NICENESS = 5
REBASE_WAIT_SECONDS = 3
# The work stops by itself, between steps, long before this. The alarm is for a step that hangs.
LIFETIME_SECONDS = 600


def detach_worker() -> None:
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
    if sys.platform != "win32":
        os.nice(NICENESS)
        # Away from the terminal and its signals, unless it is so already.
        with suppress(PermissionError):
            os.setsid()
        signal.signal(signal.SIGALRM, _give_up)
        signal.alarm(LIFETIME_SECONDS)
    from gitevolve.learn.catch_up import is_started, work

    # post-rewrite wakes us just before the rebase ends.
    deadline = time.monotonic() + REBASE_WAIT_SECONDS
    while is_rebasing(repo) and time.monotonic() < deadline:
        time.sleep(0.05)
    # Memory may have been purged since the hook ran.
    if is_started(repo):
        work(repo)


def _give_up(*_: object) -> None:
    raise EvolveError(f"the worker was stopped after {LIFETIME_SECONDS} s", "finish its work with `git evolve log`")
