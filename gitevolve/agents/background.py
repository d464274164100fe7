"""The short-lived child that writes to memory after a hook has answered."""

import json
import os
import signal
import subprocess
import sys

from gitevolve.core.errors import EvolveError, swallowing
from gitevolve.git.repo import Repo, open_repo

LIFETIME_SECONDS = 120

Job = dict[str, str]


def hand_over(repo: Repo, job: Job) -> None:
    if not repo.config["hooks.background"]:
        _do(repo, job)
        return
    # Any stream of ours that the child held would keep the client waiting. The job goes by pipe, unseen by `ps`.
    child = subprocess.Popen(
        [sys.executable, "-P", "-E", "-m", "gitevolve", "agent-hook", "--child"],
        cwd=repo.root,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    assert child.stdin
    with child.stdin as pipe:
        pipe.write(json.dumps(job).encode())


def run_child(job: Job) -> None:
    if sys.platform != "win32":
        os.nice(10)
        signal.signal(signal.SIGALRM, _give_up)
        signal.alarm(LIFETIME_SECONDS)
    repo = open_repo()
    with swallowing(repo.state_dir, "agent-hook"):
        _do(repo, job)


def _do(repo: Repo, job: Job) -> None:
    if job["job"] == "cure":
        from gitevolve.rollback.watch import note_command

        note_command(repo, job["command"], False, "", folder=job["folder"], tree=job["tree"])
    elif job["job"] == "turn":
        from gitevolve.learn.turns import record_turn

        record_turn(repo)
    else:
        from gitevolve.learn.catch_up import work

        work(repo)


def _give_up(*_: object) -> None:
    raise EvolveError(f"recording an agent's work was stopped after {LIFETIME_SECONDS} s", "run `git evolve log`")
