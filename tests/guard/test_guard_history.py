"""Memory follows the branch, a revert explains only itself, and a lesson can be brought back."""

import shutil

import pytest

from gitevolve.git.diffs import working_change
from gitevolve.guard.avoidance import MAX_PLACES
from gitevolve.guard.precedents import MAX_WARNINGS
from gitevolve.learn.catch_up import current_memory
from gitevolve.learn.verdicts import record_verdict, record_work
from stories import CACHED, CLIENT, FIXED, module, with_fix
from team import BUGGY, Member, Team

PATH = "net/client.py"
FIXED_AND_CACHED = FIXED.replace("def describe", "@functools.lru_cache(maxsize=None)\ndef describe")


@pytest.fixture
def repo(repo):
    return Member(repo.path)


@pytest.fixture
def fix(repo):
    sha = with_fix(repo)[1]
    repo.do("learn")
    return sha


def warned(repo, files):
    """The types of the warnings for a change, which is then taken back."""
    repo.stage(files)
    (answer,) = repo.rows("check")
    repo.git("reset", "-q", "--hard")
    return [warning["type"] for warning in answer["warnings"]]


def warned_of_commit(repo, message, files):
    repo.commit(message, files)
    return [warning["type"] for warning in repo.rows("check", "HEAD")[0]["warnings"]]


def is_shown(repo, commit):
    listed = commit in [lesson["commit"] for lesson in repo.rows("lessons")]
    hits = repo.rows("recall", "socket leak file descriptors, cache grew without bound")
    assert listed == (commit in [hit["commit"] for hit in hits if hit.get("state") == "active"])
    return listed


def acknowledge(repo, fix):
    sha = repo.commit(f"Let the pool close it\n\nEvolve-Ack: {fix[:10]}", {PATH: CLIENT})
    repo.do("log")
    return sha


def put_the_fix_back(repo):
    repo.commit("Close here too", {PATH: FIXED, "pool.py": module("pool")})


def revert(repo, sha):
    repo.git("revert", "--no-commit", sha)
    reverting = repo.commit(f'Revert "Cache"\n\nThis reverts commit {sha}.\n\nThe cache grew without bound.')
    repo.do("log")
    return reverting


@pytest.mark.parametrize("answer", [acknowledge, revert])
def test_an_answer_to_a_fix_counts_only_where_it_is_merged(repo, fix, answer):
    repo.git("checkout", "-q", "-b", "side")
    answer(repo, fix)
    assert not is_shown(repo, fix)
    repo.git("checkout", "-q", "main")
    assert is_shown(repo, fix) and warned(repo, {PATH: CLIENT}) == ["undoes_fix"]
    repo.git("merge", "-q", "side")
    put_the_fix_back(repo)
    assert not is_shown(repo, fix) and warned(repo, {PATH: CLIENT}) == []


def test_an_acknowledgement_survives_a_squash_that_drops_its_trailer(repo, fix):
    repo.git("checkout", "-q", "-b", "side")
    acknowledge(repo, fix)
    repo.commit("Add a pool", {"other.py": module("other")})
    repo.do("log")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--squash", "side")
    repo.commit("Use a pool")
    repo.git("branch", "-D", "side")
    assert not is_shown(repo, fix)


def test_an_acknowledgement_reaches_neither_back_nor_past_its_own_revert(repo, fix):
    undoing = repo.commit("Tidy", {PATH: CLIENT})
    put_the_fix_back(repo)
    ack = repo.commit(f"Tidy again\n\nEvolve-Ack: {fix}", {PATH: CLIENT, "notes.py": "x = 1\n"})
    assert repo.rows("check", undoing)[0]["warnings"] and not is_shown(repo, fix)
    revert(repo, ack)
    assert is_shown(repo, fix)


def test_a_rule_is_retired_only_on_the_branch_that_retires_it(repo, fix):
    (rule,) = repo.rows("remember", "Parse it", "--avoid", "eval(")
    repo.git("checkout", "-q", "-b", "side")
    repo.commit(f"Allow it\n\nEvolve-Ack: {rule['id']} retire", {"a.py": "eval(a)\n"})
    assert warned(repo, {"b.py": "eval(b)\n"}) == []
    repo.git("checkout", "-q", "main")
    assert warned(repo, {"b.py": "eval(b)\n"}) == ["breaks_rule"]


def test_a_revert_and_a_reland_count_only_on_their_branches(repo, fix):
    repo.git("checkout", "-q", "-b", "tried")
    reverting = revert(repo, repo.commit("Cache", {PATH: FIXED_AND_CACHED}))
    repo.git("checkout", "-q", "-b", "again")
    revert(repo, reverting)
    assert not is_shown(repo, reverting)
    repo.commit("Drop the cache", {PATH: FIXED, "other.py": module("other")})
    assert warned(repo, {PATH: FIXED_AND_CACHED}) == []
    repo.git("checkout", "-q", "tried")
    assert is_shown(repo, reverting) and warned(repo, {PATH: FIXED_AND_CACHED}) == ["repeats_failure"]
    repo.git("checkout", "-q", "main")
    assert warned(repo, {PATH: FIXED_AND_CACHED}) == []


