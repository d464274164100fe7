"""Reading and analysing many commits in order, on several cores when there are enough to repay starting them."""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack

from gitevolve.core.errors import EvolveError, explain_error, swallowing
from gitevolve.git.blob_reader import ReadLines, open_blobs
from gitevolve.git.commits import read_commits
from gitevolve.git.diffs import commit_changes
from gitevolve.git.process import widen_pipe
from gitevolve.git.repo import Repo
from gitevolve.learn.analysed import AnalysedCommit, analyse_commit

COMMITS_PER_PROCESS = 400
# With more children than this, the process that stores their results is the limit.
MAX_PROCESSES = 3
# Neighbouring commits share git's cache of deltas, so each process takes them in runs.
COMMITS_PER_RUN = 50
MESSAGES_PER_READ = 500
# A child makes many objects and few cycles.
CHILD_GC_THRESHOLD = 100_000


def analyse_commits(repo: Repo, shas: Sequence[str]) -> Generator[AnalysedCommit | None, None, None]:
    """Yield each commit analysed, or None for one that cannot be read, as when its files are not in this clone."""
    # Storing a commit takes about a third of the time that analysing it does, so this process needs no whole core.
    cores = os.cpu_count() or 1
    child_count = min(cores, MAX_PROCESSES, len(shas) // COMMITS_PER_PROCESS)
    if child_count and cores > 1:
        yield from _analyse_in_children(repo, shas, child_count)
    else:
        yield from _analyse_here(repo, shas)


def serve() -> None:
    """Work as a child: take commits from stdin, and write each run of results, or an error's text, to stdout."""
    gc.set_threshold(CHILD_GC_THRESHOLD)
    repo, shas = pickle.load(sys.stdin.buffer)
    results = _analyse_here(repo, shas)
    output = sys.stdout.buffer
    for run in _split(shas, COMMITS_PER_RUN):
        try:
            pickle.dump([next(results) for _ in run], output)
        except Exception as error:
            pickle.dump(str(explain_error(error)), output)
            return
        finally:
            output.flush()


def _analyse_here(repo: Repo, shas: Sequence[str]) -> Iterator[AnalysedCommit | None]:
    with open_blobs(repo) as read_lines:
        yield from _analyse_each(repo, shas, read_lines)


def _analyse_each(repo: Repo, shas: Sequence[str], read_lines: ReadLines) -> Iterator[AnalysedCommit | None]:
    changes = commit_changes(repo, shas)
    for part in _split(shas, MESSAGES_PER_READ):
        for commit in read_commits(repo, part):
            change = next(changes)
            # Outside the `with`: a bad configuration must stop the work.
            config = repo.config
            analysed = None
            if change:
                # One commit that trips the classifier must not hold up all that come after it.
                with swallowing(repo.state_dir, f"learning {commit.sha[:10]}"):
                    analysed = analyse_commit(commit, change, config, read_lines)
            yield analysed


def _analyse_in_children(repo: Repo, shas: Sequence[str], child_count: int) -> Iterator[AnalysedCommit | None]:
    """Deal the runs to the children in turn, and collect their results in the same order."""
    # Read here, so that a bad file is reported once and in its own words.
    _ = repo.config
    runs = _split(shas, COMMITS_PER_RUN)
    with ExitStack() as stack:
        children = [stack.enter_context(_start_child()) for _ in range(child_count)]
        for number, child in enumerate(children):
            stack.callback(child.kill)
            _send_runs(child, repo, runs[number::child_count])
        for number in range(len(runs)):
            yield from _receive_run(children[number % child_count])


def _split(shas: Sequence[str], size: int) -> list[Sequence[str]]:
    return [shas[start : start + size] for start in range(0, len(shas), size)]


def _start_child() -> "subprocess.Popen[bytes]":
    # Not a pool: a full pipe holds a child back, and a broken one ends it however the parent died.
    command = [sys.executable, "-P"]
    if sys.flags.ignore_environment:
        command.append("-E")
    command += ["-X", "utf8", "-c", f"from {__name__} import serve; serve()"]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert child.stdout
    widen_pipe(child.stdout)
    return child


def _send_runs(child: "subprocess.Popen[bytes]", repo: Repo, runs: list[Sequence[str]]) -> None:
    assert child.stdin
    shas: list[str] = []
    for run in runs:
        shas += run
    pickle.dump((repo, shas), child.stdin)
    child.stdin.close()


def _receive_run(child: "subprocess.Popen[bytes]") -> list[AnalysedCommit | None]:
    assert child.stdout
    try:
        reply: list[AnalysedCommit | None] | str = pickle.load(child.stdout)
    except (EOFError, pickle.UnpicklingError):
        raise EvolveError("a process that was reading commits died", "run `git evolve learn` again") from None
    if isinstance(reply, str):
        raise EvolveError(reply)
    return reply
