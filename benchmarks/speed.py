"""What gitevolve costs, as ratios within one run: `python benchmarks/speed.py CLONE [PART...]` (Linux or macOS).

CLONE is a repository with a long history; it is only read. Parts: commit, rebase, recall, commands, agents, pre-commit,
scale, learn. Times are wall-clock medians. The things compared take turns, and the worker finishes between turns.
"""

import json
import os
import pty
import re
import resource
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from bench import add_outcomes, empty_commits, git, sealed
from gitevolve.core.lock import locked

LEARNED = 10_000
ROUNDS = 25
SETTLE_SECONDS = 120
PRE_COMMIT = """\
repos:
  - repo: local
    hooks:
      - {id: a, name: a, entry: git-evolve hook post-commit, language: system, stages: [post-commit], always_run: true,
         pass_filenames: false}
      - {id: b, name: b, entry: git-evolve hook prepare-commit-msg, language: system, stages: [prepare-commit-msg],
         always_run: true}
"""


def timed(folder: Path, *command: str, **options: object) -> float:
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, **options)
    return time.perf_counter() - start


def in_turns(jobs: dict[str, Callable[[], float]], rounds: int = ROUNDS) -> dict[str, float]:
    """Run the jobs in turn, with a bare Python among them, and return each one's median seconds."""
    jobs = jobs | {"python": lambda: timed(Path.cwd(), sys.executable, "-c", "pass")}
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            times[name].append(job())
    # The first round only warms the caches.
    return {name: statistics.median(seconds[1:]) for name, seconds in times.items()}


def drain(screen: int) -> None:
    """Read a terminal for ever, so that what writes to it is never held up."""
    while os.read(screen, 4096):
        pass


def measure_group_kib(group: int) -> int:
    """Return the memory that a process group holds now."""
    total = 0
    for line in subprocess.check_output(["ps", "-A", "-o", "pgid=,rss="], text=True).splitlines():
        its_group, kib = map(int, line.split())
        if its_group == group:
            total += kib
    return total


def measure_largest_child_mb() -> float:
    # macOS counts in bytes, and Linux in KiB.
    units_in_mb = 1024**2 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / units_in_mb


def list_journal_objects(clone: Path) -> set[str]:
    return set(git(clone, "rev-list", "--objects", "--no-object-names", "refs/notes/evolve").split())


def settle(clone: Path) -> None:
    """Wait for the worker."""
    state = clone / ".git/evolve"
    deadline = time.monotonic() + SETTLE_SECONDS
    while any((state / "queue").glob("*")):
        if time.monotonic() > deadline:
            sys.exit(f"the worker has not finished:\n{git(clone, 'evolve', 'status')}")
        time.sleep(0.02)
    if state.exists():
        with locked(state / "worker.lock", 600):
            time.sleep(0.1)


