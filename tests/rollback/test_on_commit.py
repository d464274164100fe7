"""`validate.on_commit`, through real hooks."""

import pytest

SETTINGS = """\
[hooks]
background = false
[validate]
on_commit = true
commands = ["sh check.sh"]
"""
CHECK = """\
env >"$HOME/seen"
touch litter
if grep -q bad app.py; then echo "error: app.py holds a bad value"; exit 1; fi
"""
PRE_COMMIT = """\
repos:
  - repo: local
    hooks:
      - {id: evolve, name: evolve, entry: git-evolve hook post-commit, language: system, stages: [post-commit],
         always_run: true, pass_filenames: false, verbose: true}
"""
QUIETLY = {"env": {"GITEVOLVE_SKIP": "1"}}


@pytest.fixture
def checked(project):
    project.commit("Add a check", {"check.sh": CHECK, ".pre-commit-config.yaml": PRE_COMMIT})
    project.configure(SETTINGS)
    return project


@pytest.fixture
def hooked(checked):
    checked.do("install", "--no-learn")
    return checked


def commit(box, message, files, *options):
    box.stage(files)
    said = box.run("git", "commit", "-qm", message, *options).stderr
    assert "gitevolve-trial" not in box.git("worktree", "list") and not (box.path / "litter").exists()
    return said


def test_a_good_commit_is_validated_in_silence_and_a_bad_one_is_rolled_back(hooked, home):
    hooked.write({".git/hooks/post-checkout": "#!/bin/sh\ntouch $HOME/hook-ran\n"})
    (hooked.path / ".git/hooks/post-checkout").chmod(0o755)
    assert commit(hooked, "Good", {"app.py": "good = 1\n"}) == ""
    seen = (home / "seen").read_text()
    assert "GIT_INDEX_FILE" not in seen and "GIT_AUTHOR" not in seen and not (home / "hook-ran").exists()
    good = hooked.head()

    said = commit(hooked, "Bad", {"app.py": "bad = 1\n"})
    assert "holds a bad value" in said and "rollback --undo" in said and (hooked.head(), hooked.status()) == (good, [])
    assert hooked.evidence() == {"Good": "validated", "Bad": "validation_failed"}
    hooked.do("rollback", "--undo")
    assert hooked.read("app.py") == "bad = 1\n" and hooked.evidence()["Bad"] == "validation_failed"


def test_a_linked_worktree_in_revert_mode(hooked, tmp_path):
    hooked.configure(SETTINGS + '[rollback]\nmode = "revert"\n')
    hooked.git("worktree", "add", "-q", tmp_path / "linked")
    linked = hooked.at(tmp_path / "linked")
    assert "Reverted" in commit(linked, "Bad", {"app.py": "bad = 1\n"})
    assert linked.git("diff", "main") == "" and linked.status() == hooked.status() == []
    assert linked.evidence()["Bad"] == "reverted"


def test_an_amend_stands(hooked):
    hooked.commit("Good", {"old.py": "good = 1\n"}, **QUIETLY)
    said = commit(hooked, "Amended", {"app.py": "bad = 1\n"}, "--amend")
    assert "amends an earlier commit" in said and f"git evolve rollback {hooked.head()[:10]}" in said
    assert hooked.evidence() == {"Amended": "validation_failed"} and hooked.snapshots() == []


def test_with_a_dirty_tree_the_commit_itself_is_judged_and_stands(hooked):
    hooked.stage({"app.py": "bad = 1\n"})
    hooked.write({"app.py": "mended = 1\n"})
    assert "there is uncommitted work" in hooked.run("git", "commit", "-qm", "Bad").stderr
    assert hooked.read("app.py") == "mended = 1\n" and hooked.evidence() == {"Bad": "validation_failed"}
    assert hooked.git("show", "HEAD:app.py") == "bad = 1"


def test_a_range_of_cherry_picks_runs_to_its_end(hooked):
    hooked.git("switch", "-qc", "topic")
    hooked.commit("Bad", {"app.py": "bad = 1\n"}, **QUIETLY)
    hooked.commit("Still bad", {"old.py": "old = 2\n"}, **QUIETLY)
    hooked.git("switch", "-q", "main")
    hooked.commit("Diverge", {"later.py": "later = 1\n"}, **QUIETLY)
    said = hooked.run("git", "cherry-pick", "main..topic").stderr
    assert said.count("The commit stands") == 2 and hooked.snapshots() == []
    assert hooked.git("log", "-3", "--format=%s").split("\n") == ["Still bad", "Bad", "Diverge"]
    failed = {event["commit"] for event in hooked.events("verdict") if event["evidence"] == "validation_failed"}
    assert failed == set(hooked.git("rev-list", "-2", "HEAD").split())
    assert {line["commit"] for line in hooked.records("log") if line["evidence"] == "validation_failed"} == failed


def test_a_partly_staged_file_survives_under_pre_commit(checked):
    checked.run("pre-commit", "install", "--hook-type", "post-commit")
    committed = "bad = 1\n" + checked.read("app.py")
    checked.stage({"app.py": committed})
    checked.write({"app.py": committed + "unstaged = 1\n"})
    said = checked.run("git", "commit", "-qm", "Bad").stderr
    assert "pre-commit is holding" in said and checked.git("show", "HEAD:app.py") == committed.strip()
    assert checked.read("app.py") == committed + "unstaged = 1\n"
    assert checked.evidence() == {"Start": "committed", "Add a check": "committed", "Bad": "validation_failed"}


def test_a_projects_commands_never_run_from_a_hook(hooked, home):
    hooked.configure(SETTINGS.replace('commands = ["sh check.sh"]', ""))
    said = commit(hooked, "Bad", {"app.py": "bad = 1\n", ".gitevolve.toml": '[validate]\ncommands = ["sh check.sh"]\n'})
    assert "user or local config" in said and not (home / "seen").exists() and hooked.read("app.py") == "bad = 1\n"


def test_a_trial_that_is_cut_short_is_cleaned_up(hooked):
    hooked.configure(SETTINGS.replace("sh check.sh", "sh -c 'kill -KILL $PPID'"))
    hooked.commit("Killed", {"app.py": "first = 1\n"})
    assert "gitevolve-trial" in hooked.git("worktree", "list")
    hooked.configure(SETTINGS.replace("sh check.sh", "sh -c 'kill -TERM $PPID; sleep 30'"))
    assert "interrupted" in commit(hooked, "Stopped", {"app.py": "second = 1\n"})
    assert hooked.evidence() == {"Killed": "committed", "Stopped": "committed"}
