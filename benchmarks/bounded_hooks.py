"""What an advisory hook costs when the change is huge: `python benchmarks/bounded_hooks.py [CASE...]` (Linux).

Each case stages something huge beside a small edit that undoes a fix. CPU time and memory include git's processes.
Exits 1 if a hook is over its limit, or misses the edit.
"""

import json
import os
import random
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from bench import git, sealed

MAX_CPU_SECONDS = 1
MAX_MEGABYTES = 250
SMALL_FILE = "zz/parse.py"
CHECK = b"    if not words:\n        return None\n"
FIXED = b"def parse(text):\n    words = text.split()\n" + CHECK + b"    first = words[0]\n    return first.lower()\n"
UNDONE = FIXED.replace(CHECK, b"")
# Linux starts a child's peak memory at its parent's, and this process has held the huge files.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stderr=sys.stdout)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, file=sys.stderr)
"""

Files = dict[str, bytes]


class Case(NamedTuple):
    before: Files
    after: Files


class Cost(NamedTuple):
    cpu_seconds: float
    # Of the largest process.
    megabytes: float
    output: str


def code(count: int, seed: object) -> bytes:
    return "".join(f"result_{n} = compute(items[{n}], '{seed}')\n" for n in range(count)).encode()


def modules(folder: str, count: int, lines: int, edit: bytes = b"") -> Files:
    return {f"{folder}/{n // 100}/m{n}.py": code(lines, n) + edit for n in range(count)}


def edited_once(name: str, content: bytes) -> Case:
    return Case({name: content}, {name: content.replace(b"alpha", b"omega", 1)})


def slow_diff() -> Case:
    chance = random.Random(1)
    old, new = (b"".join(chance.choices([b"a\n", b"b\n", b"c\n"], k=500_000)) for _ in range(2))
    return Case({"slow.txt": old}, {"slow.txt": new})


def scattered_edits(line: bytes) -> Case:
    before = {f"src/m{n}.py": b"".join(b"x%d_%d = " % (n, row) + line for row in range(300)) for n in range(12)}
    return Case(
        before, {name: text.replace(b"0 = ", b"0 += ").replace(b"5 = ", b"5 += ") for name, text in before.items()}
    )


CASES: dict[str, Callable[[], Case]] = {
    "nothing-else": lambda: Case({}, {}),
    "200-mb-file": lambda: edited_once("data.csv", b"1,alpha beta gamma,2024-01-01T00:00:00\n" * 5_400_000),
    "30-mb-line": lambda: edited_once("app.js", b"function alpha(b){return b+1};" * 1_000_000),
    "50000-added": lambda: Case({}, modules("vendor", 50_000, 3)),
    "50000-renamed": lambda: Case(modules("old", 50_000, 3), modules("new", 50_000, 3)),
    "12000-renamed": lambda: Case(modules("old", 12_000, 3), modules("new", 12_000, 3)),
    "5000-renamed-and-edited": lambda: Case(modules("old", 5_000, 20), modules("new", 5_000, 20, b"x = 1\n")),
    "5000-edited": lambda: Case(modules("src", 5_000, 2), modules("src", 5_000, 2, b"x = 1\n")),
    "200-mid-sized": lambda: Case(modules("src", 200, 12_000), modules("src", 200, 12_000, b"x = 1\n")),
    "slow-diff": slow_diff,
    "million-lines": lambda: Case({"a.txt": b"\n" * 1_000_000}, {"a.txt": b"a\n" + b"\n" * 999_990 + b"b\n"}),
    "scattered-edits": lambda: scattered_edits(b"compute(items, 'text')\n"),
    "long-lines": lambda: scattered_edits(b"f(a, 'b') + " * 80 + b"1\n"),
}


def write_commit(clone: Path, files: Files, message: str) -> None:
    """Replace the branch's files with these, with no need for a work tree."""
    command = ["git", "fast-import", "--quiet", "--depth=0"]
    with subprocess.Popen(command, cwd=clone, stdin=subprocess.PIPE) as importer:
        assert importer.stdin
        header = f"commit refs/heads/main\ncommitter T <t@example.com> 1700000000 +0000\ndata {len(message)}\n"
        importer.stdin.write(f"{header}{message}\nfrom refs/heads/main^0\ndeleteall\n".encode())
        for name, content in files.items():
            importer.stdin.write(b"M 100644 inline %s\ndata %d\n%s\n" % (name.encode(), len(content), content))


def write_files(clone: Path, files: Iterable[tuple[str, bytes]]) -> None:
    for name, content in files:
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        (clone / name).write_bytes(content)


def stage(clone: Path, case: Case) -> None:
    """Make a repository that remembers one fix, with the case and the undoing of that fix in its index."""
    git(clone.parent, "init", "-q", clone.name)
    for content, message in ((UNDONE, "Add the parser"), (FIXED, "Fix crash on empty input")):
        write_files(clone, [(SMALL_FILE, content)])
        git(clone, "add", ".")
        git(clone, "commit", "-q", "-m", message)
    git(clone, "evolve", "install")
    write_commit(clone, case.before | {SMALL_FILE: FIXED}, "Before")
    write_commit(clone, case.after | {SMALL_FILE: UNDONE}, "After")
    git(clone, "read-tree", "HEAD")
    git(clone, "update-ref", "HEAD", "HEAD^")


def measure(clone: Path, *command: str, stdin: str = "") -> Cost:
    # With an editor to follow, the hook also classifies the change and recalls lessons.
    env = os.environ | {"GIT_EDITOR": "true"}
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, *command], cwd=clone, env=env, input=stdin, capture_output=True, text=True
    )
    cpu_seconds, megabytes = map(float, done.stderr.split())
    return Cost(cpu_seconds, megabytes, done.stdout)


def measure_commit(clone: Path) -> Cost:
    (clone / ".git/COMMIT_EDITMSG").write_text("Tidy up\n")
    return measure(clone, ".git/hooks/prepare-commit-msg", ".git/COMMIT_EDITMSG", "message")


def measure_edit(clone: Path, files: Files) -> Cost:
    """Cost the agents' hook, after one patch to all of these files."""
    write_files(clone, files.items())
    patch = "".join(f"*** Update File: {name}\n" for name in files)
    event = {"hook_event_name": "PostToolUse", "session_id": os.urandom(4).hex(), "cwd": str(clone)}
    event |= {"tool_name": "apply_patch", "tool_input": {"command": f"*** Begin Patch\n{patch}*** End Patch\n"}}
    return measure(clone, "git-evolve", "agent-hook", "codex", stdin=json.dumps(event))


def main(*names: str) -> int:
    failed = False
    for name in names or CASES:
        with sealed() as folder:
            clone, case = folder / "repo", CASES[name]()
            stage(clone, case)
            edited = dict(list(case.after.items())[:50])
            costs = {
                "commit": measure_commit(clone),
                "edit": measure_edit(clone, edited | {SMALL_FILE: UNDONE}),
                "one edit": measure_edit(clone, dict(list(edited.items())[:1]) or {SMALL_FILE: UNDONE}),
            }
        for hook, cost in costs.items():
            warned = "Fix crash on empty input" in cost.output
            figures = {"cpu_seconds": round(cost.cpu_seconds, 2), "megabytes": round(cost.megabytes)}
            said = {"warned": warned, "said_unread": "not read in full" in cost.output}
            print(json.dumps({"case": name, "hook": hook} | figures | said), flush=True)
            failed |= cost.cpu_seconds > MAX_CPU_SECONDS or cost.megabytes > MAX_MEGABYTES
            failed |= hook != "one edit" and not warned
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
