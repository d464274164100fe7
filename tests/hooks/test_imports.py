"""Imports are most of what a hook costs, so this lists what a commit may wait for."""

import sys

import pytest

STANDARD = "__future__ contextlib datetime encodings.utf_8_sig gc json math pathlib re sqlite3 subprocess typing zlib"
ALWAYS = ("__main__", "core", "git", "hooks")
ALLOWED = {
    "prepare-commit-msg": (
        *ALWAYS,
        "guard",
        *(f"syntax.{name}" for name in ("comments", "fingerprints", "languages", "paths")),
        "classify.citations",
        *(f"library.{name}" for name in ("folder", "guards")),
        *(f"memory.{name}" for name in ("branch", "events", "index", "lessons", "outcomes", "usage")),
    ),
    "post-commit": (*ALWAYS, "learn.queue"),
}
# What it costs to tell whether a lesson or a precedent still holds. A commit that matches none must not pay that.
ONLY_AFTER_A_MATCH = tuple(f"gitevolve.memory.{name}" for name in ("branch", "events", "lessons", "outcomes"))
SCRIPT = f"""
import sys, {", ".join(STANDARD.split())}
# From Python 3.14, the first NamedTuple loads the modules that read annotations.
class Record(typing.NamedTuple):
    field: int
before = set(sys.modules)
from gitevolve.__main__ import main
# A detached worker would outlive the test.
if sys.argv[2] == "post-commit":
    import gitevolve.hooks.worker
    gitevolve.hooks.worker.detach_worker = lambda: None
try:
    main()
finally:
    print(*set(sys.modules) - before)
"""


def run_hook(repo, hook, staged_text):
    repo.commit("Start", {"app.py": "x = 1\n", ".gitevolve.toml": '[paths]\ngenerated = ["api/"]\n'})
    repo.evolve("learn")
    repo.evolve("remember", "Parse it instead", "--avoid", "eval(")
    repo.stage({"app.py": staged_text})
    command = (sys.executable, "-c", SCRIPT, "hook", hook, ".git/COMMIT_EDITMSG", "message")
    # The first run may fill caches. Git names this editor when there is to be none.
    _, done = (repo.run(*command, env={"GIT_EDITOR": ":"}) for _ in range(2))
    return done


@pytest.mark.parametrize("hook", ALLOWED)
def test_a_commit_hook_imports_only_what_is_listed(repo, hook):
    done = run_hook(repo, hook, "x = eval(text)\n")

    assert ("says to avoid" in done.stderr) == (hook == "prepare-commit-msg")
    allowed = [f"gitevolve.{name}." for name in ALLOWED[hook]]
    names = [f"{name}." for name in done.stdout.split()]
    assert "gitevolve.hooks.git_hook." in names
    assert [name for name in names if not any(name.startswith(one) or one.startswith(name) for one in allowed)] == []


def test_a_commit_that_matches_nothing_loads_no_events(repo):
    names = run_hook(repo, "prepare-commit-msg", "x = parse(text)\n").stdout.split()

    assert "gitevolve.memory.index.database" in names
    assert [name for name in names if name.startswith(ONLY_AFTER_A_MATCH)] == []
