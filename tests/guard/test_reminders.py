"""Reminders at a commit: which fixes count, how they are said, and what is counted afterwards."""

import pytest

from gitevolve.git.change import BINDING
from gitevolve.git.diffs import working_change
from gitevolve.guard.fates import Fates, count_fates, describe_fates
from gitevolve.guard.judge import judge_change
from gitevolve.guard.notices import NOTICE_LOG
from gitevolve.learn.catch_up import current_memory

PATH = "store/files.py"
CHECK = '    if ".." in name:\n        raise ValueError(name)\n'
CLOSE = "    stream.close()\n"
FIXED = f"""\
def load(name, root):
    audit.note("load", name)
{CHECK}    path = os.path.join(root, name)
    stream = open(path)
    text = stream.read()
{CLOSE}    return text
"""
FAULTY = FIXED.replace(CHECK, "").replace(CLOSE, "")
WEAKENED = FIXED.replace('".." in name', "False")
TEST = {"tests/test_files.py": "def test_dots_are_refused():\n    assert refuses(load, '..')\n"}


@pytest.fixture
def fix(installed):
    installed.commit("Start", {PATH: FAULTY})
    installed.commit("Fix path traversal in load", {PATH: FIXED, **TEST})
    return installed.head()


def remind(repo, text, message=""):
    repo.write({PATH: text})
    with current_memory(repo.open()) as memory:
        return judge_change(memory.repo, memory.index, working_change(memory.repo, BINDING), message).reminders


def commit(repo, text, *options, **run_options):
    repo.stage({PATH: text})
    return repo.run("git", "commit", "-q", *options, **run_options).stderr


def test_a_reminder_is_one_line_that_never_blocks_and_is_said_once(installed, fix):
    installed.evolve("config", "guard.block", "true")
    [line] = commit(installed, WEAKENED, "-m", "Tidy").splitlines()
    assert line.startswith(
        f'evolve: reminder: {PATH}:3: this takes out the check `".." in name` from the fix {fix[:10]}'
    )
    assert "Fix path traversal in load" in line
    assert "test_dots_are_refused" in line

    assert commit(installed, WEAKENED, "--amend", "-m", "Tidy up") == ""
    assert count_fates(installed.open())["reminders"] == Fates(kept=0, acknowledged=0, dropped=1, open=0)
    commit(installed, FIXED + "# Checked.\n", "--amend", "--no-edit")
    assert count_fates(installed.open())["reminders"] == Fates(kept=1, acknowledged=0, dropped=0, open=0)


def test_the_template_has_it_and_an_abandoned_commit_does_not_pass_it_over(installed, fix):
    for _ in range(2):
        assert "reminder" in commit(installed, WEAKENED, env={"GIT_EDITOR": "false"}, code=1)
    assert f"# evolve: reminder: {PATH}:3" in installed.read(".git/COMMIT_EDITMSG")
    assert count_fates(installed.open())["reminders"].open == 1


def test_an_acknowledged_warning_is_counted_past_a_damaged_log(installed, fix):
    assert "warning" in commit(installed, FAULTY, "-m", "Tidy")
    with open(installed.open().state_dir / NOTICE_LOG, "a") as log:
        log.write('\n{"voice": 3}\nnot json')
    commit(installed, FAULTY, "--amend", "-m", f"Tidy\n\nEvolve-Ack: {fix[:10]}")
    counted = count_fates(installed.open())["warnings"]
    assert describe_fates(counted) == "1 shown: kept 0 (0%), acknowledged 1 (100%), dropped anyway 0 (0%)"


def test_only_a_standing_fix_is_recalled(installed, fix):
    assert [reminder.commit for reminder in remind(installed, WEAKENED)] == [fix]
    assert remind(installed, WEAKENED, f"Tidy\n\nEvolve-Ack: {fix[:8]}") == []

    installed.git("checkout", "-qf", "-b", "other", f"{fix}^")
    installed.commit("Add a feature", {PATH: FIXED + "\nLIMIT = 3\n"})
    assert remind(installed, WEAKENED + "\nLIMIT = 3\n") == []

    installed.git("checkout", "-qf", "-")
    installed.evolve("forget", fix[:10])
    assert remind(installed, WEAKENED) == []


def test_the_gravest_two_are_given_unless_turned_off(installed):
    lines = [f"    step_{number}(job)\n    finish_{number}(job)\n" for number in range(3)]
    checks = [f"    if job.flag_{number}:\n        return\n" for number in range(3)]
    installed.commit("Start", {PATH: "def run(job):\n" + "".join(lines)})
    fixes = []
    for number, subject in enumerate(["Fix the wrong colour", "Fix a crash", "Fix a security bypass"]):
        lines[number] = checks[number] + lines[number]
        installed.commit(subject, {PATH: "def run(job):\n" + "".join(lines)})
        fixes.append(installed.head())
    disabled = "def run(job):\n" + "".join(lines).replace("if job", "if False and job")

    assert [reminder.commit for reminder in remind(installed, disabled)] == [fixes[2], fixes[1]]
    installed.evolve("config", "guard.reminders", "false")
    assert remind(installed, disabled) == []


def test_a_fix_undone_with_its_test_is_a_warning(installed):
    check = "    if request.is_expired:\n        return None\n"
    code = "def serve(request):\n    log_access(request.path)\n{}    return respond(request.path)\n"
    test = "def test_serving():\n    assert serve(fresh())\n{}"
    installed.commit("Start", {PATH: code.format(""), "tests/test_serve.py": test.format("")})
    fixed = {PATH: code.format(check), "tests/test_serve.py": test.format("    assert stale().is_expired\n")}
    installed.commit("Fix serving of expired requests", fixed)
    installed.stage({PATH: code.format(""), "tests/test_serve.py": test.format("")})
    assert [warning["commit"] for warning in installed.json("check")[0]["warnings"]] == [installed.head()]
