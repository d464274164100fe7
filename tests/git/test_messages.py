"""Messages as people, hosts and bots write them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.classify.citations import (
    find_acknowledgements,
    find_cited_causes,
    find_cited_rules,
    find_reverted_commits,
)
from gitevolve.classify.classifier import classify
from gitevolve.core.config import Config
from gitevolve.git.change import Change, Edit, FileChange
from gitevolve.git.commits import Commit
from gitevolve.git.messages import Trailer, parse_message
from gitevolve.learn.analysed import analyse_commit
from gitevolve.learn.distil.lesson import distil_revert

SHA = "1234567890abcdef1234567890abcdef12345678"
CODE = Change([FileChange("parse.py", "parse.py", "M", [Edit(2, 2, ["    a = b[0]"], ["    a = b[:1]"], [], [])])])
MANIFEST = Change(
    [FileChange("package.json", "package.json", "M", [Edit(3, 3, ['"padder": "1"'], ['"padder": "2"'], [], [])])]
)
PREFIXES = (
    *("Merged PR 4711: ", "Pull request #7: ", "!12 ", "Draft: ", "UPSTREAM: ", "[SHOP-12] ", "[SHOP-12]", "SHOP-12: "),
    *("SHOP-12 ", "SHOP-12 - ", "SHOP-12 | ", "(SHOP-12) ", "[SHOP-1, SHOP-2] ", "#12 ", "AB#12: ", "gh-12: "),
    *("Bug 1234 - ", "feature/login: ", "[feature/SHOP-12-login] ", "[main] ", "[3.12] ", "♻️ ", "🐛", "👩‍💻 "),
    *(":bug: ", ":bug::fire: ", "Merged PR 1: [SHOP-12] ✨ ", ":bug: SHOP-12: [release/2.0] "),
)
BEFORE_A_TYPE = ("[backport] ", "shop-12 ", "main: ", "WIP: ", "ann/login ", "login-page: ", "12345 ", "[web][ui] ")
TYPED = ("fix(parser): return None for blank text", "feat: accept blank text", 'Revert "feat: accept blank text"')
NOTES = f"Padding still fails with a TypeError, a regression from abcdef1. This reverts commit {SHA}. [Rule: abcd1234]"


def studied(message, change=CODE):
    one = analyse_commit(Commit("f" * 40, (), 0, 0, message), change, Config())
    citations = (
        find_cited_causes(message),
        find_reverted_commits(message),
        find_cited_rules(message),
        find_acknowledgements(message),
    )
    searched_body = one.document.body.split() if one.document else []
    return one.classification, one.is_repair, one.fix_lesson, searched_body, citations


@pytest.mark.parametrize("subject", [*TYPED, "Fix crash on blank text"])
def test_a_prefix_changes_neither_kind_nor_title(subject):
    for prefix in PREFIXES + (BEFORE_A_TYPE if subject in TYPED else ()):
        assert parse_message(prefix + subject).subject == subject, prefix
        assert studied(prefix + subject) == studied(subject), prefix


def test_a_revert_is_titled_without_the_prefixes_of_either_subject():
    for reverted in ("", "Merged PR 1: :sparkles: feat: accept blank text"):
        lesson = distil_revert('[SHOP-2] Revert "[SHOP-1] feat: accept blank text"', CODE, Config(), reverted)
        assert lesson.title == "Reverted: Accept blank text"


def test_a_revert_finds_its_commit_under_a_hosts_prefix(repo):
    repo.commit("Start", {"app.py": "limit = 1\n"})
    tried = repo.commit("Merged PR 1: feat: raise the limit", {"app.py": "limit = 2\n"})
    repo.commit('Merged PR 2: Revert "feat: raise the limit"\n\nReverts !1', {"app.py": "limit = 1\nother = 3\n"})
    assert repo.json("classify", "HEAD")[0]["reverts"] == [tried]


@pytest.mark.parametrize(
    "subject",
    [
        "UTF-8 names are cut",
        "[parser] Close the file",
        "net: test: Add a case",
        "lib/url.c: fix a leak",
        "SHOP-12",
        "🐛",
    ],
)
def test_what_a_commit_is_about_is_no_prefix(subject):
    assert parse_message(subject).subject == subject


@pytest.mark.parametrize(
    "boilerplate",
    [
        "---------\n\nCo-authored-by: Test <test@example.com>",
        f"<!-- {NOTES} -->\n- [x] The tests still fail",
        "Closes #12\n\nSee merge request shop/web!34",
        "Related work items: #12, #13",
        "Merge in SHOP/web from bugfix/crash to main\n\nApproved-by: Test",
        f"Original change's description:\n> Pad\n>\n> {NOTES}\n> Evolve-Ack: abcd1234\n\nChange-Id: I12\nTBR=test",
        f"(cherry picked from commit {SHA})",
        f"Release notes:\n\n- {NOTES}\n- More",
        f"From the changelog of padder 2.0:\n\n> {NOTES}",
        f"## What's Changed\n\n### Bug Fixes\n\n{NOTES}",
        f"<details>\n<summary>Release notes</summary>\n\n{NOTES}\n</details>",
        f"Bumps [padder](https://example.com)\nfrom 1.0 to 2.0.\n\n{NOTES}",
    ],
)
def test_the_words_of_hosts_and_other_projects_count_for_nothing(boilerplate):
    own = "Fix crash on blank text\n\nThe importer failed because the parser assumed one word."
    assert studied(f"{own}\n\n{boilerplate}") == studied(own)


def test_the_author_speaks_again_after_release_notes():
    message = parse_message(f"Fix padding\n\nRelease notes:\n- {NOTES}\n\nOur call relied on that.\n\nFixes: abcdef2")
    assert message.body.strip() == "Our call relied on that."
    assert message.trailers == (Trailer("fixes", "abcdef2"),)


def test_bitbucket_puts_the_title_in_the_body():
    assert studied(f"Merged in bugfix/blank (pull request #3)\n\n{TYPED[0]}\n\nApproved-by: Test") == studied(TYPED[0])


@pytest.mark.parametrize(
    "message",
    [
        f"fix(deps): update dependency padder to v2 (#12)\n\nThis PR contains the following\nupdates:\n\n{NOTES}",
        "fix(deps): update all non-major dependencies (#12)\n\nCo-authored-by: renovate[bot] <bot@example.com>",
        "fix(deps): update module example.com/padder to v2.0.1 [security]",
        f"fix: bump padder from 1.0 to 2.0 in /web\n\nBumps padder from 1.0 to 2.0.\n{NOTES}",
        f"Bump the npm group across 1 directory with 2 updates\n\nBumps the npm group with 2 updates:\n{NOTES}",
        f"fix: upgrade padder from 1.0 to 2.0\n\nSnyk has created this PR to upgrade padder.\n\n{NOTES}",
        "fix: package.json to reduce vulnerabilities\n\nThe following vulnerabilities are fixed with an upgrade:\n- X",
        f"⬆️ fix(package): update padder to version 2.0.0\n\n### Release Notes\n\nFirst.\n\n{NOTES}",
    ],
)
def test_a_bump_repairs_nothing(message):
    found, is_repair, lesson, searched, citations = studied(message, MANIFEST)
    assert found.is_bump and found.kind not in ("fix", "revert") and "recurring_error" not in found.signals
    assert not (is_repair or lesson or searched or any(citations))


def test_any_body_of_a_bots_bump_is_the_bots(repo):
    repo.commit("Start", {"requirements.txt": "padder==1.0\n"})
    message = f"Update padder to 2.0\n\n{NOTES}"
    repo.commit(message, {"requirements.txt": "padder==2.0\n"}, "--author=updater[bot] <bot@example.com>")
    repo.commit(message, {"requirements.txt": "padder==2.0.0\n"})
    assert [line["kind"] for line in repo.json("classify", "HEAD~1", "HEAD")] == ["build", "revert"]


def test_a_bump_can_be_explained_acknowledged_and_reverted():
    subject = "fix(deps): update padder to 2.0"
    explained = f"{subject}\n\nImports fail on old hosts because version 1 needs an older OpenSSL."
    assert studied(explained, MANIFEST)[2].cause == "version 1 needs an older OpenSSL."
    assert find_acknowledgements(f"{subject}\n\nBumps padder from 1 to 2.\n\nEvolve-Ack: abcd1234") == {"abcd1234": ""}
    assert classify(MANIFEST, f'Revert "{subject}"', Config()).kind == "revert"
    assert classify(CODE, "fix: update the limit to 10", Config()).kind == "fix"


def test_trailers_leave_the_body_wherever_they_stand():
    message = parse_message(
        'Fix it\r\n\r\nIssue: the file stays open.\r\nFixes: abcdef1 ("Open the\r\nFile")\r\n\r\n'
        "Root-cause: no close.\r\n\r\nCloses #3\r\nsigned-off-by: Test\r\nUpstream-Status: Sent"
    )
    assert " ".join(message.body.split()) == "Issue: the file stays open. Root-cause: no close."
    assert [trailer.key for trailer in message.trailers] == ["fixes", "closes", "signed-off-by", "upstream-status"]
    assert message.trailer_values("fixes") == ['abcdef1 ("Open the File")']


SCRAPS = (*PREFIXES, *TYPED, "\n", "\n\n", "> ", "```", "<!--", "evolve: ", "Release notes:", "Fixes: ", "Bumps [", " ")


@given(st.lists(st.sampled_from(SCRAPS) | st.text(max_size=5)).map("".join))
def test_the_reader_adds_no_text(text):
    message = parse_message(text)
    assert "\n" not in message.subject
    assert set(message.own_text + message.body) <= set(text + "\n")
