"""When git fails, its words reach the user, and its empty output is never taken for an answer."""

import os
import sys

import pytest

from gitevolve.context.surroundings import read_surroundings
from gitevolve.core.errors import EvolveError
from gitevolve.git.commits import commit_graph, head_commit, is_ancestor, newest_graph, resolve_commits
from gitevolve.git.diffs import commit_changes, staged_change, tree_change, working_change
from gitevolve.git.edits import uncommitted_edits
from gitevolve.git.repo import GitError

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs a shell script as a program")
INDEX_READERS = {
    "staged": staged_change,
    "working": working_change,
    "one edit": lambda opened: uncommitted_edits(opened, ["a.py"]),
    "two edits": lambda opened: uncommitted_edits(opened, ["a.py", "b.py"]),
    "context": lambda opened: read_surroundings(opened, "", []),
}


def lose_object(repo, name):
    sha = repo.git("rev-parse", name)
    path = repo.path / ".git/objects" / sha[:2] / sha[2:]
    path.chmod(0o600)
    path.unlink()


@pytest.mark.parametrize("reader", INDEX_READERS)
def test_a_corrupt_index_is_an_error(repo, reader):
    repo.commit("Start", {"a.py": "a = 1\n"})
    repo.write({".git/index": b"not an index" * 10})
    with pytest.raises(GitError, match="index file corrupt"):
        INDEX_READERS[reader](repo.open())


def test_a_missing_blob_is_an_error_though_earlier_files_were_printed(repo):
    first = repo.commit("Start", {"a.py": "a = 1\n", "b.py": "b = 1\n"})
    second = repo.commit("Next", {"a.py": "a = 2\n", "b.py": "b = 2\n"})
    lose_object(repo, f"{first}:b.py")
    with pytest.raises(GitError):
        tree_change(repo.open(), first, second)
    with pytest.raises(GitError):
        staged_change(repo.open(), "HEAD^")
    assert list(commit_changes(repo.open(), [second])) == [None]


def test_a_damaged_branch_is_not_taken_for_an_unborn_one(repo):
    assert head_commit(repo.open()) is None
    repo.commit("Start", {"a.py": "a = 1\n"})
    repo.write({".git/refs/heads/main": ""})
    with pytest.raises(GitError):
        staged_change(repo.open())


def test_a_damaged_history_is_not_taken_for_a_short_one(repo):
    first, second, third = (repo.commit(name) for name in ("One", "Two", "Three"))
    opened = repo.open()
    assert not is_ancestor(opened, "1" * 40, third)
    with pytest.raises(EvolveError, match="names no commit"):
        resolve_commits(opened, ["nowhere..HEAD"])
    lose_object(repo, second)
    with pytest.raises(GitError):
        newest_graph(opened, third, 10)
    with pytest.raises(GitError):
        resolve_commits(opened, [f"{first}..{third}"])


def test_a_reader_may_leave_early(repo):
    repo.commit("Start", {"big.txt": "line\n" * 100_000})
    with repo.open().streaming("cat-file", "blob", "HEAD:big.txt") as output:
        assert output.readline() == b"line\n"


@pytest.mark.parametrize(
    "words",
    [
        "Schwerwiegend: Eigentümer\nAusnahme:\n\n\tgit config --add safe.directory /r\n".encode("latin-1"),
        "可疑的所有权\n请运行\n\n\tgit config --add safe.directory /r\n".encode("gbk"),
        b"warning: noise\n" * 50 + b"fatal: dubious ownership\nCall:\n\n\tgit config --add safe.directory /r\n",
    ],
    ids=["latin-1", "gbk", "after warnings"],
)
def test_an_error_keeps_its_cure_on_one_line(words):
    message = str(GitError(("-c", "a=b", "status"), words))
    assert message.startswith("git status failed: ") and message.endswith("git config --add safe.directory /r")
    assert "\n" not in message and "noise" not in message


def test_another_users_repository_names_the_cure(repo, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("LANGUAGE", "de")
    with pytest.raises(GitError, match=r"dubious ownership.*safe\.directory"):
        repo.open()


def test_the_users_log_encoding_changes_nothing(repo):
    sha = repo.commit("Naïve")
    repo.git("config", "i18n.logOutputEncoding", "UTF-16")
    assert repo.open().text("log", "-1", "--format=%s") == "Naïve"
    assert commit_graph(repo.open(), [sha]) == {sha: []}


@posix_only
@pytest.mark.parametrize("entry", [".", ""])
def test_a_git_in_the_repository_is_never_run(repo, monkeypatch, entry):
    repo.commit("Start", {"git": "#!/bin/sh\necho > ran\n"})
    (repo.path / "git").chmod(0o755)
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("PATH", entry + os.pathsep + os.environ["PATH"])
    assert staged_change(repo.open()).files == []
    assert not (repo.path / "ran").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux widens pipes")
def test_commits_are_read_when_a_pipe_cannot_be_widened(repo, monkeypatch):
    def refuse(*_):
        raise PermissionError

    sha = repo.commit("Start", {"a.py": "a = 1\n"})
    monkeypatch.setattr("fcntl.fcntl", refuse)
    (change,) = commit_changes(repo.open(), [sha])
    assert change.paths == ["a.py"]
