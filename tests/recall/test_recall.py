import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.memory.store import open_memory
from gitevolve.memory.usage import read_usage
from gitevolve.recall.hits import recall
from stories import CACHED, FIXED, module, with_fix

TRACEBACK = """\
Traceback (most recent call last):
  File "/srv/releases/42/net/client.py", line 11, in fetch
    connection = connect(address, timeout=5)
  File "/usr/lib/python3.11/socket.py", line 232, in __init__
OSError: [Errno 24] Too many open files
"""


@pytest.fixture
def fix(repo):
    _, fix = with_fix(repo)
    repo.commit("Add resumable uploads with exponentialBackoff.", {"upload.py": module("upload")})
    repo.commit("Add a report formatter", {"report.py": module("render")})
    repo.evolve("learn")
    return fix


def titles(repo, query, *paths):
    with open_memory(repo.open()) as memory:
        return [hit.title for hit in recall(memory.repo, memory.index, query, paths)]


def test_a_hit_says_why_it_matched_and_how_old_it_is(repo, fix):
    hit = repo.json("recall", "sockets leaking")[0]
    assert (hit["commit"], hit["age"]) == (fix, "today") and "sockets" in hit["why"] and hit["score"] > 0
    assert "file descriptors" in repo.evolve("recall", "-", stdin=TRACEBACK).stdout


def test_words_are_stemmed_split_and_in_any_script(repo, fix):
    repo.evolve("remember", "数据库连接超时后必须重试")
    repo.evolve("remember", "Le résumé doit être échappé")
    repo.evolve("remember", "The constructor must not block")
    expected = {
        "upload": "Add resumable",
        "backoff": "Add resumable",
        "连接超时": "数据库",
        "resume echappe": "Le résumé",
    }
    for query, start in (expected | {"constructor": "The constructor", TRACEBACK: "Fix socket"}).items():
        assert titles(repo, query)[0].startswith(start)
    assert titles(repo, "", "net")[0].startswith("Fix socket")


def test_an_unrelated_question_gets_silence(repo, fix):
    for query in ("add a dark theme to the settings page", "fix the invoice rounding", "please help with this", ""):
        assert titles(repo, query) == []


def test_a_young_memory_answers_to_one_telling_word(repo, fix):
    repo.evolve("remember", "修复导出文件时中文乱码的问题")
    assert len(titles(repo, "why does my socket stay busy?")) == len(titles(repo, "乱码怎么办")) == 1
    assert titles(repo, "open a pull request today") == titles(repo, "登录的问题") == []


def test_query_text_is_never_syntax(repo, fix):
    @given(
        st.lists(st.sampled_from([*'"*^:(){}-+\0', " OR ", " NOT ", " NEAR", "title:", "\udce9"]) | st.text(max_size=2))
    )
    def check(parts):
        assert recall(memory.repo, memory.index, f"socket leak {''.join(parts[:3])}")[0].commit == fix

    with open_memory(repo.open()) as memory:
        check()


def test_with_no_query_it_is_the_working_change_then_the_recent_outcomes(repo, fix, tmp_path):
    repo.write({"net/client.py": FIXED.replace("4096", "8192")})
    assert repo.json("recall")[0]["commit"] == fix
    repo.git("checkout", "-q", ".")
    assert repo.json("recall") == []
    repo.commit("Add an old tool", {"old.py": module("old")}, env={"GIT_COMMITTER_DATE": "2020-01-01T00:00:00"})
    clone = repo.clone(tmp_path / "clone")
    tried = clone.commit("Cache descriptions", {"net/client.py": CACHED})
    clone.git("revert", "--no-edit", tried)
    clone.evolve("learn")
    hits = clone.json("recall")
    assert [hit["status"] for hit in hits] == ["failed", "success", "success", "success"]
    assert hits[0]["commit"] == tried and "Add an old tool" not in [hit["title"] for hit in hits]


def test_parallel_calls_lose_no_count_and_misses_are_redacted(repo, fix):
    calls = [
        subprocess.Popen(["git", "evolve", "recall", "socket leak"], cwd=repo.path, stdout=subprocess.DEVNULL)
        for _ in range(12)
    ]
    assert [call.wait() for call in calls] == [0] * 12
    repo.evolve("recall", "kubernetes ingress password=hunter2", env={"GITEVOLVE_SESSION": "one"})
    repo.evolve("recall", "hm")
    *shown, miss = read_usage(repo.open().state_dir)
    assert [entry["id"] for entry in shown] == [repo.json("lessons")[0]["id"]] * 12
    assert (miss["type"], miss["session"]) == ("miss", "one") and "hunter2" not in miss["query"]


def test_a_usage_log_that_cannot_be_written_fails_nothing(repo, fix):
    (repo.path / ".git/evolve/usage.jsonl").mkdir()
    assert repo.json("recall", "socket leak")[0]["commit"] == fix


def test_citing_a_rule_is_recorded_as_use(repo, fix):
    (lesson,) = repo.json("lessons")
    sha = repo.commit(f"Close the upload socket too\n\n[Rule: {lesson['id'][:8]}]", {"upload.py": module("send")})
    assert [(link["commit"], link["target"]) for link in repo.events("link") if link["rel"] == "cites"] == [
        (sha, lesson["id"])
    ]
