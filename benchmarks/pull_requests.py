"""What `check --base` costs in a fresh clone with no memory: `python benchmarks/pull_requests.py CLONE [COUNT]`.

Each of CLONE's newest COUNT commits that change code (10 by default) stands for a pull request, and so do all of them
together. The yardstick is `git log -p` over the history of the files that it changes. Times are CPU seconds, with
those of child processes (Linux or macOS).
"""

import resource
import statistics
import subprocess
import sys
from pathlib import Path

from bench import git, sealed
from gitevolve.git.diffs import tree_change
from gitevolve.git.repo import open_repo
from gitevolve.syntax.fingerprints import select_code_files

DEFAULT_COUNT = 10


def measure_cpu(folder: Path, *command: str) -> float:
    """Run a command, and return the CPU seconds that it took."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def list_code_commits(clone: Path, count: int) -> list[str]:
    """Return the newest commits of the main line that change code."""
    repo = open_repo(clone)
    commits = []
    for sha in git(clone, "rev-list", "--first-parent", "--min-parents=1", "HEAD").split():
        if select_code_files(tree_change(repo, f"{sha}^", sha), repo.config):
            commits.append(sha)
        if len(commits) == count:
            break
    return commits


def compare(clone: Path, base: str, tip: str) -> float:
    """Print the cost of one check beside its yardstick, and return their ratio."""
    paths = git(clone, "diff", "--name-only", "-z", base, tip).split("\0")[:-1]
    log = measure_cpu(clone, "git", "--literal-pathspecs", "log", "-p", base, "--", *paths)
    check = measure_cpu(clone, "git", "evolve", "check", "--json", "--base", base, tip)
    ratio = check / log
    print(f"{tip[:10]} {len(paths):4} files   check {check:5.2f} s   git log -p {log:5.2f} s   {ratio:4.1f} times")
    return ratio


def main() -> None:
    source = Path(sys.argv[1]).resolve()
    count = int(sys.argv[2]) if len(sys.argv) > 2 else DEFAULT_COUNT
    with sealed() as folder:
        clone = folder / "clone"
        git(folder, "clone", "-q", "--shared", str(source), str(clone))
        commits = list_code_commits(clone, count)
        ratios = [compare(clone, f"{sha}^", sha) for sha in commits]
        print(f"median {statistics.median(ratios):.1f} times, at most {max(ratios):.1f}; as one branch:")
        compare(clone, f"{commits[-1]}^", commits[0])


if __name__ == "__main__":
    main()
