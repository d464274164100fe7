"""A check that could not run says so and, where it is binding, fails."""

import sqlite3
import sys
from contextlib import chdir, closing

import pytest

from gitevolve.git.change import ADVISORY
from gitevolve.git.diffs import staged_change
from gitevolve.guard import staged
from gitevolve.guard.judge import describe_unread, guard
from gitevolve.hooks import invocation
from gitevolve.hooks.git_hook import run_git_hook
from gitevolve.hooks.invocation import has_amend_option
from gitevolve.install.hooks import install_hooks
from gitevolve.learn.catch_up import current_memory
from stories import CLIENT, FIXED, module, with_fix
from team import Member

PATH = "net/client.py"
INDEX = ".git/evolve/index.sqlite"
CONFIG = ".git/evolve/config.toml"
BLOCKING = "hooks.background = false\nguard.block = true\n"
UNDONE = "undoes the fix"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows git's command line")


@pytest.fixture
def repo(repo, monkeypatch):
    """With a learned fix at HEAD, and guard.block on."""
    member = Member(repo.path)
    member.fix_sha = with_fix(member)[1]
    member.do("learn")
    member.write({CONFIG: BLOCKING, ".git/COMMIT_EDITMSG": "Tidy\n"})
    monkeypatch.setenv("GIT_EDITOR", ":")
    return member


@pytest.fixture
def hook(repo, capsys, monkeypatch, tmp_path):
    """Run a hook in this process, as on a system that does not show git's command line."""

    def run(name, *arguments):
        with chdir(repo.path):
            return run_git_hook([name, ".git/COMMIT_EDITMSG", *arguments]), capsys.readouterr().err

    monkeypatch.setattr(invocation, "PROCESSES", tmp_path / "nowhere")
    return run


