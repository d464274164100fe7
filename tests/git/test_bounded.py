"""A change of any size is read within limits, says what was left out, and never shows half of something."""

import os
import random
import shutil
import stat

import pytest

from gitevolve.git import bounded
from gitevolve.git.change import ADVISORY, BINDING
from gitevolve.git.diffs import read_changes, staged_change, tree_change, working_change
from gitevolve.git.edits import uncommitted_edits
from gitevolve.git.scratch import keep_working_tree, rehearsing, with_kept_trees
from gitevolve.rollback.modes import choose_mode
from gitevolve.rollback.perform import roll_back

SMALL = ADVISORY._replace(
    listed_files=8, files=4, file_bytes=2_000, total_bytes=20_000, file_lines=40, lines=100, cpu_seconds=30
)
CHECK = "    if not words: return None\n"
FIXED = f"def parse(words):\n{CHECK}    return words[0]\n"
UNDONE = FIXED.replace(CHECK, "")


def numbered(count, word="value"):
    return "".join(f"{word}_{number} = {number}\n" for number in range(count))


def read(repo, limits=SMALL, **options):
    change = staged_change(repo.open(), "HEAD", limits, **options)
    return change, {file.path: file for file in change.files}


@pytest.mark.parametrize("limits", [ADVISORY, BINDING])
def test_an_ordinary_change_reads_the_same_with_limits_as_without(repo, limits):
    start = {"a.py": FIXED, "old.py": numbered(9), "moved.py": numbered(20, "moved"), "gone.py": "x\n", "i.png": b"\0"}
    repo.commit("Start", start)
    repo.write({"a.py": UNDONE, "old.py": None, "new [1].py": numbered(9), "gone.py": None, "i.png": b"\0\1"})
    repo.stage({"moved.py": None, "edited.py": numbered(21, "moved"), "né.py": "y\n"})
    assert read(repo, limits)[0] == staged_change(repo.open())


def test_a_small_edit_is_read_beside_a_file_that_is_too_large(repo):
    repo.commit("Start", {"data.csv": numbered(500), "image.png": b"\0" * 3_000, "z.py": FIXED})
    repo.stage({"data.csv": numbered(501), "image.png": b"\0" * 4_000, "z.py": UNDONE})
    change, files = read(repo)
    assert files["z.py"].removed == [CHECK.rstrip()] and not files["data.csv"].edits
    assert files["image.png"].binary and change.unread_note == "data.csv was not read in full"
    assert not read(repo, BINDING)[0].truncated


@pytest.mark.parametrize("listing_bytes", [bounded.MAX_LISTING_BYTES, 1_000])
def test_an_edit_is_read_before_many_added_files(repo, monkeypatch, listing_bytes):
    monkeypatch.setattr(bounded, "MAX_LISTING_BYTES", listing_bytes)
    repo.commit("Start", {"z.py": FIXED})
    repo.stage({"z.py": UNDONE} | {f"vendor/{number}.py": f"x = {number}\n" for number in range(30)})
    change, files = read(repo)
    assert files["z.py"].removed and len(change.files) + change.unlisted == 31
    assert len(change.files) <= SMALL.listed_files and change.unread_note.endswith("files were not read in full")


def test_favourites_are_read_first(repo):
    repo.commit("Start", {"z.py": FIXED} | {f"{number}.py": "x = 1\n" for number in range(30)})
    repo.stage({"z.py": UNDONE} | {f"{number}.py": "x = 2\n" for number in range(30)})
    assert "z.py" not in read(repo)[1]
    assert read(repo, favourites=lambda: {"z.py"})[1]["z.py"].removed


def test_mass_renames_leave_nothing_unread(repo):
    rest = {f"old/{number}.py": f"x = {number}\n" for number in range(30)}
    repo.commit("Start", {"old/z.py": FIXED + numbered(9)} | rest)
    repo.git("mv", "old", "new")
    repo.stage({"new/z.py": UNDONE + numbered(9)})
    change, files = read(repo)
    assert not change.truncated and (files["new/z.py"].old_path, files["new/z.py"].added) == ("old/z.py", [])


def test_a_renamed_file_never_reads_as_new_because_its_old_name_was_left_out(repo):
    repo.commit("Start", {f"old/{number}.py": numbered(9, f"name{number}") for number in range(30)})
    shutil.rmtree(repo.path / "old")
    repo.stage({f"new/{number}.py": numbered(10, f"name{number}") for number in range(30)})
    change, _ = read(repo)
    assert change.truncated and not [file for file in change.files if file.status in "AD" and file.edits]


