"""The short-lived child that writes to memory after a hook has answered."""

import json
import signal
import subprocess
import sys

from gitevolve.core.disk import never_make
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
    """At full priority, to read the files before the agent edits them again."""
    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, _give_up)
        signal.alarm(LIFETIME_SECONDS)
    repo = open_repo()
    if repo.state_dir.is_dir():
        never_make(repo.state_dir)
    with swallowing(repo.state_dir, "agent-hook"):
        _do(repo, job)


def _do(repo: Repo, job: Job) -> None:
    if job["job"] in ("failed", "passed"):
        from gitevolve.watch.watch import note_command

        failed = job["job"] == "failed"
        note_command(repo, job["command"], failed, job["output"], folder=job["folder"], session=job["session"])
    elif job["job"] == "turn":
        from gitevolve.learn.turns import record_turn

        record_turn(repo)
    else:
        from gitevolve.learn.catch_up import work

        work(repo)


def _give_up(*_: object) -> None:
    raise EvolveError(f"recording an agent's work was stopped after {LIFETIME_SECONDS} s", "run `git evolve log`")
