"""SIGKILL at each step. A `git` on PATH kills its parent at the Nth call, with or without doing what it was asked.

By default only the calls that change something count. GITEVOLVE_KILL_AT='*' counts every call, which takes minutes.
"""

import itertools
import multiprocessing
import os
import shutil
import signal
import sys

import pytest

from gitevolve.cli.main import run_command

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL and fork")

COUNTED = os.environ.get("GITEVOLVE_KILL_AT") or (
    "update-ref*|stash*|*' -m -u '*|*'checkout-index --all'*|*sparse=false*|*intent-to-add*"
)
WRAPPER = """#!/bin/sh
case "$*" in {counted})
    read left <"$0.left"
    echo $((left - 1)) >"$0.left"
    [ "$left" -ne 1 ] || {{ {git} "$@" >/dev/null; kill -KILL $PPID; exit; }}
esac
exec {git} "$@"
"""


@pytest.fixture
def killed_at(tmp_path):
    """Runs a command up to the end of its Nth step. False if it has fewer."""
    wrapper = tmp_path / "bin" / "git"
    wrapper.parent.mkdir()
    wrapper.write_text(WRAPPER.format(counted=COUNTED, git=shutil.which("git")))
    wrapper.chmod(0o755)

    def child(box, arguments):
        os.chdir(box.path)
        os.environ |= {"PATH": f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}"}
        os._exit(run_command(arguments))

    def run(step, box, *arguments):
        wrapper.with_suffix(".left").write_text(f"{step}\n")
        process = multiprocessing.get_context("fork").Process(target=child, args=(box, list(arguments)))
        process.start()
        process.join()
        assert process.exitcode in (0, -signal.SIGKILL)
        return bool(process.exitcode)

    return run


def prepare(project, what):
    """The arguments that roll it back."""
    project.commit("Convert line ends", {".gitattributes": "*.txt text\n"})
    project.do("learn")
    project.make_a_mess()
    project.write({"crlf.txt": b"a\r\n"})
    if what == "work":
        return []
    project.commit("Make a mess", {"crlf.txt": None})
    project.write({"draft.py": "draft = 1\n"})
    return ["HEAD", "--mode", what]


def copies(project):
    for step in itertools.count(1):
        box = project.at(project.path.with_name(f"copy-{step}"))
        shutil.copytree(project.path, box.path, symlinks=True)
        box.git("update-index", "-q", "--refresh", code=None)
        yield step, box


@pytest.mark.parametrize("what", ["work", "revert"])
def test_an_undo_recovers_from_a_kill_at_any_step_of_a_rollback(project, killed_at, what):
    arguments = prepare(project, what)
    before = project.everything()
    for step, box in copies(project):
        if not killed_at(step, box, "rollback", *arguments, "--reason", "It hangs"):
            break
        if box.snapshots():
            box.do("rollback", "--undo")
        assert box.everything() == before, step
        assert not {"rolled_back", "reverted"} & set(box.evidence().values()), step
    assert step > 6


def test_an_undo_that_is_killed_is_finished_by_the_next(project, killed_at):
    arguments = prepare(project, "stash")
    before = project.everything()
    project.do("rollback", *arguments)
    for step, box in copies(project):
        if not killed_at(step, box, "rollback", "--undo"):
            break
        os.chdir(box.path)
        run_command(["rollback", "--undo"])
        assert box.everything() == before, step
        assert "rolled_back" not in box.evidence().values(), step
    assert step > 6


def test_a_retry_takes_no_second_commit_and_a_half_written_file_is_restored(project, killed_at):
    project.do("learn")
    project.commit("Second", {"app.py": "second = 1\n", "old.py": "old = 2\n"})
    project.do("log")
    before = project.everything()
    step = next(step for step, box in copies(project) if killed_at(step, box, "rollback") and box.status())
    assert killed_at(step, project, "rollback")
    project.write({"app.py": "line_0 = 0\nli", "old.py": None})
    assert "cut short" in project.refuses("rollback")
    project.do("rollback", "--undo")
    assert project.everything() == before
