"""History moves, and memory follows."""

import pytest

from stories import CACHED, CLIENT, FIX_MESSAGE, FIXED, module, with_fix

SECOND_FIX = "Fix crash when the parser gets no items"


def commits(repo, *options):
    return [line["commit"] for line in repo.json("log", *options)]


def lessons(repo):
    return {lesson["title"]: lesson["commit"] for lesson in repo.json("lessons")}


@pytest.fixture(params=["hooks", "no hooks"])
def repo_with_branch(request, repo):
    """`topic` holds a fix, and `main` has moved on. Without hooks, memory has to work the rewrite out by itself."""
    request.getfixturevalue("installed") if request.param == "hooks" else repo.evolve("learn")
    repo.commit("Add a network client", {"net/client.py": CLIENT, "parse.py": module("parse")})
    repo.git("branch", "topic")
    repo.commit("Add a formatter", {"format.py": module("format")})
    repo.git("checkout", "-q", "topic")
    repo.commit(FIX_MESSAGE, {"net/client.py": FIXED})
    repo.evolve("log")
    return repo


def add_second_fix(repo):
    repo.commit(SECOND_FIX, {"parse.py": module("parse").replace(":\n", ":\n    items = items or list()\n")})
    repo.evolve("log")


@pytest.mark.parametrize("command", [("rebase", "-q", "main"), ("rebase", "-q", "--apply", "main")])
def test_a_rebase_keeps_the_outcome_and_the_lesson(repo_with_branch, command):
    repo = repo_with_branch
    (before,) = repo.json("lessons")
    repo.git(*command)
    assert len(commits(repo, "--all")) == len(repo.events("outcome")) == 3 and repo.head() in commits(repo)
    assert [(one["id"], one["commit"]) for one in repo.json("lessons")] == [(before["id"], repo.head())]
    assert "Lesson" in repo.git("log", "-1", "--notes=evolve")


def test_an_amended_message_is_the_same_outcome_in_new_words(repo_with_branch):
    repo = repo_with_branch
    (before,) = repo.json("show")
    repo.git("commit", "-q", "--amend", "-m", "Fix descriptor leak in fetch")
    (after,) = repo.json("show")
    assert (after["id"], after["commit"]) == (before["id"], repo.head())
    assert after["outcome"]["note"] == "Fix descriptor leak in fetch" and len(repo.events("outcome")) == 3
    assert lessons(repo) == {"Fix descriptor leak in fetch": repo.head()}


def test_amended_content_is_one_change_whose_lesson_outlives_gc(repo_with_branch):
    repo = repo_with_branch
    repo.commit(FIX_MESSAGE, {"net/client.py": FIXED.replace("close()", "shutdown(2)")}, "--amend")
    assert len(commits(repo, "--all")) == 3
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    (repo.path / ".git/evolve/index.sqlite").unlink()
    assert [lesson["commit"] for lesson in repo.json("lessons")] == [repo.head()]


def test_a_cherry_pick_is_not_a_second_outcome(repo_with_branch):
    repo = repo_with_branch
    repo.git("checkout", "-q", "main")
    repo.git("cherry-pick", "-x", "topic")
    assert len(commits(repo, "--all")) == 3 and list(lessons(repo).values()) == [repo.head()]


def test_a_fixup_keeps_the_lesson_and_blames_nothing(repo_with_branch):
    repo = repo_with_branch
    repo.stage({"net/client.py": FIXED.replace("return None", "return b''")})
    repo.git("commit", "-q", "--fixup", "HEAD")
    repo.evolve("log")
    repo.git("rebase", "-q", "-i", "--autosquash", "main", env={"GIT_SEQUENCE_EDITOR": "true"})
    assert len(commits(repo, "--all")) == 3 and repo.json("show")[0]["evidence"] == "committed"
    assert list(lessons(repo).values()) == [repo.head()]


def test_a_squash_keeps_every_lesson(repo_with_branch):
    repo = repo_with_branch
    add_second_fix(repo)
    repo.git("reset", "-q", "--soft", "HEAD~2")
    repo.commit("Harden the client and the parser")
    assert len(commits(repo, "--all")) == 3
    assert {FIX_MESSAGE.split("\n")[0]: repo.head(), SECOND_FIX: repo.head()}.items() <= lessons(repo).items()


