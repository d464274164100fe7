"""What recall finds in real commits, and how it marks what it shows."""

import pytest

from stories import CLIENT, FIXED, module, with_fix
from team import Member

ERROR = "ran out of file descriptors under load"


@pytest.fixture
def project(repo):
    return Member(repo.path)


def recall(project, *arguments):
    return project.rows("recall", *arguments)


def commits(project, *arguments):
    return [hit["commit"] for hit in recall(project, *arguments)]


def test_a_fix_is_found_by_its_changelog_tests_comments_and_strings_until_it_is_purged(project):
    project.commit("Add a client", {"client.py": CLIENT + 'warn("stale gondola")\n'})
    files = {
        "client.py": FIXED + '# Zeppelins drift otherwise.\nwarn("hangar jammed")\n',
        "changelog/12.bugfix.rst": "Ballast no longer spills.\n",
        "tests/test_client.py": "def test_rudder_sticks():\n    assert fetch()\n",
    }
    fix = project.commit("Fix socket leak when a request times out", files)
    entry = project.commit("Add a note", {"changelog/13.bugfix.rst": "Helium is weighed.\n"})
    project.commit("Add a page", {"docs/page.md": "Moorings are described.\n"})
    project.do("learn")

    questions = ["ballast spills", "rudder sticks", "zeppelins drift", "hangar jammed", "stale gondola"]
    assert [commits(project, question)[0] for question in questions] == [fix] * 5
    assert (commits(project, "helium"), commits(project, "moorings")) == ([entry], [])

    project.do("forget", "--purge", fix)
    assert not any(fix in commits(project, question) for question in questions)
    stored = b"".join(path.read_bytes() for path in (project.path / ".git/evolve").glob("index.sqlite*"))
    assert b"zeppelin" not in stored.lower()


@pytest.mark.parametrize(
    ("message", "path", "old", "new"),
    [
        ("Log in", "mail.py", "pass\n", 'password = "quokkaZebra77"\n'),
        ("Log in", "tests/test_mail.py", "pass\n", 'password = "quokkaZebra77"\n'),
        ("Log in", "credentials.py", "pass\n", 'VALUE = "quokka"\n'),
        ("Remove the hardcoded password", "mail.py", 'VALUE = "quokka"\n', "VALUE = ask()\n"),
        ("Tidy", "mail.py", 'VALUE = "quokka"\n', 'VALUE = os.environ["VALUE"]\n'),
    ],
)
def test_a_secret_in_the_code_is_not_indexed(project, message, path, old, new):
    project.commit("Start", {path: old})
    project.commit(message, {path: new})
    project.do("learn", "-n", "1")
    assert commits(project, "--path", path) and not commits(project, "quokka")


def test_a_retired_fix_is_found_by_its_error_alone_and_marked_as_old(project):
    _, fix = with_fix(project)
    project.commit("Drop the client", {"net/client.py": None})
    project.do("learn")
    (hit,) = recall(project, ERROR)
    assert (hit["commit"], hit["old"]) == (fix, "its code is gone")
    assert "Old:      its code is gone" in project.do("recall", ERROR).out
    assert fix not in commits(project, "socket leak") + commits(project, "--path", "net/client.py")


def test_a_forgotten_fix_is_not_found_by_its_error(project):
    with_fix(project)
    project.do("learn")
    project.do("forget", project.rows("lessons")[0]["id"])
    assert recall(project, ERROR) == []


def test_for_a_path_a_lesson_comes_before_any_number_of_plain_changes(project):
    _, fix = with_fix(project)
    for number in range(12):
        project.commit(f"Add step {number}", {"net/client.py": FIXED + module(f"step{number}", lines=60)})
    project.do("learn")
    assert commits(project, "--path", "net/client.py")[0] == fix


def test_a_fix_that_the_branch_lacks_says_so_until_it_is_picked(project):
    cause, fix = with_fix(project)
    project.do("learn")
    assert recall(project, ERROR)[0]["on_branch"]
    project.git("checkout", "-q", "-b", "stable", cause)
    assert "not on this branch" in project.do("recall", ERROR).out
    project.git("cherry-pick", "-x", fix)
    assert recall(project, ERROR)[0]["on_branch"]
