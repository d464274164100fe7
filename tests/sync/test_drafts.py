"""What was taken out of a commit before its push stays out of the remote."""

import pytest

from gitevolve.memory.index.database import discard_index
from team import BODY, FIXED, Team

RUDE = "Fix crash that the nincompoop caused"
FIRST = "Fix crash in csv on empty input"
SECOND = "Fix crash in csv on blank input"


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path)


def published(team):
    team.first.push("HEAD:main")
    team.first.sync()
    return {lesson["title"]: lesson for lesson in team.remote.journal("lesson")}


def fix_again(member):
    fixed = FIXED.format("csv").replace("t text", "t text.strip()").replace("None", "''")
    member.commit(SECOND + BODY, {"csv.py": fixed})
    member.do("log")


def squash_a_rude_fix(member, message):
    member.fix("csv", RUDE)
    member.commit("Add a writer", {"writer.py": "def write(rows):\n    return len(rows)\n"})
    member.do("log")
    member.git("reset", "-q", "--soft", "HEAD~2")
    member.git("commit", "-q", "-m", message)
    member.do("log")


@pytest.mark.parametrize("then", ["nothing", "amend again", "prune"])
def test_an_inherited_lesson_waits_until_it_is_named(team, then):
    ours = team.first
    ours.fix("csv", RUDE)
    ours.git("commit", "-q", "--amend", "-m", "Tidy")
    (lesson,) = ours.rows("lessons")
    if then == "amend again":
        ours.git("commit", "-q", "--amend", "-m", "Tidy up")
    if then == "prune":
        ours.git("reflog", "expire", "--expire=all", "--all")
        ours.git("gc", "-q", "--prune=now")
    assert not published(team) and "nincompoop" not in team.remote.every_object()
    assert ours.head() in {event["commit"] for event in team.remote.journal("outcome")}
    ours.sync("--share", lesson["id"])
    assert RUDE in published(team)


@pytest.mark.parametrize("keeps_messages", [True, False])
def test_a_squash_shares_the_lessons_whose_words_it_kept(team, keeps_messages):
    ours = team.first
    squash_a_rude_fix(ours, "Add a writer" + (f"\n\n{RUDE}{BODY}" if keeps_messages else ""))
    assert RUDE in ours.titles()
    assert (RUDE in published(team)) == ("nincompoop" in team.remote.every_object()) == keeps_messages


def test_an_inherited_lesson_leaves_if_its_first_commit_was_pushed(team):
    ours = team.first
    ours.fix("csv")
    ours.push("HEAD:refs/heads/review")
    ours.git("commit", "-q", "--amend", "-m", "Tidy")
    ours.sync()
    published(team)
    assert ours.head() in {lesson["commit"] for lesson in team.remote.journal("lesson")}


def test_a_later_fix_lists_no_title_that_stayed_local(team):
    ours = team.first
    squash_a_rude_fix(ours, FIRST + BODY)
    fix_again(ours)
    assert [set(lesson["earlier"]) for lesson in ours.rows("lessons")] == [{FIRST, RUDE}]
    assert published(team)[SECOND]["earlier"] == [FIRST] and "nincompoop" not in team.remote.every_object()
    discard_index(ours.open().state_dir)
    assert ours.sync()["sent"] == 0


@pytest.mark.parametrize("mode", ["revert", "none"])
def test_a_failure_quotes_the_subject_of_the_commit_that_was_pushed(team, mode):
    ours = team.first
    ours.fix("csv")
    ours.git("checkout", "-q", "-b", "private")
    ours.git("commit", "-q", "--amend", "-m", RUDE + BODY)
    ours.do("log")
    ours.git("checkout", "-q", "main")
    ours.do("rollback", "--mode", mode, "--reason", "Callers rely on the error to find bad input")
    assert any(title.endswith(f": {FIRST}") for title in published(team))
    assert "nincompoop" not in team.remote.every_object()
