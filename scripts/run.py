"""Set up gitevolve, install it in a repository, learn that history, and show what is remembered."""

import argparse
import subprocess
import sys
from pathlib import Path

from environment import PROGRAMS, ROOT, prepare

STEPS = (["install"], ["log", "--limit", "10"], ["lessons", "--limit", "3"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", nargs="?", type=Path, default=ROOT, help="by default, this checkout")
    repo = parser.parse_args().repo
    if not repo.is_dir():
        parser.error(f"{repo} is not a folder")
    prepare()
    for step in STEPS:
        print(f"$ git evolve {' '.join(step)}", flush=True)
        if code := subprocess.call(["git", "evolve", *step], cwd=repo):
            return code
        print()
    print(f"The hooks work as they are. To type `git evolve` yourself, put {PROGRAMS} on PATH.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
