"""`check --base`, between two clones and a bare remote, and in the fresh clone of a CI job."""

import pytest

from hosting import COMBINED, PATH, STALE, warned
from stories import CACHED, CLIENT, FIX_MESSAGE, FIXED, module
from team import Member


def test_a_stale_resolution_fails_until_a_commit_restores_the_fix(host, conflicting_fix):
    host.merge_with_stale_side()
    assert host.judge() == [conflicting_fix]
    # The range form leaves merges out.
    assert warned(host.author, "origin/main..HEAD") == []

    host.author.commit("Close the connection again", {PATH: COMBINED})
    assert host.judge() == []
    host.squash("topic")
    assert host.maintainer.read(PATH) == COMBINED


def test_a_later_commit_can_acknowledge_and_the_squash_keeps_that(host, conflicting_fix):
    host.merge_with_stale_side()
    host.author.commit(f"Leave closing to the pool\n\nEvolve-Ack: {conflicting_fix[:10]}")
    assert host.judge() == []
    squash = host.squash("topic")
    assert warned(host.clone("later"), "--base", f"{squash}^", squash) == []


def test_an_acknowledgement_that_the_branch_reverts_does_not_count(host, conflicting_fix):
    host.merge_with_stale_side()
    host.author.commit(f"Leave closing to the pool\n\nEvolve-Ack: {conflicting_fix[:10]}", {"notes.txt": "pool\n"})
    host.author.git("revert", "--no-edit", "HEAD")
    assert host.judge() == [conflicting_fix]
    host.author.git("revert", "--no-edit", "HEAD")
    assert host.judge() == []


def test_a_stale_side_is_seen_among_much_other_work(host):
    retries = "".join(f"        report_timeout_{n}(address, connection)\n" for n in range(20))
    host.author.commit("Report timeouts", {PATH: STALE.replace("Error:\n", f"Error:\n{retries}")})
    fix = host.land_fix()
    host.merge_with_stale_side()
    assert host.judge() == [fix]


def test_a_merge_that_drops_one_line_of_a_wider_fix_is_warned_of(host):
    host.author.commit("Return bytes on a timeout", {PATH: STALE})
    fix = host.maintainer.commit(FIX_MESSAGE, {PATH: FIXED, "net/pool.py": module("drain", 12)})
    host.maintainer.push()
    host.author.git("fetch", "-q")
    host.merge_with_stale_side()
    assert host.judge() == [fix]


def test_a_real_revert_answers_and_a_false_one_does_not(host):
    fix = host.land_fix()
    host.author.git("merge", "-q", "origin/main")
    host.author.commit("Simplify\n\nThis reverts commit 1234567890abcdef.", {PATH: CLIENT})
    assert host.judge() == [fix]

    host.author.git("reset", "-q", "--hard", fix)
    host.author.git("revert", "--no-edit", fix)
    host.author.commit("Add a parser", {"parse.py": module("parse")})
    assert host.judge() == []


def test_a_fix_made_and_undone_within_the_branch_is_no_loss(host):
    author = host.author
    fix = author.commit(FIX_MESSAGE, {PATH: FIXED})
    author.commit("Simplify the client", {PATH: CACHED})
    assert host.judge() == []
    author.do("learn")
    assert warned(author, "--base", "origin/main") == []
    assert [row["warnings"][0]["commit"] for row in author.rows("check", "origin/main..") if row["warnings"]] == [fix]


def test_a_branch_that_is_merely_behind_loses_nothing(host):
    host.author.commit("Cache descriptions", {PATH: CACHED})
    host.land_fix()
    assert host.judge() == []


def test_a_change_that_main_reverted_after_the_fork_counts(host):
    host.author.commit("Remember descriptions", {PATH: CACHED})
    failed = host.maintainer.commit("Cache descriptions", {PATH: CACHED})
    host.maintainer.git("revert", "--no-edit", "HEAD")
    host.maintainer.push()
    assert host.judge() == [failed]


def test_a_pick_is_warned_of_until_its_follow_up_comes_too(repo):
    repo.commit("Start", {"README.md": "A project\n"})
    repo.git("branch", "release")
    cause = repo.commit("Add a network client", {PATH: CLIENT})
    fix = repo.commit(f"{FIX_MESSAGE}\nFixes: {cause[:12]}", {PATH: FIXED})
    repo.git("switch", "-qc", "backport", "release")
    repo.git("cherry-pick", "-x", cause)
    assert warned(repo, "--base", "release") == [fix]
    repo.git("cherry-pick", "-x", fix)
    assert warned(repo, "--base", "release") == []


