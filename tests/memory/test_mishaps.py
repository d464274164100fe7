"""Memory outlives gc, history filters and deleted refs, stays out of `git log --all`, and reads without writing."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from gitevolve.memory import journal
from gitevolve.memory.index.database import INDEX_FILE
from team import BUGGY, NOTES, Member, Team

FIX = "Fix crash in csv on empty input"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions and hooks")


@pytest.fixture
def ours(tmp_path):
    member = Member.create(tmp_path / "ours")
    member.commit("Start", {"README.md": "A project\n"})
    member.remember("Earlier")
    return member


@pytest.mark.parametrize("lost", ["", ":memory_graph.jsonl", "the ref's text"])
def test_a_broken_journal_ref_is_mended(ours, lost):
    ours.remember("Later")
    if lost == "the ref's text":
        ours.write({f".git/{NOTES}": "", f".git/{journal.JOURNAL_REF}": ""})
    else:
        sha = ours.git("rev-parse", NOTES + lost)
        ours.write({f".git/objects/{sha[:2]}/{sha[2:]}": None})
    assert ours.titles() == {"Earlier", "Later"} == {event["title"] for event in ours.journal("lesson")}
    ours.git("gc", "-q")


def test_a_broken_snapshot_or_tracking_ref_is_dropped(ours):
    ours.write({f".git/refs/evolve/{name}": "12" * 20 + "\n" for name in ("rollbacks/0001-x", "remotes/abc")})
    ours.do("lessons")
    ours.git("gc", "-q")


def test_deleted_refs_come_back_from_an_index_of_another_version(ours):
    ours.do("forget", "--purge", ours.remember("swordfish"))
    for ref in (NOTES, journal.JOURNAL_REF):
        ours.git("update-ref", "-d", ref)
    with closing(sqlite3.connect(ours.open().state_dir / INDEX_FILE)) as database:
        database.execute("PRAGMA user_version = 3")
    assert ours.titles() == {"Earlier"}
    assert "purged" in ours.do("remember", "swordfish", code=1).err


@pytest.mark.skipif(not shutil.which("git-filter-repo"), reason="needs git-filter-repo")
@pytest.mark.parametrize(
    ("options", "path"), [("--path csv.py --path tsv.py", "csv.py"), ("--to-subdirectory-filter lib", "lib/csv.py")]
)
def test_memory_follows_filter_repo(ours, options, path):
    ours.fix("csv")
    ours.do("forget", "--purge", ours.fix("tsv", "Fix crash on swordfish input"))
    ours.git("filter-repo", "--force", *options.split())
    fix = ours.git("log", "-1", "--format=%H", "--", path)
    assert {row["title"]: row["commit"] for row in ours.rows("lessons")} == {"Earlier": None, FIX: fix}
    assert FIX in ours.git("notes", "--ref=evolve", "show", fix)
    assert b"swordfish" not in b"".join(ours.lines())
    ours.stage({path: BUGGY.format("csv")})
    assert [warning["commit"] for warning in ours.rows("check")[0]["warnings"]] == [fix]


@pytest.mark.skipif(not shutil.which("git-filter-repo"), reason="needs git-filter-repo")
def test_text_that_filter_repo_replaced_is_not_restored(ours, tmp_path):
    ours.remember("Say swordfish")
    (tmp_path / "words").write_text("swordfish==>nothing\n")
    ours.git("filter-repo", "--force", "--replace-text", tmp_path / "words")
    assert ours.titles() == {"Earlier", "Say nothing"}
    assert b"swordfish" not in b"".join(ours.lines())


def test_two_journal_commits_show_after_syncs_that_are_the_users(tmp_path):
    team = Team(tmp_path)
    ours = team.first
    for number in range(3):
        ours.remember(f"Lesson {number}")
        ours.sync()
        if number == 1:
            ours.git("reflog", "expire", "--expire=all", "--all")
            ours.git("gc", "-q", "--prune=now")
    assert ours.git("rev-list", "--count", "--all", "--not", "--branches") == "2"
    assert team.remote.git("log", "--format=%ae %ce", NOTES).split() == ["test@example.com"] * 6
    assert len(team.remote.journal("lesson")) == 3


@posix
@pytest.mark.parametrize("has_index", [True, False])
def test_a_read_only_repository_is_read_with_its_pending_commits(ours, has_index):
    pending = ours.commit("Add x", {"x.py": "x = 1\n"})
    if not has_index:
        ours.write({f".git/evolve/{INDEX_FILE}": None})
    # Root obeys permissions only without its capabilities.
    command = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []
    command += ["git", "evolve"]
    ours.run("chmod", "-R", "a-w", ".")
    try:
        assert pending in ours.run(*command, "log", "--all", "--json").stdout
        assert "Earlier" in ours.run(*command, "recall", "earlier").stdout
        assert "read-only" in ours.run(*command, "remember", "More", code=1).stderr
    finally:
        ours.run("chmod", "-R", "u+w", ".")