class Bench:
    def __init__(self, source: Path, folder: Path) -> None:
        self.source = source
        self.folder = folder
        self.edits = 0
        recent = git(source, "log", "--format=", "--name-only", "-n2000").split("\n")
        present = set(git(source, "ls-tree", "-r", "--name-only", "HEAD").split("\n"))
        code = [path for path in recent if path in present and re.search(r"\.(c|py|go|ts|js|rs|java)$", path)]
        # The file with the most history is the one that gives the guard the most to look through.
        self.busiest = statistics.mode(code)
        self.clone = cache(self._clone)

    def _clone(self, name: str) -> Path:
        clone = self.folder / name
        git(self.folder, "clone", "-q", "--shared", str(self.source), name)
        if name in ("full", "empty", "huge"):
            git(clone, "evolve", "install", "--no-learn")
        if name == "full":
            git(clone, "evolve", "learn", "-n", str(LEARNED))
        if name in ("huge", "framework"):
            git(clone, "fetch", "-q", str(self.clone("full")), "refs/notes/evolve:refs/notes/evolve")
            state = clone / ".git/evolve"
            state.mkdir(exist_ok=True)
            shutil.copy(self.clone("full") / ".git/evolve/index.sqlite", state)
        if name == "huge":
            add_outcomes(clone, empty_commits(clone, "filler", 100_000 - LEARNED))
            git(clone, "evolve", "log", "-n1")
        if name == "framework":
            (clone / ".pre-commit-config.yaml").write_text(PRE_COMMIT)
            git(clone, "add", "-f", ".pre-commit-config.yaml")
            git(clone, "commit", "-q", "-m", "Configure pre-commit")
            timed(clone, "pre-commit", "install", "-t", "post-commit", "-t", "prepare-commit-msg")
        return clone

    def edit(self, clone: Path) -> None:
        self.edits += 1
        path = clone / self.busiest
        lines = path.read_bytes().split(b"\n")
        lines[self.edits * 37 % len(lines)] = b"  result = checked_step_%d(data);" % self.edits
        path.write_bytes(b"\n".join(lines))

    def committer(self, name: str, editor: bool = False, **options: object) -> Callable[[], float]:
        def commit() -> float:
            clone = self.clone(name)
            self.edit(clone)
            git(clone, "add", self.busiest)
            env = os.environ | {"GIT_EDITOR": "true"}
            words = ["-q", "-m", "Fix a crash in the next step"]
            if editor:
                words.append("-e")
            seconds = timed(clone, "git", "commit", *words, env=env, **options)
            settle(clone)
            return seconds

        return commit

    def commit(self) -> dict[str, float]:
        screen, terminal = pty.openpty()
        threading.Thread(target=drain, args=[screen], daemon=True).start()
        jobs = {name: self.committer(name) for name in ("plain", "empty", "full")}
        jobs["terminal"] = self.committer("full", stderr=terminal)
        jobs |= {"editor": self.committer("full", editor=True), "plain editor": self.committer("plain", editor=True)}
        took = in_turns(jobs)
        added = {name: took[name] - took["plain"] for name in jobs}
        added["editor"] = took["editor"] - took["plain editor"]
        return {
            "python_ms": 1000 * took["python"],
            "added_ms": 1000 * added["full"],
            "times_python": added["full"] / took["python"],
            "times_python_on_a_terminal": added["terminal"] / took["python"],
            "times_python_with_an_editor": added["editor"] / took["python"],
            "times_empty_memory": added["full"] / added["empty"],
        }

    def pre_commit(self) -> dict[str, float]:
        took = in_turns({name: self.committer(name) for name in ("plain", "framework")}, 7)
        added = took["framework"] - took["plain"]
        return {"added_ms": 1000 * added, "times_python": added / took["python"]}

    def scale(self) -> dict[str, float]:
        names = ("full", "huge")
        took = in_turns({name: self.committer(name) for name in ("plain", *names)})
        added = {name: took[name] - took["plain"] for name in names}
        written = {name: self._bytes_a_commit(name) for name in names}
        return {"time_ratio": added["huge"] / added["full"], **{f"kib_{name}": written[name] / 1024 for name in names}}

    def _bytes_a_commit(self, name: str) -> float:
        """Return what a commit adds to the journal's objects, uncompressed, over enough to fill and seal a segment."""
        clone, count = self.clone(name), 100
        # The local journal keeps no history, so each version of it is listed before the next replaces it.
        before = list_journal_objects(clone)
        written = set()
        for _ in range(count):
            self.committer(name)()
            written |= list_journal_objects(clone) - before
        objects = "\n".join(written)
        sizes = git(clone, "cat-file", "--batch-check=%(objectsize)", stdin=objects).split()
        return sum(map(int, sizes)) / count

    def rebase(self) -> dict[str, float]:
        def rebaser(name: str) -> Callable[[], float]:
            clone, unhooked = self.clone(name), ("-c", f"core.hooksPath={os.devnull}")
            base = git(clone, "rev-parse", "HEAD").strip()
            for number in range(100):
                self.edit(clone)
                git(clone, *unhooked, "commit", "-q", "-a", "-m", f"Check step {number}")
            if name == "full":
                git(clone, "evolve", "log", "-n1")

            def rebase() -> float:
                moment = {"GIT_COMMITTER_DATE": f"{time.time():.0f} +{self.edits % 12:02}00"}
                self.edits += 1
                seconds = timed(clone, "git", "rebase", "-q", "--force-rebase", base, env=os.environ | moment)
                settle(clone)
                return seconds

            return rebase

        for hook in ("prepare-commit-msg", "post-commit"):
            path = self.clone("idle") / ".git/hooks" / hook
            path.write_text("#!/bin/sh\n")
            path.chmod(0o755)
        took = in_turns({name: rebaser(name) for name in ("plain", "idle", "full")}, 5)
        ratios = {"times_no_hooks": took["full"] / took["plain"], "with_empty_hooks": took["idle"] / took["plain"]}
        return {"no_hooks_ms": 1000 * took["plain"], **ratios}

    def recall(self) -> dict[str, float]:
        clone = self.clone("full")
        questions = git(self.source, "log", "--no-merges", "--format=%s", f"-n{2 * ROUNDS + 2}").splitlines()
        took = in_turns(
            {
                "words": lambda: timed(clone, "git", "evolve", "recall", "--", questions.pop()),
                "path": lambda: timed(clone, "git", "evolve", "recall", "--path", self.busiest, "--", questions.pop()),
            }
        )
        return {"times_python": took["words"] / took["python"], "with_a_path": took["path"] / took["python"]}

    def commands(self) -> dict[str, float]:
        """Time each command twice: as the first to run after a fix was committed, and then with nothing new."""
        clone = self.clone("full")
        middle = len((clone / self.busiest).read_bytes().splitlines()) // 2
        commands = {
            "lessons": ["lessons"],
            "status": ["status"],
            "log": ["log"],
            "why_a_line": ["why", f"{self.busiest}:{middle}"],
            "why_a_file": ["why", self.busiest],
            "bare": [],
        }

        def run(words: list[str]) -> float:
            return timed(clone, "git", "evolve", *words)

        def run_after_commit(words: list[str]) -> float:
            self.committer("full")()
            return run(words)

        jobs = {}
        for name, words in commands.items():
            jobs[f"{name}_after_a_commit"] = partial(run_after_commit, words)
            jobs[name] = partial(run, words)
        took = in_turns(jobs, 11)
        return {name: took[name] / took["python"] for name in jobs}

    def agents(self) -> dict[str, float]:
        clone = self.clone("full")
        git(clone, "evolve", "agent", "install", "claude", "--no-mcp")
        hooks = json.loads((clone / ".claude/settings.json").read_text())["hooks"]
        subjects = git(self.source, "log", "--no-merges", "--format=%s", "--grep=fix", "-n200").splitlines()
        edit = {"tool_name": "Edit", "tool_input": {"file_path": str(clone / self.busiest)}}
        shell = {"tool_name": "Bash", "tool_input": {"command": "make test"}}

        def event(name: str, payload: Callable[[], dict[str, object]]) -> Callable[[], float]:
            def fire() -> float:
                self.edit(clone)
                common = {"hook_event_name": name, "session_id": str(self.edits), "cwd": str(clone)}
                command = hooks[name][0]["hooks"][0]["command"]
                seconds = timed(clone, "sh", "-c", command, input=json.dumps(common | payload()).encode())
                time.sleep(0.5 if name in ("Stop", "PostToolUseFailure") else 0)
                git(clone, "checkout", "-q", self.busiest)
                return seconds

            return fire

        jobs = {
            "start": event("SessionStart", lambda: {"source": "startup"}),
            "prompt": event("UserPromptSubmit", lambda: {"prompt": subjects.pop()}),
            "edit": event("PostToolUse", lambda: edit),
            "command_passes": event("PostToolUse", lambda: shell | {"tool_input": {"command": "make docs"}}),
            "command_fails": event("PostToolUseFailure", lambda: shell | {"error": f"error: {subjects.pop()}"}),
            "end_of_turn": event("Stop", dict),
        }
        took = in_turns(jobs, 11)
        return {name: took[name] / took["python"] for name in jobs}

    def learn(self) -> dict[str, float]:
        clone = self.clone("whole")
        floors = [timed(clone, "git", "log", "-p", "--no-merges")]
        start = time.perf_counter()
        peak = 0
        with subprocess.Popen(["git", "evolve", "learn"], cwd=clone, stdout=sys.stderr, start_new_session=True) as run:
            while run.poll() is None:
                peak = max(peak, measure_group_kib(run.pid))
                time.sleep(0.5)
        seconds = time.perf_counter() - start
        # On both sides, since a shared machine's speed drifts over minutes.
        floors.append(timed(clone, "git", "log", "-p", "--no-merges"))
        return {
            "seconds": seconds,
            "times_git_log_p": seconds / statistics.mean(floors),
            "all_processes_mb": peak / 1024,
            "largest_mb": measure_largest_child_mb(),
        }


def main(source: str, *parts: str) -> None:
    with sealed() as folder:
        bench = Bench(Path(source).resolve(), folder)
        for part in parts or ("learn", "commit", "recall", "commands", "agents", "pre-commit", "scale", "rebase"):
            figures = getattr(bench, part.replace("-", "_"))()
            print(json.dumps({part: {name: round(value, 2) for name, value in figures.items()}}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
