"""Importing the descriptions of merged pull requests."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.exchange.importers.descriptions import find_own_words
from gitevolve.memory.events.lesson_events import TombstoneEvent
from gitevolve.memory.index.database import discard_index
from team import BUGGY, FIXED, Team, as_line

TITLE = "Fix crash in csv on empty input"
OLD_PLEA = "Thank you kindly for contributing!"
TEMPLATE = "### Description\n\n<!-- What does it solve? -->\n\nPlease read the guidelines.\n\n## Root cause\n"
CAUSE = "The zeppelin exporter writes empty rows."
DESCRIPTION = f"""{OLD_PLEA}
### Description

<!-- What does it solve? -->

Please read the guidelines.

## Root cause

{CAUSE}

### Checklist

- [x] I have added tests
""".replace("\n", "\r\n")


@pytest.fixture
def team(tmp_path):
    team = Team(tmp_path)
    team.first.commit("Add a template", {"docs/PULL_REQUEST_TEMPLATE.md": f"{OLD_PLEA}\n"})
    files = {"docs/PULL_REQUEST_TEMPLATE.md": None, ".github/pull_request_template.md": TEMPLATE}
    team.first.commit("Rewrite the template", files)
    team.first.commit("Add the csv parser", {"csv.py": BUGGY.format("csv")})
    return team


def make_request(sha, body=DESCRIPTION, **fields):
    return {"body": body, "mergeCommit": {"oid": sha}, "number": 7, "title": TITLE} | fields


def take(member, *requests, options=()):
    path = member.path.parent / "pulls.json"
    path.write_text(json.dumps(requests))
    return member.rows("import", str(path), *options)[0]


def squash(member):
    return member.commit(f"{TITLE} (#7)", {"csv.py": FIXED.format("csv")})


def assert_described(member, fix):
    causes = {lesson["commit"]: lesson["cause"] for lesson in member.rows("lessons")}
    assert [commit for commit in causes if causes[commit] == CAUSE] == [fix]
    assert member.rows("recall", "zeppelin exporter")[0]["commit"] == fix


def test_a_squash_gets_its_description_once_and_keeps_it(team):
    ours = team.first
    fix = squash(ours)
    assert take(ours, make_request(fix), options=["--dry-run"])["imported"] == {"description": 1}
    assert ours.journal("description") == []
    assert take(ours, make_request(fix))["imported"] == {"description": 1}
    assert [event["body"] for event in ours.journal("description")] == [f"## Root cause\n\n{CAUSE}"]

    tip = ours.tip()
    assert take(ours, make_request(fix))["known"] == 1
    discard_index(ours.open().state_dir)
    assert_described(ours, fix)
    assert ours.tip() == tip

    ours.git("commit", "-q", "--amend", "-m", f"{TITLE}, at last")
    assert_described(ours, ours.head())


def test_an_edited_description_wins_even_if_the_old_file_is_imported_again(team):
    ours = team.first
    fix = squash(ours)
    draft = make_request(fix, "## Cause\n\nThe reader skips every row that is blank.")
    for request in (draft, make_request(fix), draft):
        take(ours, request)
    assert_described(ours, fix)


@pytest.mark.parametrize("method", ["merge", "rebase"])
def test_of_several_commits_the_one_that_does_what_the_title_says_gets_it(team, method):
    ours = team.first
    ours.commit("Add the tsv parser", {"tsv.py": BUGGY.format("tsv")})
    ours.git("checkout", "-q", "-b", "topic")
    rebased = {"GIT_COMMITTER_DATE": "2027-01-01T00:00:00Z"}
    fix = ours.commit("Fix crash on empty input", {"csv.py": FIXED.format("csv")}, env=rebased)
    ours.commit("Fix the tsv parser's crash", {"tsv.py": FIXED.format("tsv")}, env=rebased)
    ours.commit("Mention it in the manual", {"README.md": "A project that reads csv\n"}, env=rebased)
    ours.git("checkout", "-q", "main")
    ours.git("merge", "-q", "--no-ff" if method == "merge" else "--ff-only", "-m", "Merge pull request #7", "topic")
    take(ours, make_request(ours.head()))
    assert_described(ours, fix)


def test_it_waits_for_a_commit_that_is_not_learned_yet(team):
    fix = squash(team.first)
    team.first.push()
    theirs = team.clone("second")
    assert "git evolve learn" in take(theirs, make_request(fix))["notes"][0]
    assert theirs.rows("recall", "zeppelin exporter") == []
    theirs.do("learn")
    assert CAUSE in [lesson["cause"] for lesson in theirs.journal("lesson")]
    assert_described(theirs, fix)


def test_it_leaves_only_with_its_commit_and_so_do_its_words(team):
    ours = team.first
    ours.push()
    fix = squash(ours)
    take(ours, make_request(fix))
    ours.git("checkout", "-q", "-b", "public", "HEAD~")
    ours.git("cherry-pick", "-x", fix)
    ours.push()
    ours.sync()
    assert "zeppelin" not in team.remote.every_object()

    ours.push("main")
    ours.sync()
    assert "zeppelin" in team.joined("second").do("show", fix).out


@pytest.mark.parametrize("purged_by", ["this release", "one that knows no descriptions"])
def test_a_purge_erases_it_for_good(team, purged_by):
    ours = team.first
    fix = squash(ours)
    take(ours, make_request(fix))
    ours.push()
    ours.sync()
    if purged_by == "this release":
        ours.do("forget", "--purge", fix)
    else:
        team.remote.plant(as_line(TombstoneEvent.for_purge(ours.rows("show", fix)[0]["id"]).data))
    ours.do("sync", code=None)
    assert take(ours, make_request(fix, "The zeppelin, edited."))["skipped"] == {"purged from this memory": 1}
    assert b"zeppelin" not in b"".join(ours.lines() + team.remote.lines())
    assert ours.rows("recall", "zeppelin") == []


def test_it_is_redacted_and_bounded_and_a_bad_record_costs_only_itself(team):
    ours = team.first
    fix = squash(ours)
    token = "ghp_" + "a1B2c3" * 6
    report = take(
        ours,
        make_request(fix, f"It failed with {token}. " + "😀 " * 40_000),
        make_request(fix, TEMPLATE),
        make_request(fix, None),
        make_request("1" * 40),
        make_request(fix, mergeCommit=None),
        make_request("--all"),
        make_request(fix, number="seven"),
        {"number": 8, "title": TITLE},
    )
    (description,) = ours.journal("description")
    assert token not in description["body"] and len(description["body"]) <= 4_000
    assert list(report["skipped"].values()) == [2, 1, 1]
    assert len(report["problems"]) == 3


@pytest.mark.parametrize(
    "noise",
    [
        "<!-- This is an auto-generated comment: release notes -->\n## Summary\n* Better\n"
        "<!-- end of auto-generated comment: release notes -->",
        "<!-- preview start -->\n----\nDocumentation preview: here\n<!-- preview end -->",
        "<!-- BOT_SUMMARY -->\n> [!NOTE]\n> It adds a check.\n<!-- /BOT_SUMMARY -->",
        "## Summary by Reviewer\n\nIt adds a check.",
        "Fixes #12, #13\nhttps://example.com/run/1",
        "## Test plan\n\nRan the suite.",
        "### Purpose\n\n- [x] Bug fix\n- [ ] A feature, which goes on\n  in a second line\n\n---",
        '![a picture](https://example.com/a.png)\n<img src="b.png">',
        "Bumps [left-pad](https://example.com) from 1.0 to 1.1.\n\nRelease notes follow.",
    ],
)
def test_only_the_author_s_words_stay(noise):
    own = "It fails:\n\n```\n# Testing\n- [ ] KeyError\n```"
    assert find_own_words(f"{own}\n\n{noise}", {"```"}) == own


@given(st.lists(st.sampled_from(["<!--", "-->", "```", "## Why", "- [ ] ", "\r", "\n", "\x1b[0m", "[a](", "word"])))
def test_any_markup_leaves_plain_lines(pieces):
    words = find_own_words("".join(pieces), set())
    assert words.replace("\n", "").isprintable()
