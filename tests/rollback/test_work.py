"""Rolling back uncommitted work, and undoing that."""

import os
import shutil
import sys
import time

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sandbox import Sandbox


def test_all_work_goes_to_the_stash_and_comes_back_exactly(project):
    clean = project.files()
    project.make_a_mess()
    before = project.everything()
    project.do("rollback", "--reason", "The import loops")
    ignored = {name: before["files"][name] for name in ("build.log", "notes/more.log")}
    assert project.status() == [] and project.files() == clean | ignored
    assert "The import loops" in project.git("stash", "list")
    (outcome,) = project.records("log")
    assert (outcome["evidence"], outcome["verdict_reason"]) == ("rolled_back", "The import loops")
    assert [lesson["symptom"] for lesson in project.records("lessons")] == ["The import loops"]

    project.do("rollback", "--undo")
    assert project.everything() == before and len(project.snapshots()) == 2
    assert list(project.evidence().values()) == ["uncommitted"] and project.records("lessons") == []
    assert "no rollback to undo" in project.refuses("rollback", "--undo")


def test_plain_stash_pop_brings_work_back_and_an_undo_then_restores_the_index(project):
    project.make_a_mess()
    before = project.everything()
    project.do("rollback")
    project.git("stash", "pop")
    assert {name: file[1] for name, file in project.files().items()} == {n: f[1] for n, f in before["files"].items()}
    project.do("rollback", "--undo")
    assert project.everything() == before


def test_a_dry_run_changes_and_records_nothing(project):
    project.make_a_mess()
    before, refs = project.everything(), project.git("for-each-ref")
    assert "notes/idea.txt" in project.do("rollback", "--dry-run").out
    assert project.everything() == before and project.git("for-each-ref") == refs
    project.do("rollback")
    assert project.records("rollback", "--undo", "--dry-run")[0]["dry_run"] and project.status() == []


def test_the_snapshot_outlives_the_stash_and_gc(project):
    project.make_a_mess()
    before = project.everything()
    (report,) = project.records("rollback")
    project.git("stash", "clear")
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "-q", "--prune=now")
    assert project.git("show", f"{report['snapshot']}:notes/idea.txt") == "untracked"
    project.do("rollback", "--undo")
    assert project.everything() == before


def test_snapshots_expire_after_ninety_days(project, monkeypatch):
    def roll_back_on(day):
        monkeypatch.setattr(time, "time", lambda: 1_800_000_000 + day * 86400)
        return project.records("rollback", "--mode", "none")[0]["snapshot"]

    refs = [roll_back_on(day) for day in (0, 2, 91)]
    assert project.snapshots() == refs[1:]


def test_mode_none_only_records(project):
    project.write({"app.py": "broken = 1\n"})
    before = project.everything()
    project.do("rollback", "--mode", "none", "--reason", "Too slow")
    assert project.everything() == before and list(project.evidence().values()) == ["rolled_back"]
    assert project.git("show", f"{project.snapshots()[0]}:app.py") == "broken = 1"
    project.commit("Something else", {"app.py": "other = 1\n"})
    project.do("rollback", "--undo")
    assert project.read("app.py") == "other = 1\n" and "rolled_back" not in project.evidence().values()


def test_the_flag_outranks_the_variable_which_outranks_the_setting(project, monkeypatch):
    def mode(*flags):
        (report,) = project.records("rollback", "--dry-run", *flags)
        return report["mode"], " ".join(report["notices"])

    project.write({"app.py": "broken = 1\n"})
    project.configure('[rollback]\nmode = "none"\n')
    assert mode() == ("none", "")
    monkeypatch.setenv("EVOLVER_ROLLBACK_MODE", "Hard")
    assert mode() == mode("--mode", "hard") == ("stash", "Mode hard is treated as stash, so that nothing is lost.")
    monkeypatch.setenv("EVOLVER_ROLLBACK_MODE", "revert")
    assert mode() == ("stash", "Uncommitted work has no commit to revert, so it goes to the stash.")
    monkeypatch.setenv("EVOLVER_ROLLBACK_MODE", "stahs")
    assert "EVOLVER_ROLLBACK_MODE is 'stahs'" in project.refuses("rollback")
    assert mode("--mode", "none") == ("none", "")
    project.do("rollback", "--mode", "stahs", code=2)


