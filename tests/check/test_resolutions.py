"""The hooks on a merge, a rebase or a cherry-pick that had a conflict. The incoming fix has not been learned."""

import pytest

from hosting import COMBINED, PATH, STALE
from stories import CLIENT, FIX_MESSAGE, FIXED, module

NO_EDITOR = {"GIT_EDITOR": "true"}


@pytest.fixture
def author(host, conflicting_fix):
    host.author.do("install")
    host.author.write({".git/evolve/config.toml": "[hooks]\nbackground = false\n"})
    return host.author


def test_a_merge_that_takes_the_stale_side_warns(host, author, conflicting_fix):
    said = host.merge_with_stale_side().stderr
    assert said.count(f"this undoes the fix {conflicting_fix[:10]}") == 1 and f"{PATH}:16" in said


def test_a_merge_that_combines_both_sides_is_silent(author):
    author.git("merge", "origin/main", code=1)
    author.stage({PATH: COMBINED})
    assert author.run("git", "commit", "--no-edit").stderr == ""


def test_a_merge_can_lose_our_own_fix(host, conflicting_fix):
    host.author.push("topic")
    maintainer = host.maintainer
    maintainer.do("install")
    maintainer.write({".git/evolve/config.toml": "[hooks]\nbackground = false\n"})
    maintainer.git("pull", "--no-rebase", "origin", "topic", code=1)
    maintainer.stage({PATH: STALE})
    done = maintainer.run("git", "merge", "--continue", env={"GIT_EDITOR": "cat"})
    assert f"undoes the fix {conflicting_fix[:10]}" in done.stderr
    assert "# evolve: warning:" in done.stdout and "evolve" not in maintainer.git("log", "-1", "--format=%B")


def test_a_rebase_warns_at_the_pick_that_conflicted(host, author, conflicting_fix):
    author.commit("Add a parser", {"parse.py": module("parse")}, env={"GITEVOLVE_SKIP": "1"})
    author.git("rebase", "origin/main", code=1)
    author.stage({PATH: STALE})
    said = author.run("git", "rebase", "--continue", env=NO_EDITOR).stderr
    assert said.count("evolve:") == 1 and f"undoes the fix {conflicting_fix[:10]}" in said
    assert host.judge() == [conflicting_fix]


@pytest.mark.parametrize("command", ["merge --no-edit -X ours", "rebase -X theirs"])
def test_a_conflict_that_git_settles_unasked_warns_too(author, conflicting_fix, command):
    said = author.run("git", *command.split(), "origin/main").stderr
    assert f"undoes the fix {conflicting_fix[:10]}" in said


def test_a_cherry_pick_warns_once_of_the_fix_that_it_overwrites(author, conflicting_fix):
    author.git("switch", "-q", "--detach", "origin/main")
    author.git("cherry-pick", "topic", code=1)
    author.stage({PATH: STALE})
    said = author.run("git", "cherry-pick", "--continue", env=NO_EDITOR).stderr
    assert said.count(f"undoes the fix {conflicting_fix[:10]}") == 1


def test_a_cherry_pick_can_lose_the_very_fix_that_it_brings(installed):
    installed.commit("Add a network client", {PATH: CLIENT}, env={"GITEVOLVE_SKIP": "1"})
    installed.git("branch", "release")
    fix = installed.commit(FIX_MESSAGE, {PATH: FIXED, "NEWS.md": "No more leaks\n"})
    installed.git("switch", "-q", "release")
    installed.commit("Return bytes on a timeout", {PATH: STALE}, env={"GITEVOLVE_SKIP": "1"})
    installed.git("cherry-pick", fix, code=1)
    installed.stage({PATH: STALE})
    assert f"undoes the fix {fix[:10]}" in installed.run("git", "commit", "--no-edit").stderr


def test_an_acknowledged_resolution_is_silent(author, conflicting_fix):
    author.git("merge", "origin/main", code=1)
    author.stage({PATH: STALE})
    assert author.run("git", "commit", "--no-edit", "--trailer", f"Evolve-Ack: {conflicting_fix[:10]}").stderr == ""


def test_a_clean_merge_asks_git_nothing_more(host, tmp_path):
    host.author.commit("Add a parser", {"parse.py": module("parse")})
    host.land_fix()
    host.author.do("install")
    (host.author.path / ".git/hooks/post-merge").unlink()
    trace = tmp_path / "trace"
    assert host.author.run("git", "merge", "--no-edit", "origin/main", env={"GIT_TRACE": str(trace)}).stderr == ""
    assert "git diff" not in trace.read_text() and "git cat-file" not in trace.read_text()
