"""Stashing and reverting commits, and undoing that."""

import pytest

from sandbox import Sandbox

BAD = {"app.py": "def fetch(url):\n    return get(url, timeout=None)\n", "extra.py": "extra = 1\n", "gone.py": None}


def test_an_unpushed_commit_goes_to_the_stash_and_plain_pop_brings_it_back(project):
    start, bad = project.head(), project.commit("Drop the timeout", BAD)
    files = project.files()
    (report,) = project.records("rollback", "--reason", "Workers hang")
    assert (report["commit"], project.head(), project.status()) == (bad, start, [])
    assert project.evidence()["Drop the timeout"] == "rolled_back"
    assert [lesson["title"] for lesson in project.records("lessons")] == ["Rolled back: Drop the timeout"]
    project.git("stash", "pop")
    assert project.files() == files
    project.git("add", "-A")
    assert [warning["type"] for warning in project.records("check")[0]["warnings"]] == ["repeats_failure"]


@pytest.mark.parametrize(("mode", "place"), [("stash", "--detach"), ("revert", "main")])
def test_work_in_other_files_stays_through_a_rollback_and_its_undo(project, mode, place):
    start = project.head()
    project.commit("Drop the timeout", BAD)
    project.git("switch", "-q", place)
    project.stage({"old.py": "staged = 1\n"})
    project.write({"old.py": "unstaged = 1\n", "draft.txt": "draft\n"})
    before = project.everything()
    project.do("rollback", "HEAD", "--mode", mode, "--reason", "Workers hang")
    assert project.status() == ["MM old.py", "?? draft.txt"] and project.git("diff", start, "HEAD") == ""
    assert project.evidence()["Drop the timeout"] == {"stash": "rolled_back", "revert": "reverted"}[mode]
    project.do("rollback", "--undo")
    assert project.everything() == before and project.evidence()["Drop the timeout"] == "committed"
    assert project.records("lessons") == []


@pytest.mark.parametrize("mode", ["stash", "revert"])
def test_work_in_the_same_files_is_refused_even_when_git_is_told_not_to_look(project, mode):
    project.commit("Drop the timeout", BAD | {".gitignore": "gone.py\n"})
    project.write({"gone.py": "ignored = 1\n"})
    assert "ignored file gone.py" in project.refuses("rollback", "HEAD", "--mode", mode)
    project.write({"gone.py": None, "app.py": "edited = 1\n"})
    for mark in ("--no-assume-unchanged", "--assume-unchanged", "--skip-worktree"):
        project.git("update-index", mark, "app.py")
        assert "app.py has uncommitted changes" in project.refuses("rollback", "HEAD", "--mode", mode)


def test_a_pushed_commit_is_refused_and_a_revert_teaches_its_reason(project, remote):
    bad = project.commit("Drop the timeout", BAD)
    project.git("push", "-q", "origin", "main")
    line = project.refuses("rollback")
    assert "pushed to origin/main" in line and f"rollback {bad[:10]} --mode revert" in line
    project.commit("Later", {"later.py": "later = 1\n"})
    project.do("rollback", bad, "--mode", "revert", "--reason", "Workers hang because the socket has no deadline")
    assert project.git("log", "-1", "--format=%an%n%B").split("\n\n") == [
        'Test\nRevert "Drop the timeout"',
        "Workers hang because the socket has no deadline",
        f"This reverts commit {bad}.",
    ]
    assert project.git("diff", "--name-only", f"{bad}~", "HEAD") == "later.py" and project.status() == []
    (lesson,) = project.records("lessons")
    assert lesson["title"] == "Reverted: Drop the timeout" and "Workers hang" in lesson["symptom"]
    assert "would change nothing" in project.refuses("rollback", bad, "--mode", "revert")
    project.git("push", "-q", "origin", "main")
    assert "already pushed" in project.refuses("rollback", "--undo")


def test_a_revert_follows_renames_and_a_conflict_leaves_everything_as_it_was(project):
    bad = project.commit("Add a line", {"app.py": project.read("app.py") + "bad = 1\n"})
    project.git("mv", "app.py", "main.py")
    project.commit("Rename")
    assert project.records("rollback", bad, "--mode", "revert", "--dry-run")[0]["paths"] == ["main.py"]
    project.commit("Build on it", {"main.py": project.read("main.py").replace("bad = 1", "bad = 2")})
    assert "conflicts in main.py" in project.refuses("rollback", bad, "--mode", "revert")
    assert not list((project.path / ".git").glob("*_HEAD"))


def test_only_a_commit_of_this_branch_can_be_taken_back(project):
    first = project.head()
    project.git("switch", "-qc", "other")
    other = project.commit("Elsewhere", BAD)
    project.git("switch", "-q", "main")
    project.commit("Second", {"later.py": "later = 1\n"})
    assert "is not HEAD" in project.refuses("rollback", first)
    assert "not on this branch" in project.refuses("rollback", other, "--mode", "revert")
    for name in ("nonsense", "main~..main", "main:app.py", ""):
        assert "names no commit" in project.refuses("rollback", name)


