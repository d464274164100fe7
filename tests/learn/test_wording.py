"""The model is a small script that keeps each prompt and then does what the test says."""

import json
import sys

import pytest

from gitevolve.core.errors import EvolveError
from gitevolve.learn.catch_up import current_memory
from gitevolve.learn.distil.model_wording import list_wording_requests, make_wording_request, reword, submit_wording
from gitevolve.learn.lesson_writing import forget, remember
from gitevolve.learn.visit import backfill
from gitevolve.memory.lessons import lessons

REPLY = {"title": "Reads need a deadline", "symptom": "Workers hang.", "cause": "", "remedy": "Pass a timeout."}
ANSWER = f"print({json.dumps(REPLY)!r})"
TOKEN = "gh" + "p_" + "a" * 36


@pytest.fixture
def memory(repo):
    repo.commit("Add the reader", {"net.py": "def fetch(sock):\n    return sock.read()\n"})
    fixed = 'def fetch(sock):\n    sock.login(password="swordfish")\n    return sock.read(timeout=5)\n'
    repo.commit(f"fix: hang on slow peers\n\nSeen with {TOKEN} in /home/ada/app.", {"net.py": fixed})
    with current_memory(repo.open()) as memory:
        backfill(memory, "HEAD", None, lambda *_: None)
        yield memory


def model(tmp_path, code):
    script = tmp_path / "model.py"
    script.write_text(f"import sys\nopen({str(tmp_path / 'prompts')!r}, 'a').write(sys.stdin.read())\n{code}\n")
    return [sys.executable, str(script)]


def configure(repo, command, timeout=60):
    repo.write({".git/evolve/config.toml": f"[distill]\ncommand = {json.dumps(command)}\ntimeout = {timeout}\n"})


def commit_and_learn(repo, memory, message, files):
    sha = repo.commit(message, files)
    backfill(memory, "HEAD", None, lambda *_: None)
    return sha


def only_lesson(memory):
    (lesson,) = lessons(memory.index)
    return lesson


def test_distill_sends_a_redacted_change_and_stores_the_reply(repo, memory, tmp_path):
    plain = only_lesson(memory)
    configure(repo, model(tmp_path, f"print('Here it is:\\n```json'); {ANSWER}; print('```')"))
    assert repo.json("distill") == [
        {"id": plain.id, "title": REPLY["title"], "commit": repo.head(), "status": "worded", "error": ""}
    ]
    prompt = (tmp_path / "prompts").read_text()
    assert "sock.read(timeout=5)" in prompt and "hang on slow peers" in prompt
    assert not any(private in prompt for private in (TOKEN, "swordfish", "/home/ada"))
    assert "written by a model" in repo.evolve("lessons").stdout
    assert repo.evolve("distill").stdout == "Nothing awaits wording.\n"


def test_a_model_changes_only_wording(memory):
    plain = only_lesson(memory).event
    extra = {"paths": ["*"], "avoid": ["x"], "id": "other", "origin": "remember", "cause": f"A \x1b[1m{TOKEN}\nleak."}
    worded = submit_wording(memory, plain.id[:8], REPLY | extra).event
    changed = {"cause": "A [redacted] leak.", "details": "", "wording": "model", "revision": 1}
    assert worded.data == plain.data | REPLY | changed


@pytest.mark.parametrize(
    "reply", [[], {}, {"title": "Only"}, REPLY | {"title": " "}, REPLY | {"cause": 3}, REPLY | {"cause": "x" * 3000}]
)
def test_a_bad_reply_changes_nothing(memory, reply):
    plain = only_lesson(memory)
    with pytest.raises(EvolveError, match="the reply"):
        submit_wording(memory, plain.id, reply)
    assert only_lesson(memory).event.data == plain.event.data


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        (f"sys.exit('bad key {TOKEN}')", "exited with 1: bad key [redacted]"),
        ("print('I cannot help')", "not a JSON object"),
        ("print('{\"a\":' * 100000 + '}')", "not a JSON object"),
        ("import time; time.sleep(60)", "timed out after 1 s"),
    ],
)
def test_the_plain_lesson_outlives_a_failing_model(repo, memory, tmp_path, code, cause):
    configure(repo, model(tmp_path, code), timeout=1 if "sleep" in code else 60)
    assert cause in repo.refusal("distill")
    memory.refresh()
    assert only_lesson(memory).event.wording == "plain"


def test_a_model_that_keeps_failing_is_not_run_for_every_lesson(memory):
    results = list(reword(memory, ["no-such-model"], list_wording_requests(memory, 1) * 9))
    assert [result.status for result in results] == ["failed"] * 3
    assert "cannot find the program no-such-model" in results[0].error


def test_memory_can_be_written_while_the_model_runs_and_a_forgotten_lesson_stays_so(memory, tmp_path):
    forgetting = f"import subprocess; subprocess.run(['git', 'evolve', 'forget', 'HEAD'], timeout=50); {ANSWER}"
    (result,) = reword(memory, model(tmp_path, forgetting), list_wording_requests(memory, 5))
    assert "it was forgotten" in result.error
    assert only_lesson(memory).state == "forgotten"


def test_a_fix_with_no_lesson_gets_one_that_survives_an_amend(repo, memory):
    forget(memory, only_lesson(memory))
    sha = commit_and_learn(repo, memory, "fix: bug", {"net.py": "def fetch(sock):\n    return sock.read(9)\n"})
    assert [request.id for request in list_wording_requests(memory, 5)] == [sha]
    lesson = submit_wording(memory, sha, REPLY)
    assert (lesson.commit, lesson.event.paths, lesson.event.symbols) == (sha, ["net.py"], ["fetch"])
    repo.git("commit", "-q", "--amend", "-m", "fix: a bug")
    assert [(one["title"], one["commit"]) for one in repo.json("lessons")] == [(REPLY["title"], repo.head())]


def test_a_skipped_change_is_not_offered_again_unless_named(memory):
    (request,) = list_wording_requests(memory, 5)
    assert submit_wording(memory, request.id, {"skip": True}) is None
    assert list_wording_requests(memory, 5) == []
    assert make_wording_request(memory, "HEAD") == request


def test_a_persons_own_words_and_ordinary_commits_are_left_alone(memory):
    rule = remember(memory, "Never read without a deadline")
    assert rule.id not in [request.id for request in list_wording_requests(memory, 5)]
    for name in (rule.id, "HEAD~"):
        with pytest.raises(EvolveError, match=r"not open to rewording|has no lesson"):
            submit_wording(memory, name, REPLY)


def test_the_prompt_of_a_huge_change_is_bounded(repo, memory):
    files = {f"m{n}.py": "".join(f"value_{i} = compute({'a, ' * 40})\n" for i in range(200)) for n in range(9)}
    commit_and_learn(repo, memory, "fix: crash on start\n\n" + "It failed badly. " * 1000, files)
    assert len(make_wording_request(memory, "HEAD").prompt) < 12_000


def test_with_no_model_set_only_a_dry_run_works(repo, memory):
    assert "distill.command" in repo.refusal("distill")
    assert repo.json("distill", "--dry-run") == [list_wording_requests(memory, 1)[0]._asdict()]


def test_a_projects_file_cannot_name_the_program(repo, memory, tmp_path):
    repo.write({".gitevolve.toml": f"[distill]\ncommand = {json.dumps(model(tmp_path, ANSWER))}\n"})
    assert "a project may not set it" in repo.refusal("distill")
    assert not (tmp_path / "prompts").exists()