def test_an_undo_keeps_work_and_commits_made_since(project):
    project.write({"app.py": "attempt = 1\n"})
    project.do("rollback")
    head = project.commit("Later", {"later.py": "later = 1\n"})
    project.stage({"old.py": "staged = 2\n"})
    project.write({"draft.txt": "draft\n"})
    project.do("rollback", "--undo")
    assert project.head() == head and project.status() == [" M app.py", "M  old.py", "?? draft.txt"]


@pytest.mark.parametrize("name", ["app.py", "new.py"])
def test_an_undo_refuses_to_overwrite_a_later_edit(project, name):
    project.write({"app.py": "attempt = 1\n", "new.py": "new = 1\n"})
    project.do("rollback")
    project.write({name: "second = 2\n"})
    assert f"{name} has changed since" in project.refuses("rollback", "--undo")
    project.git("stash", "-u")
    mine = project.git("rev-parse", "stash")
    project.do("rollback", "--undo")
    assert project.read("app.py") == "attempt = 1\n" and project.everything()["stash"] == mine


def test_an_undo_refuses_on_another_branch_or_once_the_work_is_committed(project):
    project.write({"app.py": "attempt = 1\n"})
    project.do("rollback")
    project.git("switch", "-qc", "other")
    assert "git switch main" in project.refuses("rollback", "--undo")
    project.git("switch", "-q", "main")
    project.commit("Keep it after all", {"app.py": "attempt = 1\n"})
    assert "commits made since" in project.refuses("rollback", "--undo")


def test_undos_go_back_through_several_rollbacks(project):
    project.commit("Second", {"app.py": "second = 1\n"})
    project.write({"app.py": "third = 1\n"})
    before = project.everything()
    for arguments in ((), (), ("--undo",), ("--undo",)):
        project.do("rollback", *arguments)
    assert project.everything() == before


def test_ignored_files_are_never_overwritten_or_removed(project):
    project.git("rm", "-q", "--cached", "old.py")
    project.write({".gitignore": "*.log\nold.py\n", "old.py": "local = 1\n"})
    assert "ignored file old.py" in project.refuses("rollback")
    project.write({"old.py": "old = 1\n", "gone.py": None, "gone.py/kept.log": "ignored\n"})
    assert "gone.py/kept.log is in the way" in project.refuses("rollback")


def test_a_file_that_only_the_rolled_back_rules_ignored_stays(project):
    project.write({".gitignore": "*.log\n.env\n", ".env": "local\n"})
    before = project.everything()
    project.do("rollback")
    assert project.status() == ["?? .env"]
    project.do("rollback", "--undo")
    assert project.everything() == before


def test_nested_repositories_and_submodules_are_left_alone(project, tmp_path):
    library = Sandbox.create(tmp_path / "library")
    library.commit("Start", {"lib.py": "lib = 1\n"})
    project.git("submodule", "add", "-q", library.path, "sub")
    project.commit("Add a submodule")
    project.git("config", "submodule.recurse", "true")
    project.at(project.path / "sub").commit("Move on", {"lib.py": "lib = 2\n"})
    project.write({"sub/lib.py": "dirty = 1\n"})
    Sandbox.create(project.path / "nested").write({"draft.py": "draft = 1\n"})
    assert "another repository" in project.refuses("rollback")
    untouched = project.files()

    project.git("add", "sub")
    project.write({"app.py": "attempt = 1\n"})
    before = project.everything()
    assert "Left nested as it is" in project.do("rollback").err
    assert project.files() == untouched and project.git("diff", "--cached") == ""
    project.do("rollback", "--undo")
    assert project.everything() == before


