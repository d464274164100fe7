"""`git evolve run`, and the lessons from commands that fail and then pass."""

import json
import os
import signal
import subprocess
import sys

import pytest

from gitevolve.memory.usage import read_usage
from gitevolve.watch.watch import note_command

BROKEN = 'def port(config):\n    return config["prot"]\n\n\nport({"port": 1})\n'
MENDED = BROKEN.replace("prot", "port")
ERROR = "KeyError: 'prot'"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and terminals")


def start(box, script, **streams):
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.Popen(["git-evolve", "run", "--", "sh", "-c", script], cwd=box.path, bufsize=0, **streams)


def fail_then_pass(box, files, output=ERROR, command="make test"):
    note_command(box.open(), command, True, output)
    box.write(files)
    note_command(box.open(), command, False, "")
    return box.records("lessons")


def test_an_error_that_a_change_cured_brings_its_lesson_back(project):
    command = ("run", "--", sys.executable, "-S", "app.py")
    project.write({"app.py": BROKEN})
    assert "evolve:" not in project.do(*command, code=1).err
    project.write({"app.py": MENDED})
    assert project.do(*command) == ("", "")
    project.write({"other.py": "\n\n" + BROKEN})
    said = project.do(*command[:-1], "other.py", code=1)
    assert said.out == "" and 'use `return config["port"]` instead of `return config["prot"]`' in said.err
    (lesson,) = project.records("lessons")
    assert (lesson["title"], lesson["origin"], lesson["commit"], lesson["paths"]) == (
        ERROR,
        "command",
        None,
        ["app.py"],
    )
    assert [entry["id"] for entry in read_usage(project.open().state_dir)] == [lesson["id"]]
    assert json.loads(project.do("run", "--json", *command[1:-1], "other.py", code=1).err.splitlines()[-1]) == lesson
    project.do("forget", lesson["id"])
    assert note_command(project.open(), "make", True, ERROR) == []


def test_a_fix_that_quotes_the_error_is_shown_too(project):
    project.commit("Read the port", {"app.py": BROKEN})
    project.commit(f"Fix a crash at start\n\nThe server died with {ERROR} because of a typo.", {"app.py": MENDED})
    project.do("learn")
    assert [lesson.title for lesson in note_command(project.open(), "make", True, ERROR)] == ["Fix a crash at start"]
    assert note_command(project.open(), "make", True, "KeyError: 'host'") == []


def test_a_flaky_pass_teaches_nothing_even_if_the_command_writes_files(project):
    script = 'echo run >>runs.txt; [ "$(wc -l <runs.txt)" -gt 1 ] || { echo "error: no luck this time"; exit 1; }'
    project.do("run", "sh", "-c", script, code=1)
    project.do("run", "sh", "-c", script)
    assert project.records("lessons") == [] and fail_then_pass(project, {"junit.xml": "<ok/>\n"}) == []


def test_a_pass_on_another_branch_or_of_another_command_cures_nothing(project):
    project.git("branch", "older")
    project.commit("Break it", {"app.py": BROKEN})
    note_command(project.open(), "make test", True, ERROR)
    project.git("switch", "-q", "older")
    note_command(project.open(), "make docs", False, "")
    note_command(project.open(), "make test", False, "")
    assert project.records("lessons") == []


def test_attempts_that_were_taken_back_are_no_part_of_the_cure(project):
    project.write({"app.py": BROKEN})
    note_command(project.open(), "make test", True, ERROR)
    project.write({"app.py": BROKEN.replace("prot", "prot2")})
    (lesson,) = fail_then_pass(project, {"app.py": MENDED})
    assert lesson["quote"] == ["  def port(config):", '-     return config["prot"]', '+     return config["port"]']
    (again,) = fail_then_pass(project, {"old.py": "old = 2\n"})
    assert (again["id"], again["paths"], again["earlier"]) == (lesson["id"], ["old.py"], [lesson["remedy"]])


def test_secrets_and_home_folders_are_stored_nowhere(project):
    command, output = "deploy --token=s3cr3tT0ken99", "error: login refused for password=hunter2x in /home/me/app"
    note_command(project.open(), command, True, output)
    stored = "".join(path.read_text() for path in (project.path / ".git/evolve/failures").iterdir())
    (lesson,) = fail_then_pass(project, {".env": "DB=plainword\n"}, output, command)
    for secret in ("s3cr3t", "hunter2x", "/home/me", "plainword"):
        assert secret not in stored + json.dumps(lesson)


def test_streams_pass_through_live_apart_and_unchanged(project):
    with start(project, r"printf 'a\377\r\033[1m'; printf 'e\000' >&2; cat; exit 7") as process:
        assert process.stdout.read(100) == b"a\xff\r\x1b[1m"
        data = bytes(range(256)) * 4000
        assert process.communicate(data) == (data, b"e\0") and process.returncode == 7


def test_streams_that_share_a_file_keep_their_order(project):
    with start(project, "for n in $(seq 200); do echo o$n; echo e$n >&2; done", stderr=subprocess.STDOUT) as process:
        assert process.stdout.read().decode().split() == [f"{stream}{n}" for n in range(1, 201) for stream in "oe"]


def test_a_child_that_outlives_the_command_does_not_hold_it_up(project):
    with start(project, "while echo tick; do sleep 0.05; done & exit 0") as process:
        assert process.wait() == 0


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a full device")
def test_output_that_cannot_be_written_is_no_success(project):
    with open("/dev/full", "wb") as full, start(project, "echo lost", stdout=full) as process:
        assert b"No space left" in process.stderr.read() and process.wait() == 1


def test_memory_never_changes_the_result(project, tmp_path):
    project.write({".git/evolve/failures": "not a folder", ".gitevolve.toml": "[[["})
    assert project.do("run", "sh", "-c", "echo out; exit 3", code=3) == ("out\n", "")
    assert project.at(tmp_path).do("run", "echo", "-h", "--json") == ("-h --json\n", "")
    assert "cannot run no-such-program" in project.do("run", "no-such-program", code=127).err
    project.do("run", "./app.py", code=126)


@posix
@pytest.mark.parametrize(("trap", "code"), [("", -signal.SIGINT), ("trap 'exit 5' INT;", 5)])
def test_ctrl_c_is_the_commands_to_handle_and_is_no_failure(project, trap, code):
    def heed_ctrl_c():
        # A suite that a shell started in the background inherits an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    script = f"{trap} echo ready; while :; do sleep 0.05; done"
    with start(project, script, start_new_session=True, preexec_fn=heed_ctrl_c) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate() == (b"", b"") and process.returncode == code
    assert not (project.path / ".git/evolve").exists()


@posix
def test_a_signal_to_the_wrapper_and_a_closed_pipe_reach_the_command(project):
    with start(project, "echo ready; exec sleep 30") as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    with start(project, "exec yes") as process:
        process.stdout.close()
        assert process.wait() == 128 + signal.SIGPIPE


@posix
def test_a_terminal_stays_a_terminal(project):
    ours, theirs = os.openpty()
    with start(project, "[ -t 1 ] && [ ! -t 2 ] && echo terminal", stdout=theirs) as process:
        assert process.wait() == 0 and os.read(ours, 100) == b"terminal\r\n"


def test_a_pass_with_no_failure_pending_loads_no_memory(project):
    script = (
        "import sys; from gitevolve.git.repo import open_repo;"
        "from gitevolve.watch.watch import note_command;"
        "note_command(open_repo(), 'make', False, ''); print(*sys.modules)"
    )
    assert "gitevolve.memory" not in project.run(sys.executable, "-c", script).stdout