@pytest.mark.parametrize("options", [["--single-branch"], ["--depth=1"]])
def test_a_synced_acknowledgement_disarms_no_clone_that_lacks_it(tmp_path, options):
    team = Team(tmp_path)
    fix = with_fix(team.first)[1]
    team.first.push()
    team.first.git("checkout", "-q", "-b", "side")
    acknowledge(team.first, fix)
    team.first.push()
    team.first.sync()
    other = team.clone("other", *options)
    other.sync()
    assert is_shown(other, fix)
    if options == ["--depth=1"]:
        other.stage({PATH: CLIENT})
        assert "shallow clone" in other.do("check", "--strict", code=1).err
        other.git("fetch", "-q", "--unshallow")
        other.do("learn")
    assert warned(other, {PATH: CLIENT}) == ["undoes_fix"]


@pytest.mark.parametrize(("options", "expected"), [(["--single-branch"], []), (["--depth=1"], ["repeats_failure"])])
def test_a_revert_that_a_clone_lacks_counts_only_if_it_may_be_below_the_edge(tmp_path, options, expected):
    team = Team(tmp_path)
    team.first.commit("Add a client", {PATH: CLIENT})
    team.first.push()
    team.first.git("checkout", "-q", "-b", "side")
    revert(team.first, team.first.commit("Cache", {PATH: CACHED}))
    team.first.push()
    team.first.sync()
    other = team.clone("other", *options)
    other.sync()
    assert warned(other, {PATH: CACHED}) == expected


def test_a_restored_lesson_guards_again_in_every_clone(tmp_path):
    team = Team(tmp_path)
    first, fix = team.first, with_fix(team.first)[1]
    acknowledge(first, fix)
    put_the_fix_back(first)
    first.do("forget", fix)
    first.push()
    first.sync()
    other = team.joined("other")
    assert [lesson["commit"] for lesson in other.rows("lessons", "--forgotten")] == [fix]
    assert "Restored" in other.do("restore", fix).out
    assert "already" in other.do("restore", fix).out
    other.sync()
    first.sync()
    assert is_shown(first, fix) and warned(first, {PATH: CLIENT}) == ["undoes_fix"]
    first.do("forget", fix)
    assert not is_shown(first, fix)


def test_a_restoration_outlasts_a_rewrite_but_not_a_new_acknowledgement(repo, fix):
    acknowledge(repo, fix)
    repo.do("restore", fix)
    repo.git("commit", "-q", "--amend", "-m", f"Reworded\n\nEvolve-Ack: {fix}")
    assert is_shown(repo, fix)
    repo.commit(f"Really\n\nEvolve-Ack: {fix}", {"other.py": "x = 1\n"})
    assert not is_shown(repo, fix)


def test_restore_says_when_it_cannot_help(repo, fix):
    repo.commit("Drop the client", {PATH: None, "other.py": "x = 1\n"})
    assert "its code is gone" in repo.do("restore", fix, code=1).err


@pytest.mark.parametrize("message", ["Revert 20240115 pricing table", "Undo\n\nThis reverts commit {other}."])
def test_naming_no_commit_or_another_one_exempts_nothing(repo, fix, message):
    other = repo.commit("Add more", {"other.py": module("other")})
    assert warned_of_commit(repo, message.format(other=other), {PATH: CLIENT, "other.py": None}) == ["undoes_fix"]


def test_a_revert_exempts_no_rule_and_no_other_fix(repo, fix):
    repo.fix("csv")
    repo.do("remember", "Parse it", "--avoid", "eval(")
    files = {PATH: CLIENT, "csv.py": BUGGY.format("csv"), "a.py": "eval(a)\n"}
    assert warned_of_commit(repo, f"Undo\n\nThis reverts commit {fix}.", files) == ["undoes_fix", "breaks_rule"]


def test_reverting_a_merge_explains_the_fixes_in_it(repo, fix):
    repo.git("checkout", "-q", "-b", "release", "HEAD~")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "main")
    repo.git("revert", "--no-edit", "-m1", "HEAD")
    assert repo.rows("check", "HEAD")[0]["warnings"] == []


def test_reverting_a_fix_that_this_clone_lacks_is_explained_by_memory(repo, fix):
    repo.git("commit", "-q", "--amend", "-m", "Fix the socket leak on timeouts")
    repo.do("log")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert warned_of_commit(repo, f"Undo\n\nThis reverts commit {fix}.", {PATH: CLIENT}) == []


