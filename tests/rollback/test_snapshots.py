"""What git does not store comes back too, and a damaged snapshot harms nothing but its own undo."""

import os
import stat

import pytest


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def list_modes(project):
    paths = (path for path in project.path.rglob("*") if ".git" not in path.parts)
    return {str(path.relative_to(project.path)): stat.filemode(path.lstat().st_mode) for path in paths}


def chmod(project, modes):
    for name, mode in modes.items():
        (project.path / name).chmod(mode)


def test_undo_brings_back_folders_with_their_permissions_under_any_umask(project):
    project.commit("Add more", {"emptied/only.py": "x = 1\n"})
    project.write({"private/keys/id": "secret\n", "team/notes": "ours\n", "emptied/only.py": None})
    project.write({"becomes_folder": None})
    project.write({"becomes_folder/inner.py": "x = 1\n"})
    (project.path / "becomes_folder/empty/deeper").mkdir(parents=True)
    chmod(project, {"private": 0o700, "private/keys": 0o710, "private/keys/id": 0o600, "team": 0o2775})
    chmod(project, {"emptied": 0o750, "becomes_folder": 0o700, "becomes_folder/empty": 0o1777})
    before = list_modes(project)

    os.umask(0o077)
    project.do("rollback")
    assert not (project.path / "private").exists()
    os.umask(0o022)
    project.do("rollback", "--undo")

    assert list_modes(project) == before


def test_a_rollback_keeps_private_what_it_rewrites(project):
    project.commit("Add a key", {"private/old": "one\n", "secret.env": "a=1\n"})
    project.commit("Rotate it", {"private/old": None, "private/new": "two\n", "secret.env": "a=2\n"})
    chmod(project, {"private": 0o700, "secret.env": 0o600})

    project.do("rollback")

    modes = list_modes(project)
    assert (modes["private"], modes["secret.env"]) == ("drwx------", "-rw-------")
    assert project.read("secret.env") == "a=1\n" and project.status() == []


def test_undo_opens_no_folder_that_was_closed_since(project):
    project.write({"becomes_file/new.py": "x = 1\n", "remade/key": "secret\n"})
    chmod(project, {"remade": 0o750})
    project.do("rollback")
    project.write({"remade/other.log": "ignored\n"})
    chmod(project, {"becomes_file": 0o700})

    project.do("rollback", "--undo")

    modes = list_modes(project)
    assert (modes["becomes_file"], modes["remade"]) == ("drwx------", "drwxr-x---")


def remove_object(project, name):
    sha = project.git("rev-parse", name)
    (project.path / ".git/objects" / sha[:2] / sha[2:]).unlink()


def filter_history(project, *options):
    project.git("stash", "clear")
    project.git("filter-repo", "--force", "--quiet", *options)


DAMAGES = {
    "commit pruned": lambda project, ref: remove_object(project, ref),
    "plan pruned": lambda project, ref: remove_object(project, f"{ref}^:plan.json"),
    "file pruned": lambda project, ref: remove_object(project, f"{ref}:draft.txt"),
    "one path kept": lambda project, ref: filter_history(project, "--path", "app.py"),
    "one path removed": lambda project, ref: filter_history(project, "--invert-paths", "--path", "old.py"),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_snapshot_is_explained_and_stops_no_later_rollback(project, damage):
    project.write({"draft.txt": "first try\n", "app.py": "first = 1\n"})
    (report,) = project.records("rollback")
    DAMAGES[damage](project, report["snapshot"])

    refusal = project.do("rollback", "--undo", code=1).err
    assert f"{report['snapshot']} cannot be undone" in refusal and "filter-repo" in refusal
    assert project.status() == []

    project.write({"app.py": "second = 1\n"})
    project.do("rollback")
    assert project.status() == []
    project.do("rollback", "--undo")
    assert project.read("app.py") == "second = 1\n"