def test_filters_run_and_an_undo_brings_back_even_what_they_strip(project):
    project.git("config", "filter.shout.clean", "grep -v ^output | tr A-Z a-z")
    project.git("config", "filter.shout.smudge", "tr a-z A-Z")
    project.commit("Add a notebook", {".gitattributes": "*.nb filter=shout\n*.py text\n", "a.nb": "ONE\n"})
    project.write({"a.nb": "TWO\noutput 42\n", "b.nb": "THREE\n", "app.py": b"crlf = 1\r\nlf = 1\n"})
    before = project.everything()
    project.do("rollback")
    assert project.read("a.nb") == "ONE\n" and project.git("show", "stash:a.nb") == "two"
    project.write({"a.nb": "ONE\noutput 43\n"})
    assert "a.nb has changed" in project.refuses("rollback", "--undo")
    assert "only in what git does not store" in project.refuses("rollback")
    project.write({"a.nb": "ONE\n"})
    project.do("rollback", "--undo")
    assert project.everything() == before


def test_a_failure_half_way_names_the_way_back(project):
    project.git("config", "filter.fussy.clean", "cat")
    project.git("config", "filter.fussy.smudge", "grep -v committed")
    project.git("config", "filter.fussy.required", "true")
    project.commit("Add data", {".gitattributes": "*.dat filter=fussy\n", "z.dat": "committed\n"})
    project.write({"app.py": "attempt = 1\n", "z.dat": "edited\n"})
    before = project.everything()
    assert "rollback --undo" in project.do("rollback", code=1).err
    assert "cut short" in project.refuses("rollback")
    project.do("rollback", "--undo")
    assert project.everything() == before


def test_work_before_the_first_commit(empty):
    assert "no commit yet" in empty.refuses("rollback")
    empty.stage({"a.py": "a = 1\n"})
    empty.write({"b.py": "b = 1\n"})
    before = empty.everything()
    empty.do("rollback")
    assert empty.files() == {} and empty.status() == []
    empty.do("rollback", "--undo")
    assert empty.everything() == before
    empty.do("rollback")
    empty.git("stash", "pop")
    assert empty.everything() == before


def test_worktrees_share_the_stash_but_each_undoes_its_own(project, tmp_path):
    project.git("worktree", "add", "-q", tmp_path / "linked")
    linked = project.at(tmp_path / "linked")
    for place, text in ((project, "main = 1\n"), (linked, "linked = 1\n")):
        place.write({"app.py": text})
        place.do("rollback")
    theirs = project.git("rev-parse", "stash")
    project.do("rollback", "--undo")
    assert project.read("app.py") == "main = 1\n" and linked.status() == [] and linked.everything()["stash"] == theirs
    linked.do("rollback", "--undo")
    assert linked.read("app.py") == "linked = 1\n" and linked.everything()["stash"] == ""


def test_an_entry_stashed_at_the_very_moment_of_an_undo_survives(project, tmp_path, monkeypatch):
    project.git("worktree", "add", "-q", tmp_path / "linked")
    project.at(tmp_path / "linked").write({"app.py": "theirs = 1\n"})
    project.write({"app.py": "ours = 1\n"})
    project.do("rollback")
    git, wrapper = shutil.which("git"), tmp_path / "bin" / "git"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\n[ "$2" != drop ] || ! rm "$0" || {git} -C {tmp_path}/linked stash -q\n{git} "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", str(wrapper.parent), prepend=os.pathsep)
    project.do("rollback", "--undo")
    assert len(project.everything()["stash"].split()) == 1 and project.git("show", "stash:app.py") == "theirs = 1"


def test_the_folder_that_the_user_stands_in_survives(project):
    project.write({"drafts/deep/a.py": "a = 1\n"})
    project.do("rollback", cwd="drafts/deep")
    assert project.status() == [] and (project.path / "drafts/deep").is_dir()