def test_an_undo_never_discards_a_later_commit(project):
    project.commit("Drop the timeout", BAD)
    (report,) = project.records("rollback")
    project.commit("Later", {"later.py": "later = 1\n"})
    assert f"git stash apply {report['stash'][:10]}" in project.refuses("rollback", "--undo")


def test_an_undone_rollback_gives_no_lesson_when_the_commit_fails_later(project):
    project.commit("Drop the timeout", BAD)
    project.do("rollback", "--reason", "The wrong commit was blamed")
    project.do("rollback", "--undo")
    project.do("rollback", "--mode", "revert", "--reason", "Workers hang without a deadline")
    assert [lesson["origin"] for lesson in project.records("lessons")] == ["revert"]


def test_the_first_commit(project):
    before = project.everything()
    project.do("rollback")
    assert project.files() == {} and project.git("for-each-ref", "refs/heads") == ""
    project.git("stash", "pop")
    assert project.files() == before["files"]
    project.do("rollback", "--undo")
    assert project.everything() == before
    project.git("switch", "-q", "--detach")
    assert "no parent" in project.refuses("rollback")
    project.do("rollback", "--mode", "revert")
    assert project.files() == {}


@pytest.mark.parametrize("mode", ["stash", "revert"])
def test_a_merge_is_taken_back_to_its_first_parent(project, mode):
    project.git("switch", "-qc", "topic")
    project.commit("Drop the timeout", BAD)
    project.git("switch", "-q", "main")
    ours = project.commit("Ours", {"later.py": "later = 1\n"})
    project.git("merge", "-q", "-m", "Merge topic", "topic")
    before = project.everything()
    project.do("rollback", "--mode", mode)
    assert project.git("diff", ours) == "" and project.evidence()["Merge topic"] == "rolled_back"
    project.do("rollback", "--undo")
    assert project.everything() == before and project.evidence()["Merge topic"] != "rolled_back"


def test_an_empty_commit_needs_no_stash(project):
    start = project.head()
    project.commit("Nothing")
    assert "Dropped the empty commit" in project.do("rollback").out
    assert project.head() == start and project.git("stash", "list") == ""


def test_a_commit_that_added_a_submodule_leaves_its_files(project, tmp_path):
    library = Sandbox.create(tmp_path / "library")
    library.commit("Start", {"lib.py": "lib = 1\n"})
    project.git("submodule", "add", "-q", library.path, "sub")
    project.commit("Add a submodule")
    project.write({"sub/lib.py": "dirty = 1\n"})
    before = project.everything()
    project.do("rollback", "HEAD")
    assert project.status() == ["?? sub/"] and project.read("sub/lib.py") == "dirty = 1\n"
    project.do("rollback", "--undo")
    assert project.everything() == before


@pytest.mark.parametrize("mode", ["stash", "revert"])
def test_no_identity_is_needed(project, home, mode):
    project.commit("Drop the timeout", BAD)
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    before = project.everything()
    assert ("author is gitevolve" in project.do("rollback", "--mode", mode).err) == (mode == "revert")
    project.do("rollback", "--undo")
    assert project.everything() == before


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_sparse_checkout_stays_sparse(project, index):
    project.commit("Add folders", {"in/a.py": "a = 1\n", "out/b.py": "b = 1\n", "out/c.py": "c = 1\n"})
    project.commit("Edit", {"in/a.py": "a = 2\n", "out/b.py": "b = 2\n", "out/c.py": None, "out/d.py": "d = 1\n"})
    project.git("sparse-checkout", "set", "--cone", index, "in")
    project.write({"in/a.py": "a = 3\n", "elsewhere/draft.py": "draft = 1\n"})
    before = project.everything()
    project.do("rollback")
    project.do("rollback")
    assert project.status() == [] and project.read("in/a.py") == "a = 1\n" and not (project.path / "out").exists()
    assert project.git("ls-files", "-t", "out").split("\n") == ["S out/b.py", "S out/c.py"]
    project.do("rollback", "--undo")
    project.do("rollback", "--undo")
    assert project.everything() == before


def test_shallow_and_partial_clones(project, tmp_path):
    bad = project.commit("Drop the timeout", BAD)
    project.git("config", "uploadpack.allowFilter", "true")
    shallow = project.at(project.clone(tmp_path / "shallow", "--depth=1").path)
    assert "lacks the parent" in shallow.refuses("rollback", "--mode", "revert")
    shallow.commit("Local", {"later.py": "later = 1\n"})
    shallow.do("rollback")
    assert shallow.head() == bad
    partial = project.at(project.clone(tmp_path / "partial", "--filter=blob:none").path)
    partial.do("rollback", "--mode", "revert")
    assert partial.read("gone.py") == "gone = 1\n" and partial.status() == []
