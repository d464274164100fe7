"""What the guard could not read is named, and what it leaves in the git directory is shared like git's own."""

import json
import os
import stat
import sys
from contextlib import chdir

import pytest

from gitevolve.hooks.git_hook import run_git_hook
from gitevolve.library.folder import library_dir
from team import Member

MESSAGE = ".git/COMMIT_EDITMSG"
CONFIG = ".git/evolve/config.toml"


@pytest.fixture
def repo(repo, monkeypatch):
    """With memory, and a harmless change staged."""
    member = Member(repo.path)
    member.commit("Start", {"app.py": "x = 1\n"})
    member.do("learn")
    member.stage({"app.py": "x = 2\n"})
    member.write({MESSAGE: "Tidy\n"})
    monkeypatch.setenv("GIT_EDITOR", ":")
    return member


@pytest.fixture
def hook(repo, capsys):
    def run(name):
        with chdir(repo.path):
            return run_git_hook([name, MESSAGE]), capsys.readouterr().err

    return run


@pytest.fixture
def broken_rule(repo):
    path = library_dir() / "G2" / "no-eval.md"
    path.parent.mkdir(parents=True)
    path.write_text("---\navoid: [unclosed\n---\n")
    return path


def test_an_unreadable_rule_file_is_named_and_fails_a_binding_check(repo, hook, broken_rule):
    # The second run reads the library's cache.
    for _ in range(2):
        code, said = hook("prepare-commit-msg")
        assert code == 0 and "not fully checked" in said and "no-eval.md cannot be read" in said
    code, said = hook("check")
    assert code == 1 and "no-eval.md" in said
    assert "no-eval.md" in json.loads(repo.do("check", "--strict", "--json", code=1).out)["unread"]

    repo.write({MESSAGE: "Tidy\n\nEvolve-Ack: unread\n"})
    assert hook("check") == (0, "")
    repo.write({MESSAGE: "Tidy\n"})
    broken_rule.unlink()
    assert hook("check") == (0, "")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permissions")
def test_the_marker_and_the_refused_message_are_shared(repo, hook, broken_rule):
    repo.git("config", "core.sharedRepository", "group")
    repo.write({CONFIG: "guard.block = true\n"})
    umask = os.umask(0o077)
    try:
        hook("prepare-commit-msg")
        assert stat.S_IMODE((repo.path / ".git/evolve-blocked").stat().st_mode) == 0o660
        assert hook("commit-msg")[0] == 1
        assert stat.S_IMODE((repo.path / ".git/evolve-refused-message").stat().st_mode) == 0o660
    finally:
        os.umask(umask)
