"""The hooks that record, with real git and the work done in the foreground."""

import signal
import time

import pytest

from gitevolve.core.errors import read_errors
from gitevolve.hooks import worker
from gitevolve.hooks.git_hook import run_git_hook
from gitevolve.learn import catch_up


def journal(repo):
    return repo.git("show", "refs/notes/evolve:memory_graph.jsonl")


def test_a_pull_is_learned_with_no_use_of_the_network(installed, tmp_path):
    installed.commit("Base", {"app.py": "x = 1\n"})
    other = installed.clone(tmp_path / "other")
    theirs = [other.commit(f"Change {n}", {"app.py": f"x = {n}\n"}) for n in (2, 3)]
    installed.git("remote", "add", "origin", other.path)
    installed.git("fetch", "-q")
    installed.git("merge", "-q", "origin/main", env={"GIT_TRACE": str(tmp_path / "trace")})
    assert all(sha in journal(installed) for sha in theirs)
    trace = (tmp_path / "trace").read_text()
    assert "fast-import" in trace and not any(f"git {verb} " in trace for verb in ("fetch", "push", "ls-remote"))


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
def test_a_rebase_gives_one_outcome_for_each_change(installed, backend):
    installed.commit("Base", {"app.py": "x = 1\n"})
    installed.git("switch", "-qc", "topic")
    installed.commit("Topic", {"topic.py": "y = 1\n"})
    installed.git("switch", "-q", "main")
    installed.commit("Main", {"app.py": "x = 2\n"})
    installed.git("rebase", backend, "main", "topic")
    assert {line["commit"] for line in installed.json("log")} == set(installed.git("rev-list", "HEAD").split())
    assert len(installed.events("outcome")) == 3


def test_a_bad_config_loses_no_commit(installed):
    installed.stage({".gitevolve.toml": "[guard\n", "app.py": "x = 1\n"})
    assert installed.run("git", "commit", "-qm", "One").stderr.startswith("evolve: not checked: ")
    broken = installed.head()
    assert ".gitevolve.toml is not valid TOML" in read_errors(installed.open().state_dir)[-1]["cause"]
    installed.commit("Two", {".gitevolve.toml": None})
    assert broken in journal(installed)


def test_any_output_encoding(repo):
    repo.commit("修复 ✓", {"app.py": "x = 1\n"})
    repo.git("config", "core.hooksPath", ".git/钩子")
    windows = {"PYTHONIOENCODING": "cp1252"}
    assert "Hooks set in" in repo.evolve("install", env=windows).stdout
    assert ".git/钩子" in repo.evolve("status", env=windows).stdout


def test_outside_a_repository_and_with_a_wrong_name(capsys):
    assert run_git_hook(["post-commit"]) == 0 and capsys.readouterr().err == ""
    assert run_git_hook(["pre-push"]) == 2 and "usage: git evolve hook" in capsys.readouterr().err


def test_a_worker_after_a_purge_starts_no_new_memory(installed):
    installed.commit("One", {"app.py": "x = 1\n"})
    installed.evolve("uninstall", "--purge")
    installed.evolve("hook", "worker")
    assert not (installed.path / ".git/evolve").exists()


def test_a_worker_that_hangs_is_stopped(installed, monkeypatch):
    for name in ("nice", "setsid"):
        monkeypatch.setattr(worker.os, name, lambda *_: None)
    monkeypatch.setattr(worker, "_holds_callers_descriptor", lambda: False)
    monkeypatch.setattr(worker, "LIFETIME_SECONDS", 1)
    monkeypatch.setattr(catch_up, "work", lambda repo: time.sleep(300))
    monkeypatch.chdir(installed.path)
    handler = signal.getsignal(signal.SIGALRM)
    try:
        assert run_git_hook(["worker"]) == 0
    finally:
        signal.signal(signal.SIGALRM, handler)
    assert read_errors(installed.open().state_dir)[0]["cause"] == "the worker was stopped after 1 s"