def test_an_acknowledgement_must_name_its_warning(repo, fix):
    assert warned_of_commit(repo, f"Tidy\n\nEvolve-Ack: {fix[:3]} 0123abcd", {PATH: CLIENT}) == ["undoes_fix"]


def test_a_fix_that_was_rolled_back_is_not_guarded(repo, fix):
    repo.do("rollback", fix, "--mode", "none")
    assert warned(repo, {PATH: CLIENT}) == []


def test_rolled_back_work_is_guarded_with_additions_until_acknowledged(repo, fix):
    repo.write({PATH: FIXED_AND_CACHED})
    with current_memory(repo.open()) as memory:
        change = working_change(memory.repo)
        record_verdict(memory, record_work(memory, change), change, "rolled_back", "The cache grew without bound")
    repo.stage({"other.py": module("other")})
    (warning,) = repo.rows("check")[0]["warnings"]
    repo.git("reset", "-q", "--hard")
    repo.commit(f"Allow a cache\n\nEvolve-Ack: {warning['id']}", {"notes.py": "x = 1\n"})
    assert warned(repo, {PATH: FIXED_AND_CACHED}) == []


def test_a_fix_squashed_into_its_feature_is_no_precedent(repo):
    repo.commit("Start", {"other.py": "x = 1\n"})
    repo.commit("Add a network client", {PATH: CLIENT})
    repo.commit("fix: oops", {PATH: FIXED})
    repo.do("learn")
    assert warned(repo, {PATH: CLIENT}) == ["undoes_fix"]
    repo.git("reset", "-q", "--soft", "HEAD~2")
    repo.commit("Add a network client")
    assert warned(repo, {PATH: CLIENT}) == []


def test_warnings_are_capped(repo, fix):
    names = [f"format{number}" for number in range(MAX_WARNINGS + 1)]
    for name in names:
        repo.commit("Add it", {f"{name}.py": f"def read():\n    return {name}_reader(size)\n"})
        repo.commit("fix: off by one", {f"{name}.py": f"def read():\n    return {name}_reader(size - 1)\n"})
    repo.do("remember", "Parse it", "--avoid", "eval(")
    files = {f"{name}.py": f"def read():\n    return {name}_reader(size)\n" for name in names}
    found = warned(repo, files | {"a.py": "eval(a)\n" * (MAX_PLACES + 1)})
    assert found == ["undoes_fix"] * 5 + ["breaks_rule"] * 5


def test_a_rule_reaches_prose_only_by_its_paths_and_comments_only_if_it_is_about_them(repo, fix):
    repo.do("remember", "Parse it", "--avoid", "eval(", "--avoid", "TODO", "--avoid", "# noqa")
    repo.do("remember", "Spell it out", "--avoid", "k8s", "--path", "docs/")
    assert warned(repo, {"docs/a.md": "eval(x)\n", "a.py": "# eval(x)\nk8s = 1\n"}) == []
    assert warned(repo, {"docs/a.md": "On k8s\n", "a.py": "# TODO: later\n# noqa\n"}) == ["breaks_rule"] * 3
    repo.do("forget", repo.rows("lessons", "--path", "docs/")[0]["id"])
    assert warned(repo, {"docs/a.md": "On k8s\n"}) == []


def test_a_rolled_back_commit_is_not_its_own_precedent(repo, fix):
    tried = repo.commit("Cache", {PATH: FIXED_AND_CACHED})
    repo.do("rollback", tried, "--mode", "none")
    assert repo.rows("check", tried)[0]["warnings"] == []


def test_a_fix_whose_commit_a_clone_lacks_is_guarded_by_its_lines(repo, fix, tmp_path):
    repo.commit("Add more", {"other.py": "x = 1\n"})
    shallow = Member(repo.clone(tmp_path / "shallow", "--depth=1").path)
    shallow.git("fetch", "-q", "origin", "refs/notes/evolve:refs/notes/evolve")
    # The index of a clone that has since lost the commit.
    shutil.copytree(repo.path / ".git/evolve", shallow.path / ".git/evolve", ignore=shutil.ignore_patterns("visited*"))
    assert warned(shallow, {PATH: CLIENT}) == ["undoes_fix"]


@pytest.mark.parametrize(("word", "expected"), [("", []), ("keep", ["repeats_failure"])])
def test_acknowledging_a_reverted_change_ends_its_warning_unless_it_is_kept(repo, fix, word, expected):
    tried = repo.commit("Cache", {PATH: FIXED_AND_CACHED})
    revert(repo, tried)
    repo.commit(f"Allow a cache\n\nEvolve-Ack: {tried} {word}", {"notes.py": "x = 1\n"})
    assert warned(repo, {PATH: FIXED_AND_CACHED}) == expected
