import json
import sys

import pytest

CHECK = """\
import pathlib, sys
pathlib.Path("report.txt").write_text("checked")
if "bad" in pathlib.Path("app.py").read_text():
    sys.exit("ValueError: app.py holds a bad value")
"""


def settings(*commands, **more):
    values = {"commands": list(commands), **more}
    return "[validate]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in values.items())


@pytest.fixture
def project(project):
    project.commit("Add a check", {"check.py": CHECK, ".gitevolve.toml": settings([sys.executable, "-S", "check.py"])})
    return project


def test_a_validated_change_that_is_committed_is_one_validated_outcome(project):
    project.write({"app.py": "good = 1\n", "new.py": "new = 1\n"})
    assert "Would validate" in project.do("solidify", "--dry-run").out and "?? report.txt" not in project.status()
    for _ in range(2):
        (result,) = project.records("solidify")
        assert (result["evidence"], result["paths"]) == ("validated", ["app.py", "new.py"])
    project.git("add", "app.py", "new.py")
    project.git("commit", "-qm", "Use a good value")
    (outcome,) = project.records("log")
    assert (outcome["commit"], outcome["evidence"]) == (project.head(), "validated")


def test_a_failure_is_rolled_back_and_still_counts_after_an_undo(project):
    project.stage({"app.py": "bad = 1\n"})
    project.write({"new.py": "new = 1\n"})
    said = project.do("solidify", code=1)
    assert "ValueError: app.py holds a bad value" in said.err and "in the stash" in said.out
    assert project.status() == ["?? report.txt"]
    project.do("rollback", "--undo")
    assert project.status() == ["M  app.py", "?? new.py", "?? report.txt"]
    (outcome,) = project.records("log")
    assert (outcome["evidence"], outcome["paths"]) == ("validation_failed", ["app.py", "new.py"])
    assert "holds a bad value" in project.records("lessons")[0]["symptom"]


def test_undoing_a_later_rollback_leaves_the_failed_validation(project):
    project.write({"app.py": "bad = 1\n"})
    project.do("solidify", "--mode", "none", code=1)
    project.write({"report.txt": None})
    project.do("rollback", "--reason", "Given up")
    assert list(project.evidence().values()) == ["rolled_back"]
    project.do("rollback", "--undo")
    (outcome,) = project.records("log")
    assert outcome["evidence"] == "validation_failed" and "bad value" in outcome["verdict_reason"]


def test_work_that_began_while_the_commands_ran_is_left(project):
    project.configure(settings("sh -c 'echo later >old.py; false'", "touch never"))
    project.write({"app.py": "bad = 1\n"})
    project.do("solidify", code=1)
    assert project.status() == [" M old.py"]


def test_nothing_is_rolled_back_once_head_has_moved(project):
    project.configure(settings("git commit -qam Sneaked", "false"))
    project.write({"app.py": "bad = 1\n"})
    assert "HEAD moved" in project.do("solidify", code=1).out and project.read("app.py") == "bad = 1\n"


def test_refusals_roll_nothing_back_and_record_nothing(project):
    assert "no uncommitted change" in project.refuses("solidify")
    project.write({"app.py": "bad = 1\n", "keys/a.pem": "key\n"})
    for text, words in {
        settings(): "validate.commands is empty",
        settings("false", max_files=1): "2 files, and validate.max_files is 1",
        settings("false", max_lines=13): "14 lines, and validate.max_lines is 13",
        settings("false", forbidden_paths=["keys/"]): "keys/a.pem is in validate.forbidden_paths",
        settings("false", "no-such-program"): "cannot find the program no-such-program",
        settings("./build/absent"): "cannot find the program ./build/absent, so nothing was rolled back",
        settings("false && true"): "without a shell",
        settings("sh -c 'kill $$'"): "stopped by signal 15",
        settings("sleep 30", timeout=1): "timed out after 1 s, so nothing was rolled back",
    }.items():
        project.configure(text)
        assert words in project.refuses("solidify")
    assert project.records("log") == []