def test_a_held_index_an_operation_under_way_and_pre_commit_are_refused(project, monkeypatch):
    project.git("switch", "-qc", "other")
    project.commit("Theirs", {"app.py": "theirs = 1\n"})
    project.git("switch", "-q", "main")
    project.commit("Ours", {"app.py": "ours = 1\n"})
    project.write({".git/index.lock": ""})
    assert "holds the index" in project.refuses("rollback")
    project.write({".git/index.lock": None})
    with monkeypatch.context() as patch:
        patch.setenv("PRE_COMMIT", "1")
        assert "pre-commit" in project.refuses("rollback")
    project.git("merge", "other", code=1)
    assert "a merge is under way" in project.refuses("rollback")
    project.write({".git/MERGE_HEAD": None})
    assert "app.py has a conflict" in project.refuses("rollback")


def test_a_secret_in_the_reason_is_stored_nowhere(project):
    project.write({"app.py": "attempt = 1\n"})
    project.do("rollback", "--reason", "It sent password=hunter2secret")
    stored = project.git("log", "--all", "-p")
    assert "It sent password=[redacted]" in stored and "hunter2secret" not in stored


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable", "split index"])
def test_other_repository_formats(project, tmp_path, option):
    box = project.at(tmp_path / "other")
    shutil.copytree(project.path, box.path, ignore=shutil.ignore_patterns(".git"))
    if box.run("git", "init", "-q", option.replace("split index", "-q"), code=None).returncode:
        pytest.skip(f"this git has no {option}")
    box.git("config", "core.splitIndex", str(option == "split index"))
    box.commit("Start", {".gitattributes": "*.txt text\n"})
    box.make_a_mess()
    box.write({"crlf.txt": b"a\r\n"})
    before = box.everything()
    box.do("rollback")
    box.do("rollback")
    assert box.status() == ["?? build.log", "?? notes/more.log"]
    box.do("rollback", "--undo")
    box.do("rollback", "--undo")
    assert box.everything() == before


PATHS = st.sampled_from(["a", "a/b", "a/b/c", "d", "e.log"])
STEPS = st.tuples(st.sampled_from(["write", "link", "remove", "add", "intend", "unstage", "chmod"]), PATHS)


def take_step(box, number, action, name):
    path = box.path / name
    if action in ("write", "link", "remove"):
        for place in (box.path / "a", box.path / "a/b", path):
            if place in (path, *path.parents) and (place.is_symlink() or place.is_file()):
                place.unlink()
        shutil.rmtree(path, ignore_errors=True)
    if action in ("write", "link"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to("d") if action == "link" else path.write_text(f"value = {number}\n")
    elif action == "chmod" and path.is_file():
        path.chmod(0o750)
    elif command := {"add": ("add", "-f"), "intend": ("add", "-N"), "unstage": ("rm", "-rf", "--cached")}.get(action):
        box.git(*command, name, code=None)


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks and modes")
@settings(max_examples=4)
@given(st.lists(STEPS, max_size=10))
@example([("write", "a/b/c"), ("intend", "a/b/c"), ("remove", "a/b/c"), ("unstage", "d")])
@example([("write", "a"), ("intend", "a"), ("link", "a")])
@example([("link", "a"), ("add", "a"), ("write", "a/b/c")])
def test_any_work_rolls_back_to_a_clean_tree_and_back_again(empty, tmp_path_factory, steps):
    box = empty.at(Sandbox.create(tmp_path_factory.mktemp("case")).path)
    box.commit("Start", {"a/b": "b = 0\n", "d": "d = 0\n", ".gitignore": "*.log\n"})
    for number, step in enumerate([*steps, ("write", "z")]):
        take_step(box, number, *step)
    before = box.everything()
    box.do("rollback")
    assert box.status() == []
    box.do("rollback", "--undo")
    assert box.everything() == before