@pytest.mark.parametrize("delete_first", [False, True])
def test_a_squash_merge_made_elsewhere_is_matched_by_content(repo_with_branch, tmp_path, delete_first):
    repo = repo_with_branch
    add_second_fix(repo)
    repo.commit("Explain the fixes", {"README.md": "Sockets are closed.\n"})
    repo.evolve("log")
    host = repo.clone(tmp_path / "host", "--branch=main")
    host.git("merge", "-q", "--squash", "origin/topic")
    squash = host.commit("Harden the client and the parser (#7)")
    unrelated = host.commit("Add a printer", {"print.py": module("print")})
    repo.git("checkout", "-q", "main")
    if delete_first:
        repo.git("branch", "-q", "-D", "topic")
        repo.evolve("log")
    repo.git("pull", "-q", "--ff-only", host.path, "main")
    assert commits(repo)[:2] == [unrelated, squash] and len(commits(repo)) == 4
    assert {FIX_MESSAGE.split("\n")[0]: squash, SECOND_FIX: squash}.items() <= lessons(repo).items()


def test_an_aborted_rebase_leaves_no_trace(installed):
    installed.commit("Add a network client", {"net/client.py": CLIENT})
    installed.git("checkout", "-q", "-b", "topic")
    installed.commit("Add a parser", {"parse.py": module("parse")})
    installed.commit("Add notes", {"notes.py": "ours = 1\n"})
    installed.git("checkout", "-q", "main")
    installed.commit("Add other notes", {"notes.py": "theirs = 1\n"})
    before = installed.events()
    installed.git("rebase", "main", "topic", code=1)
    assert installed.events() == before
    installed.git("rebase", "--abort")
    assert installed.events() == before


def test_work_that_was_reset_away_is_marked_and_kept(installed):
    cause, fix = with_fix(installed)
    installed.git("reset", "-q", "--hard", cause)
    assert commits(installed) == [cause]
    assert [(line["commit"], line["rewound"]) for line in installed.json("log", "--all")] == [
        (fix, True),
        (cause, False),
    ]
    assert [(lesson["commit"], lesson["rewound"]) for lesson in installed.json("lessons")] == [(fix, True)]
    installed.git("reset", "-q", "--hard", fix)
    assert commits(installed) == [fix, cause]


def test_a_change_its_revert_and_its_return_stay_three_through_a_rebase(installed):
    base = installed.commit("Add a network client", {"net/client.py": CLIENT})
    installed.commit("Add a parser", {"parse.py": module("parse")})
    installed.git("checkout", "-q", "-b", "topic", base)
    installed.commit("Cache descriptions", {"net/client.py": CACHED})
    installed.git("revert", "--no-edit", "HEAD")
    installed.commit("Cache descriptions, safely now", {"net/client.py": CACHED})
    installed.git("rebase", "-q", "main")
    verdicts = {line["commit"]: line["evidence"] for line in installed.json("log", "--all")}
    assert len(verdicts) == 5
    assert [verdicts[sha] for sha in installed.git("rev-list", "-3", "HEAD").split()] == [
        "committed",
        "committed",
        "reverted",
    ]


def test_picking_a_large_commit_is_not_taken_for_a_squash_of_its_branch(repo):
    repo.commit("Start", {"parse.py": module("parse", 12), "small.py": "limit = 1\n"})
    repo.evolve("learn")
    repo.git("checkout", "-q", "-b", "topic")
    repo.commit("Rewrite the parser", {"parse.py": module("scan", 12)})
    repo.commit("Raise the limit", {"small.py": "limit = 2\n"})
    repo.git("checkout", "-q", "main")
    repo.commit("Add a flag", {"flag.py": "flag = True\n"})
    repo.git("cherry-pick", "main..topic")
    assert len(commits(repo, "--all")) == 4


@pytest.mark.parametrize("name", ["a", "b", "c"])
def test_a_pick_learned_together_with_its_original_is_the_current_commit(repo, monkeypatch, name):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2026-01-01T00:00:00")
    repo.commit("Start", {"start.py": module("start")})
    repo.evolve("learn")
    repo.git("checkout", "-q", "-b", "topic")
    repo.commit(f"Add {name}", {f"{name}.py": module(name)})
    repo.git("checkout", "-q", "main")
    repo.commit("Add a flag", {"flag.py": "flag = True\n"})
    repo.git("cherry-pick", "topic")
    assert set(commits(repo)) == set(repo.git("rev-list", "HEAD").split())
