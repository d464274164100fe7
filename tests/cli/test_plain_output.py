"""Plain words, one id for an item, and the same counts from every command."""

import json
import re
import tomllib
from types import SimpleNamespace

import pytest

from gitevolve.cli.main import MODULES, run_command
from gitevolve.core.config_file import parse_layer
from gitevolve.core.plain_words import SIGNAL_NAMES
from gitevolve.git.messages import parse_message
from gitevolve.memory.store import open_memory
from gitevolve.report.contents import gather_report
from sandbox import Sandbox

BUGGY = "def parse(text):\n    words = text.split()\n    first = words[0]\n    return first.lower()\n"
FIXED = BUGGY.replace("    first =", "    if not words:\n        return None\n    first =")
STORY = "The importer raised IndexError because the parser assumed one word at least."


@pytest.fixture
def evolve(repo, monkeypatch, capsys):
    monkeypatch.chdir(repo.path)

    def run(*words, code=0):
        assert run_command(list(words)) == code, capsys.readouterr()
        printed = capsys.readouterr()
        return printed.out + printed.err

    return run


@pytest.fixture
def fix(repo, evolve):
    cause = repo.commit("Add the parser", {"parse.py": BUGGY})
    commit = repo.commit(f"Fix crash on empty input\n\n{STORY}\n\nFixes: {cause}", {"parse.py": FIXED})
    evolve("learn")
    return SimpleNamespace(commit=commit[:10], lesson=json.loads(evolve("lessons", "--json"))["id"][:8])


def test_people_read_plain_words_and_one_id(repo, evolve, fix):
    repo.commit(f"Tidy up [Rule: {fix.commit}]", {"other.py": "x = 1\n"})
    commands = ["log", "lessons", "stats", "classify HEAD~1 HEAD", "library list", "promote", "show", "recall crash"]
    commands += ["lessons --markdown", "context crash", f"show {fix.lesson}", f"show {fix.commit}", "why parse.py"]
    for command in commands:
        said = evolve(*command.split())
        assert not re.search("|".join([*SIGNAL_NAMES, "score", r"\bG[0-3]\b", fix.lesson]), said), command
    assert "cited by 1 commit" in evolve("promote")
    for signal in ("bug fix", "log_error"):
        assert "[bug fix]" in evolve("log", "--signal", signal)
    assert "Add the parser" in evolve("log", "--status", "Fixed later")


@pytest.mark.parametrize("which", ["commit", "lesson"])
def test_either_id_is_accepted(repo, evolve, fix, which, tmp_path, monkeypatch):
    name = getattr(fix, which)
    assert "IndexError" in evolve("show", name)
    assert evolve("forget", name).startswith(f"Forgot {fix.commit}: ")
    assert evolve("restore", name).startswith(f"Restored {fix.commit}: ")
    assert "Would be" in evolve("promote", "--dry-run", name)

    remote = Sandbox.create(tmp_path / "remote", "--bare")
    evolve("sync", str(remote.path), "--share", name)
    monkeypatch.chdir(Sandbox.create(tmp_path / "colleague").path)
    evolve("sync", str(remote.path))
    assert evolve("lessons").startswith(fix.commit)
    assert "IndexError" in evolve("show", fix.commit)
    monkeypatch.chdir(repo.path)

    repo.commit(f"Follow it [Rule: {name}]", {"other.py": "x = 1\n"})
    assert json.loads(evolve("stats", "--json"))["reuse"][0]["cited"] == 1
    assert "undoes" in evolve("check", repo.commit("Simplify", {"parse.py": BUGGY}))
    repo.git("commit", "--amend", "-m", f"Simplify\n\nEvolve-Ack: {name}")
    assert "undoes" not in evolve("check", "HEAD")
    assert evolve("lessons", "--json") == ""


def test_every_command_gives_the_same_counts(repo, evolve):
    for name in ("kept.py", "gone.py"):
        repo.commit(f"Add {name}", {name: BUGGY})
        repo.commit(f"Fix crash in {name}\n\n{STORY}", {name: FIXED})
    repo.commit("Drop a parser", {"gone.py": None})
    assert "Not learned yet: 5 commits of this branch. `git evolve learn`" in evolve("install", "--no-learn")
    assert "Not learned yet: 4 commits" in evolve("learn", "-n1")
    installed = json.loads(evolve("install", "--json"))
    assert (installed["lessons"], installed["unlearned"]) == (1, 0)
    for command in ("install", "learn", "status", "stats"):
        said = evolve(command)
        assert "5 changes, 5 significant; 1 lesson" in said and "Not learned" not in said
    with open_memory(repo.open()) as memory:
        assert len(gather_report(memory.repo, memory.index).lessons) == 1


def test_the_short_help_fits_a_screen_and_names_every_command(evolve, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    short = evolve("-h")
    assert len(short.splitlines()) < 24 and max(map(len, short.splitlines())) <= 80
    assert set(MODULES) <= set(re.findall(r"\w+", short))
    assert re.findall(r"(?m)^  (\w+)  +[A-Z]", evolve("help", "--all")) == [name for name in MODULES if name != "help"]


def test_settings_as_toml_load_back_the_same(repo, evolve):
    assert parse_layer(evolve("config", "--toml"), repo.path, "project")["values"]["guard.enabled"] is True
    evolve("config", "validate.commands", '["pytest -q", ["sh", "-c", "echo \\"a\\\\b\\"\\n"]]')
    evolve("config", "--user", "distill.command", "ask 'é'")
    evolve("config", "--project", "signals.security.message", '["cve", "odd \\u202e\\u0085\\u001b[0m"]')
    before = repo.open().config.values
    text = evolve("config", "--toml")
    assert tomllib.loads(text)["distill"]["command"] == "ask 'é'"

    evolve("config", "--user", "--unset", "distill.command")
    repo.write({".gitevolve.toml": None, ".git/evolve/config.toml": text})
    assert repo.open().config.values == before
    assert "takes no KEY" in evolve("config", "--toml", "guard.block", code=2)


def test_solidify_says_what_a_failure_does_and_then_what_it_took(repo, evolve):
    repo.commit("Start", {"app.py": "x = 1\n"})
    evolve("config", "validate.commands", "git nonsense")
    repo.write({"app.py": "x = 2\n", "notes.txt": "mine\n"})
    assert "goes to the stash" in evolve("solidify", "--dry-run")
    assert "stays as it is" in evolve("solidify", "--mode", "none", code=1)
    said = evolve("solidify", code=1)
    assert said.index("goes to the stash") < said.index("Running git nonsense")
    assert "  app.py\n  notes.txt\nTo undo: git evolve rollback --undo" in said
    assert parse_message(f"Subject\n\n{said}").body.strip() == ""


def test_what_the_release_printed_is_still_known_as_a_paste():
    pastes = [
        "Learned 1,000 commits: 788 significant, 187 lessons.",
        "a98c8d95d5 2026-08-22 feat merged Add a thing [user_feature_request]",
        "4fe6c4c9 Close the socket\n From: 2026-08-21, fix 616296895b, strength 2",
        "a98c8d95d5 Add it\n Date: 2026-08-22T10:00:00Z\n Kind: fix\n Verdict: success, merged (score 0.8)",
        "Hooks: native, in .git/hooks: post-commit\nPending: nothing\nMemory: 1,000 commits, 164 lessons",
    ]
    for paste in pastes:
        assert parse_message(f"Subject\n\n{paste}").body.strip() == "", paste
