"""What the shims start, when they start nothing, and how they get on without the program."""

import os
import shutil
import sys
import time
import venv

import pytest

from gitevolve.core.errors import read_errors
from gitevolve.core.lock import locked
from gitevolve.install.hooks import install_hooks
from gitevolve.learn.catch_up import WORKER_LOCK
from gitevolve.learn.queue import read_queue
from sandbox import Sandbox

PATIENCE_SECONDS = 120


def program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def install_with(repo, python):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "executable", str(python))
        install_hooks(repo.open())


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def journal(repo):
    return repo.git("show", "refs/notes/evolve:memory_graph.jsonl", code=None)


def queue(repo):
    return read_queue(repo.open().state_dir)


class Spy:
    """Stands in for Python, in a folder whose name needs quoting, and notes each hook that starts it."""

    def __init__(self, folder):
        self.log = folder / "calls"
        self.log.touch()
        self.python = program(folder / "it's $HOME" / "python", f'shift 5; echo "$1" >>"{self.log}"; exit ${{CODE:-0}}')

    def calls(self, count=0):
        eventually(lambda: len(self.log.read_text().split()) >= count)
        calls = self.log.read_text().split()
        self.log.write_text("")
        return sorted(calls)


@pytest.fixture
def spy(repo, tmp_path):
    install_with(repo, (spy := Spy(tmp_path)).python)
    return spy


@pytest.fixture
def bare_path(tmp_path):
    """As a GUI client has it: git, and nothing of ours."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    return {"PATH": str(tmp_path / "bin")}


def test_a_commit_is_learned_in_the_background_from_a_bare_path(repo, bare_path):
    install_hooks(repo.open())
    head = repo.commit("Fix the crash", {"app.py": "x = 1\n"}, env=bare_path)
    eventually(lambda: not list((repo.path / ".git/evolve/queue").iterdir()))
    assert head in journal(repo) and not read_errors(repo.open().state_dir)


def test_post_commit_queues_by_itself_and_starts_only_the_worker(repo, spy):
    old = repo.commit("One")
    assert spy.calls(2) == ["prepare-commit-msg", "worker"]
    new = repo.commit("Two", {}, "--amend")
    assert spy.calls(3) == ["prepare-commit-msg", "worker", "worker"]
    assert (queue(repo).commits, queue(repo).rewrites) == ([old, new], [(old, new)])


def test_the_worker_holds_no_stream_and_outlives_a_hangup(repo, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    body = f'[ "$6" != worker ] || {{ read -r _ <"{gate}"; kill -HUP $$; touch "{tmp_path}/survived"; }}'
    install_with(repo, program(tmp_path / "venv/python", body))
    # This reads git's output to its end, while the worker waits at the gate.
    repo.commit("One")
    gate.write_text("\n")
    eventually((tmp_path / "survived").exists)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".git/evolve/config.toml", "[hooks]\nbackground = false"),
        (".gitevolve.toml", "\ufeffHooks.Background = false\r\n"),
        ("../home/.config/gitevolve/config.toml", "[validate]\n\nON_COMMIT = true\n"),
    ],
)
def test_python_decides_when_a_setting_may_want_the_foreground(repo, spy, file, text):
    repo.commit("One", {file: text})
    assert spy.calls() == ["post-commit", "prepare-commit-msg"]


@pytest.mark.parametrize("layout", ["plain", "linked worktree", "separate git dir"])
def test_a_rebase_starts_nothing_until_its_end(repo, tmp_path, layout):
    if layout == "separate git dir":
        repo = Sandbox.create(tmp_path / "other", f"--separate-git-dir={tmp_path}/store")
    base = repo.commit("Base")
    if layout == "linked worktree":
        repo.git("worktree", "add", "-q", tmp_path / "linked")
        repo = Sandbox(tmp_path / "linked")
    olds = [repo.commit(subject, {f"{n}.py": "x\n"}) for n, subject in enumerate(["One", "fixup! One", "Two"])]
    install_with(repo, (spy := Spy(tmp_path)).python)
    trace = {"GIT_TRACE": str(tmp_path / "trace"), "GIT_SEQUENCE_EDITOR": ":"}
    repo.git("rebase", "-i", "--autosquash", "--force-rebase", base, env=trace)
    assert spy.calls(1) == ["worker"]
    assert (tmp_path / "trace").read_text().count("built-in: git rev-parse --git-common-dir") == 1
    news = repo.git("rev-parse", "HEAD~", "HEAD~", "HEAD").split()
    assert queue(repo).rewrites == list(zip(olds, news, strict=True)) and len(queue(repo).files) == 1


def test_the_off_switch(repo, spy):
    repo.write({".git/evolve-blocked": ""})
    repo.commit("One", env={"GITEVOLVE_SKIP": "1"})
    repo.commit("Two", {}, "--amend", env={"GITEVOLVE_SKIP": "1"})
    assert not spy.calls() and not queue(repo).files


@pytest.mark.parametrize(("blocked", "code", "expected"), [(False, 1, 0), (True, 0, 0), (True, 1, 1), (True, 139, 1)])
def test_only_a_binding_check_that_refuses_or_crashes_fails_a_commit(repo, spy, blocked, code, expected):
    repo.write({".git/evolve-blocked": ""} if blocked else {})
    repo.git("commit", "--allow-empty", "-m", "One", env={"CODE": str(code)}, code=expected)
    assert ("commit-msg" in spy.calls()) == blocked


@pytest.mark.parametrize("python_remains", [False, True])
def test_leftover_hooks_are_silent(repo, tmp_path, bare_path, python_remains):
    if python_remains:
        venv.create(tmp_path / "venv", symlinks=True)
        program(tmp_path / "venv/bin/git-evolve", "echo Traceback >&2; exit 1")
        bare_path["PATH"] += f"{os.pathsep}{tmp_path}/venv/bin"
    install_with(repo, tmp_path / "venv/bin/python")
    repo.write({".git/evolve-blocked": "", ".git/evolve/config.toml": "hooks.background = false"})
    for options in ((), ("--amend",)):
        done = repo.run("git", "commit", "-q", "--allow-empty", "-m", "One", *options, env=bare_path)
        assert done.stdout + done.stderr == ""


@pytest.mark.parametrize("python_remains", [False, True])
def test_the_program_on_path_takes_over(repo, tmp_path, python_remains):
    if python_remains:
        venv.create(tmp_path / "venv", symlinks=True)
    install_with(repo, tmp_path / "venv/bin/python")
    assert repo.commit("One", {".git/evolve/config.toml": "hooks.background = false"}) in journal(repo)


def test_nothing_is_imported_from_the_repository(installed):
    planted = dict.fromkeys(["gitevolve/__init__.py", "json.py", "sitecustomize.py"], "open('imported', 'w')\n")
    assert installed.commit("One", planted, env={"PYTHONPATH": "."}) in journal(installed)
    assert not (installed.path / "imported").exists()


def test_a_deleted_state_folder_comes_back(repo):
    install_hooks(repo.open())
    shutil.rmtree(repo.path / ".git/evolve")
    done = repo.run("git", "commit", "-q", "--allow-empty", "-m", "One")
    eventually(lambda: not list((repo.path / ".git/evolve/queue").iterdir()))
    assert repo.head() in journal(repo) and not done.stderr


def test_a_second_worker_leaves_at_once(repo, spy):
    head = repo.commit("One")
    with locked(repo.open().state_dir / WORKER_LOCK, 0):
        repo.evolve("hook", "worker")
    assert queue(repo).commits == [head] and not read_errors(repo.open().state_dir)
