"""CPU time of a sync of three events, as memory grows: `python benchmarks/sync_cost.py 1000 100000`.

Two clones share a remote on disk whose branch has one commit for each outcome. Times are of the whole
`git evolve sync` with every process under it, the remote's side included; each is the median of five.
"""

import json
import resource
import statistics
import sys
from pathlib import Path

from bench import add_outcomes, empty_commits, git, sealed

ROUNDS = 5


def timed_sync(clone: Path, **expected: int) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = json.loads(git(clone, "evolve", "sync", "--json"))
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert expected.items() <= result.items(), result
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(folder: Path, count: int) -> dict[str, float]:
    sender, receiver = folder / "sender", folder / "receiver"
    git(folder, "init", "-q", "--bare", "-b", "main", "remote.git")
    git(folder, "clone", "-q", "remote.git", "sender")
    add_outcomes(sender, empty_commits(sender, "main", count))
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
        with sealed() as folder:
            seconds = {name: round(value, 3) for name, value in measure(folder, count).items()}
            print(json.dumps({"outcomes": count, **seconds}), flush=True)


if __name__ == "__main__":
    main()
