"""CPU time of a sync of three events, as memory grows: `python benchmarks/sync_cost.py 1000 100000`.

Two clones share a remote on disk whose branch has one commit for each outcome. Times are of the whole
`git evolve sync` with every process under it, the remote's side included; each is the median of five.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from gitevolve.git.repo import open_repo
from gitevolve.memory.events import content_id, outcome_event
from gitevolve.memory.store import open_memory

ROUNDS = 5


def git(folder: Path, *arguments: str, stdin: str = "") -> str:
    done = subprocess.run(["git", *arguments], cwd=folder, input=stdin, text=True, capture_output=True, check=True)
    return done.stdout


def timed_sync(clone: Path, **expected: int) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = json.loads(git(clone, "evolve", "sync", "--json"))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert expected.items() <= result.items(), result
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def fill(clone: Path, count: int) -> None:
    """Every fourth outcome is significant, and so has a note."""
    commit = "commit refs/heads/main\ncommitter Test <test@example.com> {} +0000\ndata 7\nChange\n\n"
    git(clone, "fast-import", "--quiet", stdin="".join(commit.format(1_600_000_000 + n) for n in range(count)))
    with open_memory(open_repo(clone)) as memory, memory.writing():
        for n, sha in enumerate(git(clone, "rev-list", "--reverse", "main").split()):
            facts = {"note": f"Handle the case numbered {n} in the parser", "paths": [f"src/module{n % 900}.py"]}
            facts |= {"signals": ["log_error"], "diff_hash": content_id(n), "evidence": "committed", "kind": "fix"}
            event = outcome_event(content_id("outcome", sha), 1_600_000_000 + n, commit=sha, **facts)
            memory.record(event | {"significant": n % 4 == 0, "reason": "it changes code that the product runs"})


def measure(folder: Path, count: int) -> dict[str, float]:
    sender, receiver = folder / "sender", folder / "receiver"
    git(folder, "init", "-q", "--bare", "-b", "main", "remote.git")
    git(folder, "clone", "-q", "remote.git", "sender")
    fill(sender, count)
    git(sender, "push", "-q", "origin", "main")
    git(folder, "clone", "-q", "remote.git", "receiver")
    first = {"first_send": timed_sync(sender, sent=count), "first_receive": timed_sync(receiver, received=count)}
    times: dict[str, list[float]] = {"send_three": [], "receive_three": [], "nothing_new": []}
    for number in range(ROUNDS):
        for name in "abc":
            (sender / f"{name}.py").write_text(f"value = {number}\n")
            git(sender, "add", f"{name}.py")
            git(sender, "commit", "-q", "-m", f"Add setting {name}{number}")
        git(sender, "push", "-q", "origin", "HEAD:main")
        git(sender, "evolve", "log", "-n1")
        times["send_three"].append(timed_sync(sender, sent=3))
        times["receive_three"].append(timed_sync(receiver, received=3))
        times["nothing_new"].append(timed_sync(receiver, received=0, sent=0))
    return first | {name: statistics.median(seconds) for name, seconds in times.items()}


def main() -> None:
    for count in map(int, sys.argv[1:] or ("1000", "100000")):
        with tempfile.TemporaryDirectory() as folder:
            config = Path(folder, "gitconfig")
            config.write_text(
                "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n"
            )
            os.environ |= {"GIT_CONFIG_GLOBAL": str(config), "XDG_CONFIG_HOME": folder, "XDG_DATA_HOME": folder}
            seconds = {name: round(value, 3) for name, value in measure(Path(folder), count).items()}
            print(json.dumps({"outcomes": count, **seconds}), flush=True)


if __name__ == "__main__":
    main()
