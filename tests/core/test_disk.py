"""Permissions in a shared repository, with git as the oracle, and files that another process has open."""

import os
import stat
from pathlib import Path

import pytest

from gitevolve.core import disk
from gitevolve.core.files import replace_file
from gitevolve.core.jsonl import append_line, read_lines
from gitevolve.core.lock import locked


@pytest.fixture(params=[0o022, 0o077])
def umask(request):
    before = os.umask(request.param)
    yield
    os.umask(before)


def mode(path):
    return oct(stat.S_IMODE(path.stat().st_mode))


@pytest.mark.parametrize(
    "value",
    ["", "=", "= umask", "= 1", "= 2", "= Yes", "= group", "= everybody", "= 0640", "= 0600", "= 777"],
)
def test_what_we_make_has_the_permissions_of_what_git_makes(repo, umask, value):
    repo.write({".git/config": repo.read(".git/config") + f"[core]\nsharedRepository {value}\n"})
    head = repo.commit("One")
    repo.git("update-ref", "refs/new/ref", head)
    state_dir, ref = repo.open().state_dir, repo.path / ".git/refs/new/ref"
    replace_file(state_dir / "folder/file", "text")
    with locked(state_dir / "lock", 0):
        assert mode(state_dir / "folder/file") == mode(state_dir / "lock") == mode(ref)
    assert mode(state_dir) == mode(state_dir / "folder") == mode(ref.parent)


def test_a_whole_installation_is_open_to_the_group(repo, umask):
    repo.git("config", "core.sharedRepository", "group")
    repo.write({".git/evolve/config.toml": "hooks.background = false"})
    repo.commit("One", {"app.py": "x = 1\n"})
    repo.evolve("install")
    repo.evolve("remember", "Parse it instead", "--avoid", "eval(")
    repo.commit("Two", {"app.py": "x = eval(text)\n"})
    ours = [*(repo.path / ".git").glob("evolve/**/*"), repo.path / ".git/evolve", repo.path / ".git/hooks/post-commit"]
    assert [path.name for path in ours if path.stat().st_mode & 0o060 != 0o060] == []


def test_files_outside_the_git_directory_are_not_shared(repo, umask):
    repo.git("config", "core.sharedRepository", "0666")
    replace_file(repo.open().root / "ours", "text")
    repo.write({"theirs": "text"})
    assert mode(repo.path / "ours") == mode(repo.path / "theirs")


def refuse_moves(monkeypatch, times):
    """Make `Path.replace` fail as it does on Windows while the file is open."""
    refusals, replace = iter(range(times)), Path.replace

    def replace_unless_open(path, target):
        if next(refusals, None) is not None:
            raise PermissionError(13, "in use")
        return replace(path, target)

    monkeypatch.setattr(disk, "IS_WINDOWS", True)
    monkeypatch.setattr(Path, "replace", replace_unless_open)


def test_a_file_is_replaced_once_its_reader_lets_go(tmp_path, monkeypatch):
    refuse_moves(monkeypatch, 3)
    replace_file(tmp_path / "file", "new")
    assert (tmp_path / "file").read_text() == "new"


def test_a_full_log_that_is_open_loses_no_line(tmp_path, monkeypatch):
    refuse_moves(monkeypatch, 1)
    for number in range(3):
        append_line(tmp_path / "log", f'{{"n": {number}}}', max_bytes=1)
    assert [entry["n"] for entry in read_lines(tmp_path / "log")] == [0, 1, 2]
