"""The real pre-commit, with this project's own .pre-commit-hooks.yaml."""

import json
import os
import re
import shutil
import sys
import time
from pathlib import Path

import pytest

from gitevolve.core.errors import read_errors
from gitevolve.install.health import read_status
from gitevolve.install.hooks import install_hooks, uninstall_hooks
from gitevolve.learn.queue import list_queued_files
from source_copy import committed_copy

pytestmark = pytest.mark.xdist_group("pre-commit")

PROJECT = Path(__file__).parents[2]
STAGES = {
    "gitevolve-post-commit": "post-commit",
    "gitevolve-post-merge": "post-merge",
    "gitevolve-prepare-commit-msg": "prepare-commit-msg",
    "gitevolve-check": "commit-msg",
}
RULE = "Never call eval on input"
BREACH = {"app.py": "x = eval(input())\n"}


def config_for(source, *ids):
    hooks = [{"id": name} for name in ids]
    return json.dumps({"repos": [{"repo": str(source.path), "rev": source.head(), "hooks": hooks}]})


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The hooks' environment. It is built before HOME is sealed, so pip finds its own settings."""
    source, store = committed_copy(tmp_path_factory.mktemp("source")), tmp_path_factory.mktemp("store")
    source.write({".pre-commit-config.yaml": config_for(source, *STAGES)})
    source.run(sys.executable, "-m", "pre_commit", "install-hooks", env={"PRE_COMMIT_HOME": str(store)})
    return source, store


@pytest.fixture
def use(repo, built, monkeypatch):
    """Commit a configuration with these hook ids, and install their stages."""
    source, store = built
    monkeypatch.setenv("PRE_COMMIT_HOME", str(store))
    repo.write({".git/evolve/config.toml": "[hooks]\nbackground = false\n"})

    def use(*ids):
        repo.commit("Set up", {".pre-commit-config.yaml": config_for(source, *ids)}, env={"GITEVOLVE_SKIP": "1"})
        repo.run("pre-commit", "install", *(f"--hook-type={STAGES[name]}" for name in ids))

    return use


def journal(repo):
    return repo.git("show", "refs/notes/evolve:memory_graph.jsonl")


def commit_output(repo, message, files, code=0):
    repo.stage(files)
    return repo.run("git", "commit", "-m", message, code=code).stderr


def test_post_commit_alone_remembers_and_status_misses_the_guard(repo, use):
    use("gitevolve-post-commit")
    repo.commit("Add the app", {"app.py": "x = 1\n"})
    repo.write({"app.py": "x = 2\n", "other.py": "y = 1\n"})
    repo.git("add", "other.py")
    # As for a user who has gitevolve nowhere but inside pre-commit.
    path = os.pathsep.join([os.path.dirname(shutil.which("git")), os.defpath])
    repo.git("commit", "--amend", "-m", "Fix the crash at start", env={"PATH": path})
    assert repo.head() in journal(repo) and repo.read("app.py") == "x = 2\n"
    assert [line["commit"] for line in repo.json("log")] == repo.git("rev-list", "HEAD").split()
    status = read_status(repo.open())
    assert [route[:2] for route in status.hooks] == [("post-commit", "pre-commit")]
    (problem,) = status.problems
    assert "the guard is not wired" in problem.cause and "id: gitevolve-prepare-commit-msg" in problem.cure


def test_the_readme_snippet_warns_as_it_stands(repo, built, monkeypatch):
    source, store = built
    monkeypatch.setenv("PRE_COMMIT_HOME", str(store))
    before, snippet = re.search(r"(.*?)```yaml\n(.*?)```", (PROJECT / "README.md").read_text(), re.DOTALL).groups()
    assert snippet in (PROJECT / "docs/hooks.md").read_text()
    snippet = re.sub("repo: <.*>", f"repo: {source.path}", snippet)
    snippet = re.sub("rev: <.*>", f"rev: {source.head()}", snippet)
    buggy = "def parse(text):\n    words = text.split()\n    return words[0].lower()\n"
    fixed = buggy.replace("    return", "    if not words:\n        return None\n    return")
    repo.commit("Add the parser", {"parse.py": buggy})
    fix = repo.commit("Fix crash on empty input", {"parse.py": fixed})

    repo.write({".pre-commit-config.yaml": snippet})
    repo.run(*re.search("`(pre-commit install.*?)`", before)[1].split())
    repo.commit("Set up pre-commit")
    deadline = time.monotonic() + 120
    while list_queued_files(repo.open().state_dir):
        assert time.monotonic() < deadline
        time.sleep(0.05)

    # So that no second worker outlives the test.
    repo.write({".git/evolve/config.toml": "hooks.background = false"})
    assert f"undoes the fix {fix[:7]}" in commit_output(repo, "Tidy", {"parse.py": buggy})
    assert read_status(repo.open()).problems == []


def test_post_merge_learns_what_arrives(repo, use):
    use("gitevolve-post-merge")
    repo.git("switch", "-qc", "topic")
    theirs = repo.commit("Add the app", {"app.py": "x = 1\n"})
    repo.git("switch", "-q", "main")
    repo.git("merge", "topic")
    assert theirs in journal(repo)


def test_prepare_warns_and_check_refuses(repo, use):
    use("gitevolve-prepare-commit-msg")
    repo.evolve("remember", RULE, "--avoid", "eval(")
    assert RULE in commit_output(repo, "Read a number", BREACH)
    repo.run("pre-commit", "uninstall", "--hook-type=prepare-commit-msg")
    use("gitevolve-check")
    refused = commit_output(repo, "Read another", {"other.py": "y = eval(input())\n"}, code=1)
    ack = refused.partition("--trailer '")[2].partition("'")[0]
    repo.git("commit", "-m", "Read another", "--trailer", ack)


@pytest.mark.parametrize("native_first", [True, False])
def test_both_installs_record_once_and_warn_once(repo, use, native_first):
    repo.write({".git/hooks/post-commit": (mine := "#!/bin/sh\necho ran >>.git/mine\n")})
    (repo.path / ".git/hooks/post-commit").chmod(0o755)
    if native_first:
        install_hooks(repo.open())
    use("gitevolve-post-commit", "gitevolve-prepare-commit-msg")
    install_hooks(repo.open())
    # Doing this again must not cost us our place.
    repo.run("pre-commit", "install", "--hook-type=post-commit")
    repo.evolve("remember", RULE, "--avoid", "eval(")
    repo.evolve("config", "validate.commands", "sh -c 'echo ran >>~/validated'")
    repo.evolve("config", "validate.on_commit", "true")
    repo.write({".git/mine": ""})

    assert commit_output(repo, "Read a number", BREACH).count("evolve: warning") == 1
    assert [event["commit"] for event in repo.events("outcome")].count(repo.head()) == 1
    assert repo.read(".git/mine") == repo.read("../home/validated") == "ran\n"
    assert not read_errors(repo.open().state_dir)
    assert {route.via for route in read_status(repo.open()).hooks} == {"native", "pre-commit"}

    uninstall_hooks(repo.open())
    repo.run("pre-commit", "uninstall", "--hook-type=post-commit")
    assert repo.read(".git/hooks/post-commit") == mine
