"""Studying many commits in order, on several cores when there are enough to repay starting them."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack

from gitevolve.core.errors import EvolveError, explained, swallowing
from gitevolve.git.commits import read_commits
from gitevolve.git.diffs import commit_changes
from gitevolve.git.process import widen_pipe
from gitevolve.git.repo import Repo
from gitevolve.learn.study import Study, study

COMMITS_PER_PROCESS = 400
MAX_PROCESSES = 2
# Neighbouring commits share git's cache of deltas, so each process takes them in runs.
RUN = 50


def studies(repo: Repo, shas: Sequence[str]) -> Generator[Study | None, None, None]:
    """None for a commit that cannot be read, as when its files are not in this clone."""
    # One core is left to this process, which has to store it all; past two children, that is the limit.
    count = min((os.cpu_count() or 1) - 1, MAX_PROCESSES, len(shas) // COMMITS_PER_PROCESS)
    if not count:
        yield from _studied(repo, shas)
        return
    # Read here, so that a bad file is reported once and in its own words.
    _ = repo.config
    runs = [shas[start : start + RUN] for start in range(0, len(shas), RUN)]
    with ExitStack() as stack:
        processes = [stack.enter_context(_start()) for _ in range(count)]
        for number, process in enumerate(processes):
            assert process.stdin
            stack.callback(process.kill)
            pickle.dump((repo, [sha for run in runs[number::count] for sha in run]), process.stdin)
            process.stdin.close()
        for number in range(len(runs)):
            yield from _receive(processes[number % count])


def _studied(repo: Repo, shas: Sequence[str]) -> Iterator[Study | None]:
    changes = commit_changes(repo, shas)
    for start in range(0, len(shas), 10 * RUN):
        for commit in read_commits(repo, shas[start : start + 10 * RUN]):
            change, config, found = next(changes), repo.config, None
            # One commit that trips the classifier must not hold up all that come after it.
            with swallowing(repo.state_dir, f"learning {commit.sha[:10]}"):
                found = study(commit, change, config) if change else None
            yield found


def _start() -> "subprocess.Popen[bytes]":
    """Not a pool: a full pipe holds a child back, and a broken one ends it however the parent died."""
    isolation = ["-P", "-E"] if sys.flags.ignore_environment else ["-P"]
    command = [sys.executable, *isolation, "-X", "utf8", "-c", f"from {__name__} import serve; serve()"]
    pipes = subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipes, stdout=pipes, stderr=subprocess.DEVNULL)
    assert process.stdout
    widen_pipe(process.stdout)
    return process


def _receive(process: "subprocess.Popen[bytes]") -> list[Study | None]:
    assert process.stdout
    try:
        run: list[Study | None] | str = pickle.load(process.stdout)
    except (EOFError, pickle.UnpicklingError):
        raise EvolveError("a process that was reading commits died", "run `git evolve learn` again") from None
    if isinstance(run, str):
        raise EvolveError(run)
    return run


def serve() -> None:
    gc.set_threshold(100_000)
    repo, shas = pickle.load(sys.stdin.buffer)
    found = _studied(repo, shas)
    for start in range(0, len(shas), RUN):
        try:
            pickle.dump([next(found) for _ in shas[start : start + RUN]], sys.stdout.buffer)
        except Exception as error:
            pickle.dump(str(explained(error)), sys.stdout.buffer)
            return
        finally:
            sys.stdout.buffer.flush()