def set_old_version(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 1")


def damage_pages(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    content = path.read_bytes()
    path.write_bytes(content[:4096].ljust(len(content), b"\xff"))


@pytest.mark.parametrize(
    "harm", [lambda path: path.unlink(), lambda path: path.write_text("junk" * 99), set_old_version, damage_pages]
)
def test_an_unusable_index_is_named_in_advice_and_rebuilt_for_a_binding_check(repo, hook, harm):
    repo.stage({PATH: CLIENT})
    harm(repo.path / INDEX)
    code, said = hook("commit-msg")
    assert code == 1 and UNDONE in said

    repo.write({CONFIG: ""})
    harm(repo.path / INDEX)
    code, said = hook("prepare-commit-msg")
    assert code == 0 and "not fully checked: the index" in said


def test_a_failing_git_is_no_pass(repo, hook):
    repo.write({".git/index": "junk" * 99})
    assert "No warnings" not in repo.do("check", "--strict", code=1).err
    for name, expected in (("prepare-commit-msg", 0), ("commit-msg", 1), ("check", 1)):
        code, said = hook(name)
        assert code == expected and "checked: git" in said


@pytest.mark.parametrize(
    ("settings", "expected"),
    [(BLOCKING + "oops [", 1), ("[guard]\nblock = true\nblok = 1\n", 1), ("# block = true\noops [", 0)],
)
def test_broken_settings_refuse_only_for_one_who_turned_blocking_on(repo, hook, settings, expected):
    repo.stage({"other.py": "x = 1\n"})
    repo.write({CONFIG: settings})
    code, said = hook("prepare-commit-msg")
    assert code == 0 and "not checked" in said and "config.toml" in said
    assert (repo.path / ".git/evolve-blocked").exists() == bool(expected)
    assert hook("commit-msg")[0] == expected
    assert hook("check")[0] == 1


def test_a_bug_in_the_guard_is_no_pass(repo, hook, monkeypatch):
    monkeypatch.setattr(staged, "guard", lambda *_, **__: 1 / 0)
    assert [hook(name)[0] for name in ("prepare-commit-msg", "commit-msg", "check")] == [0, 1, 1]


def test_a_binding_check_knows_a_fix_that_no_worker_has_learned(repo, hook):
    repo.commit("Add it", {"a.py": "def last(items):\n    i = n\n    return items[i]\n"})
    repo.commit("fix: off by one", {"a.py": "def last(items):\n    i = n - 1\n    return items[i]\n"})
    repo.git("checkout", "HEAD~", "--", "a.py")
    assert hook("check")[0] == 1


def test_an_unseen_amend_is_trusted_for_advice_alone(repo, hook):
    repo.stage({PATH: CLIENT, "other.py": "x = 1\n"})
    assert hook("prepare-commit-msg", "commit", "HEAD") == (0, "")
    assert hook("commit-msg")[0] == 1


@on_linux
def test_reusing_the_message_of_head_is_no_amend(repo):
    install_hooks(repo.open())
    repo.stage({PATH: CLIENT})
    assert repo.run("git", "commit", "-C", "HEAD", code=1).stderr.count(UNDONE) == 1


@pytest.mark.parametrize(
    ("arguments", "amends"),
    [
        ("--amend", True),
        ("-a --amen -m text", True),
        ("-mtext --amend", True),
        ("-uno --amend", True),
        ("--message=text --amend", True),
        ("-c HEAD", False),
        ("-am --amend", False),
        ("--mess --amend", False),
        ("-m text -- --amend", False),
        ("--amend --no-amend", False),
    ],
)
def test_the_amend_option_is_read_as_git_reads_it(arguments, amends):
    assert has_amend_option(arguments.split()) == amends


def test_an_acknowledgement_deleted_in_the_editor_does_not_count(repo):
    install_hooks(repo.open())
    repo.stage({PATH: CLIENT})
    message = f"Tidy\n\nEvolve-Ack: {repo.fix_sha}"
    repo.git("commit", "-e", "-m", message, env={"GIT_EDITOR": "echo Typed >"}, code=1)
    assert repo.read(".git/evolve-refused-message") == "Typed\n"


@pytest.mark.parametrize("options", [[], pytest.param(["-e"], marks=on_linux)])
def test_a_cherry_pick_is_refused_and_can_be_finished(repo, options):
    repo.git("checkout", "-q", "-b", "side")
    picked = repo.commit("Tidy", {PATH: CLIENT}, "--author=Other <other@example.com>")
    repo.git("checkout", "-q", "main")
    install_hooks(repo.open())
    refused = repo.run("git", "cherry-pick", *options, picked, code=None, env={"GIT_EDITOR": "true"})
    assert refused.returncode and UNDONE in refused.stderr and repo.head() == repo.fix_sha
    repo.git("commit", "--no-edit", "--trailer", f"Evolve-Ack: {repo.fix_sha[:10]}")
    assert repo.git("log", "-1", "--format=%an %s") == "Other Tidy" and repo.read(PATH) == CLIENT


def check_as_a_hook_does(repo, files, message=""):
    repo.stage(files)
    with current_memory(repo.open()) as memory:
        change = staged_change(memory.repo, "HEAD", ADVISORY)
        warnings = guard(memory.repo, memory.index, change, message)
        return [warning.type for warning in warnings], describe_unread(memory.repo, memory.index, change, message)


LONG = module("long", 2500)


def test_a_cut_is_named_and_hides_no_warning_of_another_file(repo):
    warnings, unread = check_as_a_hook_does(repo, {"long.py": LONG, PATH: CLIENT})
    assert warnings == ["undoes_fix"] and "long.py" in unread
    assert check_as_a_hook_does(repo, {}, "Add it\n\nEvolve-Ack: unread") == (["undoes_fix"], "")


def test_a_cut_file_that_nothing_guards_is_not_mentioned(repo):
    assert check_as_a_hook_does(repo, {"yarn.lock": LONG}) == ([], "")
    repo.do("remember", "Use the registry", "--avoid", "git+ssh", "--path", "yarn.lock")
    assert "yarn.lock" in check_as_a_hook_does(repo, {})[1]


def test_lines_that_move_across_a_cut_give_no_warning(repo):
    repo.do("remember", "Parse it", "--avoid", "eval(")
    repo.commit("Add more", {"old.py": module("old", 2500) + "    return eval(items)\n"})
    files = {PATH: CLIENT, "long.py": LONG + "    connection.close()\n", "old.py": "", "new.py": "return eval(items)\n"}
    assert check_as_a_hook_does(repo, files)[0] == []


def test_a_binding_check_reads_past_the_cut(repo, hook):
    repo.do("remember", "Parse it", "--avoid", "eval(")
    repo.stage({"long.py": LONG + "    return eval(items)\n", PATH: FIXED})
    assert "long.py:2502" in hook("commit-msg")[1]
    repo.commit("Add it")
    assert "long.py:2502" in repo.do("check", "--strict", "HEAD", code=1).out


def test_what_even_a_binding_check_leaves_unread_fails_it(repo, hook, monkeypatch):
    monkeypatch.setattr(staged, "BINDING", ADVISORY)
    monkeypatch.setattr("gitevolve.cli.check.BINDING", ADVISORY)
    repo.stage({"long.py": LONG})
    code, said = hook("commit-msg")
    assert code == 1 and "Evolve-Ack: unread" in said
    assert "long.py" in repo.do("check", "--strict", code=1).err
    assert "No warnings" not in repo.do("check").err


def test_a_merge_brings_its_acknowledgements_even_when_amended(repo):
    repo.git("checkout", "-q", "-b", "side")
    repo.commit(f"Tidy\n\nEvolve-Ack: {repo.fix_sha}", {PATH: CLIENT})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "side")
    repo.do("check", "--strict", "HEAD")
    install_hooks(repo.open())
    assert repo.run("git", "commit", "-q", "--amend", "-m", "Merge the tidying").stderr == ""
