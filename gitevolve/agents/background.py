"""The short-lived child that writes to memory after a hook has answered."""

import json
import signal
import subprocess
import sys
from enum import StrEnum
from typing import NamedTuple

from gitevolve.core.disk import never_make
from gitevolve.core.errors import EvolveError, swallowing
from gitevolve.git.repo import Repo, open_repo

LIFETIME_SECONDS = 120


class Task(StrEnum):
    CATCH_UP = "catch_up"
    RECORD_TURN = "turn"
    RECORD_COMMAND = "command"


class Job(NamedTuple):
    # A Task, which reaches the child as text.
    task: str
    # The rest describe the command to record.
    command: str = ""
    failed: bool = False
    output: str = ""
    folder: str = ""
    session: str = ""


def hand_over(repo: Repo, job: Job) -> None:
    """Have a child do a job, or do it now if the user has turned background work off."""
    if not repo.config["hooks.background"]:
        _do_job(repo, job)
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
        pipe.write(json.dumps(job._asdict()).encode())


def run_child(job: Job) -> None:
    """Do a job at full priority, to read the files before the agent edits them again."""
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, _give_up)
        signal.alarm(LIFETIME_SECONDS)
    repo = open_repo()
    if repo.state_dir.is_dir():
        never_make(repo.state_dir)
    with swallowing(repo.state_dir, "agent-hook"):
        _do_job(repo, job)


def _do_job(repo: Repo, job: Job) -> None:
    if job.task == Task.RECORD_COMMAND:
        from gitevolve.watch.watch import note_command

        note_command(repo, job.command, job.failed, job.output, folder=job.folder, session=job.session)
    elif job.task == Task.RECORD_TURN:
        from gitevolve.learn.turns import record_turn

        record_turn(repo)
    else:
        from gitevolve.learn.catch_up import work

        work(repo)


def _give_up(*_: object) -> None:
    raise EvolveError(f"recording an agent's work was stopped after {LIFETIME_SECONDS} s", "run `git evolve log`")