def test_branches_that_merged_each_other_are_judged_by_what_lands(repo, fix):
    repo.git("branch", "topic")
    on_main = repo.commit("Simplify the client", {PATH: CLIENT})
    repo.git("switch", "-q", "topic")
    # Git prefers the later merge base, from which main's own commit would look like the branch's.
    later = {"GIT_COMMITTER_DATE": "2090-01-01T00:00"}
    on_topic = repo.commit("Add a parser", {"parse.py": module("parse")}, env=later)
    repo.git("merge", "-q", "--no-edit", on_main)
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-edit", on_topic)
    assert warned(repo, "--base", "main", "topic") == []


def test_an_old_fix_is_found_through_renames_and_beyond_what_was_learned(repo, fix):
    repo.commit("Move the client", {PATH: None, "http/client.py": FIXED})
    repo.commit("Rename the client", {"http/client.py": None, "http/fetching é.py": FIXED})
    repo.commit("Add a parser", {"parse.py": module("parse")})
    repo.git("switch", "-qc", "topic")
    repo.commit("Simplify the client", {"http/fetching é.py": CLIENT})
    assert warned(repo, "--base", "main") == [fix]
    assert not repo.tip() and not (repo.path / ".git/evolve/index.sqlite").exists()

    repo.do("learn", "-n", "2")
    journal = repo.tip()
    assert warned(repo, "--base", "main") == [fix]
    assert repo.tip() == journal


def test_an_empty_commit_on_the_base_can_retire_a_fix(repo, fix):
    repo.commit(f"The pool closes connections now\n\nEvolve-Ack: {fix[:10]}")
    repo.commit("Simplify the client", {PATH: CLIENT})
    assert warned(repo, "--base", "HEAD^") == []
    repo.do("learn", "-n", "2")
    assert warned(repo, "--base", "HEAD^") == []


def test_every_form_learns_where_there_is_no_memory(repo, fix):
    repo.stage({PATH: CLIENT})
    assert fix[:10] in repo.do("check", "--strict", code=1).out
    repo.commit("Simplify the client")
    assert warned(repo, "HEAD^..HEAD") == [fix]
    assert not repo.tip()


@pytest.mark.parametrize("depth", ["1", "2"])
def test_a_shallow_clone_that_hides_history_is_an_error(repo, fix, tmp_path, depth):
    repo.commit("Add a parser", {"parse.py": module("parse")})
    repo.git("switch", "-qc", "topic")
    repo.commit("Simplify the client", {PATH: CLIENT})
    job = Member(repo.clone(tmp_path / "job", "--depth", depth, "--no-single-branch").path)
    said = job.do("check", "--base", "origin/main", "--json", code=1)
    assert not said.out and "git fetch --unshallow" in said.err and said.err.count("\n") == 1
    job.git("fetch", "-q", "--unshallow")
    assert warned(job, "--base", "origin/main") == [fix]


def test_a_shallow_clone_that_holds_the_files_history_will_do(repo, tmp_path):
    repo.commit("Start", {"README.md": "A project\n"})
    repo.commit("Add a parser", {"parse.py": module("parse")})
    repo.commit("Add a network client", {PATH: CLIENT})
    fix = repo.commit(FIX_MESSAGE, {PATH: FIXED})
    repo.commit("Simplify the client", {PATH: CLIENT})
    job = Member(repo.clone(tmp_path / "job", "--depth", "4").path)
    assert warned(job, "--base", "HEAD^") == [fix]

    job.stage({"parse.py": module("parse", 2)})
    said = job.do("check", "--strict", code=1)
    assert "--unshallow" in said.err and "No warnings" not in said.err


def test_a_partial_clone_fetches_what_it_needs(host, conflicting_fix):
    host.merge_with_stale_side()
    host.author.push("topic")
    job = host.clone("job", "--filter=blob:none", "--no-checkout")
    assert warned(job, "--base", "origin/main", "origin/topic") == [conflicting_fix]


def test_bad_arguments_get_one_line(repo, fix):
    assert "names no commit" in repo.do("check", "--base", "nowhere", code=1).err
    assert "names no commit" in repo.do("check", "--base", "", code=1).err
    assert "is a range" in repo.do("check", "--base", "main", "HEAD^..HEAD", code=1).err
    repo.do("check", "--base", "main", "HEAD", "HEAD", code=2)
    repo.do("check", "--base", "main", "--patch", "-", code=2)
    repo.do("check", "--json", "--format", "sarif", code=2)
    assert "changes nothing" in repo.do("check", "--base", "main").err
    repo.git("switch", "-q", "--orphan", "other")
    repo.commit("Start afresh")
    assert "no commit in common" in repo.do("check", "--base", "main", code=1).err