@pytest.mark.parametrize("padding", [60, 300], ids=["past the lines that are read", "in a file too large"])
def test_lines_that_move_into_or_out_of_the_unread_part_are_not_shown(repo, padding):
    call = "result = eval(text_from_user)\n"
    repo.commit("Start", {"a.py": FIXED, "b.py": "b = 1\n", "big.py": numbered(padding) + call, "c.py": "c = 1\n"})
    repo.stage({"a.py": UNDONE, "b.py": f"b = 1\n{call}", "big.py": numbered(padding, "other") + CHECK, "c.py": ""})
    _, files = read(repo)
    assert [path for path, file in files.items() if file.edits] == ["c.py"]
    assert files["a.py"].truncated and files["b.py"].truncated


def test_a_file_that_takes_git_too_long_is_given_up(repo):
    chance = random.Random(1)
    old, new = ("".join(chance.choices(["a\n", "b\n", "c\n"], k=500_000)) for _ in range(2))
    repo.commit("Start", {"slow.txt": old, "z.py": FIXED})
    repo.stage({"slow.txt": new, "z.py": UNDONE})
    _, files = read(repo, ADVISORY)
    assert files["z.py"].removed and files["slow.txt"].truncated and files["slow.txt"].hunks is None


def test_a_binding_check_reads_a_long_commit_whole(repo):
    sha = repo.commit("Start", {"a.py": numbered(3_000)})
    (change,) = read_changes(repo.open(), [sha], BINDING)[1]
    assert not change.truncated and len(change.files[0].added) == 3_000


def test_an_agents_edit_to_a_large_file_is_named_as_unread(repo):
    large = "x" * (ADVISORY.file_bytes + 1)
    repo.commit("Start", {"was.csv": large, "a.py": FIXED, ".gitignore": "*.log\n"})
    repo.write({"was.csv": "small\n", "new.csv": large, "big.log": large, "a.py": UNDONE})
    opened = repo.open()
    assert uncommitted_edits(opened, ["was.csv"]).unread_note == "was.csv was not read in full"
    change = uncommitted_edits(opened, ["a.py", "new.csv", "big.log", "absent.py"])
    assert change.files[0].removed and change.unread_note == "new.csv was not read in full"


def test_an_agents_edit_to_a_renamed_file_shows_only_what_changed(repo):
    repo.commit("Start", {"old.py": FIXED + numbered(9)})
    repo.git("mv", "old.py", "new.py")
    repo.write({"new.py": UNDONE + numbered(9)})
    (file,) = uncommitted_edits(repo.open(), ["new.py"]).files
    assert (file.old_path, file.removed, file.added) == ("old.py", [CHECK.rstrip()], [])


def git_files(repo):
    return {path: path.read_bytes() for path in (repo.path / ".git").rglob("*") if path.is_file()}


@pytest.mark.parametrize("writable", [True, False])
def test_reading_the_work_tree_writes_nothing(repo, writable):
    repo.git("config", "core.splitIndex", "true")
    repo.commit("Start", {"a.py": FIXED})
    repo.write({"a.py": UNDONE, "secret.env": "KEY=1\n"})
    before = git_files(repo)
    folders = [repo.path / ".git", *(path for path in (repo.path / ".git").rglob("*") if path.is_dir())]
    for folder in folders:
        folder.chmod(stat.S_IRWXU if writable else stat.S_IRUSR | stat.S_IXUSR)
    try:
        assert working_change(repo.open()).paths == ["a.py", "secret.env"]
        assert working_change(repo.open(), BINDING).paths == ["a.py", "secret.env"]
        assert uncommitted_edits(repo.open(), ["secret.env"]).files[0].added == ["KEY=1"]
    finally:
        for folder in folders:
            folder.chmod(stat.S_IRWXU)
    assert git_files(repo) == before


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="needs a file that cannot be read")
def test_a_file_that_cannot_be_read_is_not_taken_for_unchanged(repo):
    repo.commit("Start", {"a.py": FIXED})
    repo.write({"a.py": UNDONE})
    (repo.path / "a.py").chmod(0)
    assert working_change(repo.open()).unread_note == "a part of the change was not read in full"


def test_a_rehearsed_rollback_leaves_no_objects_and_can_move_no_ref(repo):
    repo.commit("Start", {"a.py": FIXED})
    repo.write({"secret.env": "KEY=1\n"})
    before = repo.git("count-objects")
    with rehearsing(repo.open()) as rehearsal:
        assert "secret.env" in str(roll_back(rehearsal, None, choose_mode(rehearsal.config, None), "", True).as_json())
        assert rehearsal.ask("update-ref", "refs/heads/other", "HEAD") is None
    assert repo.git("count-objects") == before


def test_a_kept_tree_is_outside_the_repositorys_objects(repo):
    head = repo.commit("Start", {"a.py": FIXED})
    repo.write({"secret.env": "KEY=1\n"})
    tree = keep_working_tree(repo.open())
    assert tree_change(with_kept_trees(repo.open()), head, tree).paths == ["secret.env"]
    assert repo.open().ask("cat-file", "-e", repo.git("hash-object", "secret.env")) is None
