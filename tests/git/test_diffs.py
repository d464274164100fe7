import os
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitevolve.classify.diffhash import diff_hash
from gitevolve.git.ancestry import Ancestry
from gitevolve.git.change import MAX_CHANGE_LINES, MAX_FILE_LINES
from gitevolve.git.diffs import commit_changes, staged_change, tree_change, working_change

LINES = ["a", "b", "", "--- a", "+++ b", "@@ -1 +1 @@", "diff --git a/x b/x", "\\ No newline", "x\ry", "x\fy", "é"]


def change_of(repo, sha):
    return next(commit_changes(repo.open(), [sha]))


@settings(max_examples=25)
@given(st.lists(st.sampled_from(LINES), max_size=25), st.lists(st.sampled_from(LINES), max_size=25))
def test_the_edits_turn_the_old_file_into_the_new(repo, old, new):
    opened = repo.open()

    def tree(lines):
        blob = opened.text("hash-object", "-w", "--stdin", stdin="".join(f"{line}\n" for line in lines))
        return opened.text("mktree", stdin=f"100644 blob {blob}\tfile\n")

    before, after = tree(old), tree(new)
    change, lines = tree_change(opened, before, after), list(old)
    for edit in (edit for file in change.files for edit in file.edits):
        start = max(edit.new_line - 1, 0)
        assert lines[start : start + len(edit.removed)] == edit.removed
        lines[start : start + len(edit.removed)] = edit.added
    assert lines == new


@pytest.mark.skipif(os.name == "nt", reason="these names cannot exist on Windows")
def test_odd_names_and_contents_stay_with_their_files(repo):
    names = ["a b/c.py", 'q"uote.py', "tab\t.py", "new\nline.py", "ünï.py", "x b/y.py", os.fsdecode(b"caf\xe9.py")]
    repo.commit("Start", {"link": "text\n", "gone.py": "old = 1\n"})
    repo.write({"link": None, "gone.py": None, "image.png": b"\x89PNG\0\0", "latin.py": b"name = 'caf\xe9'\n"})
    (repo.path / "link").symlink_to("target")
    sha = repo.commit("Odd", {name: f"value = {number}\n" for number, name in enumerate(names)})
    files = {file.path: file for file in change_of(repo, sha).files}
    assert [files[name].added for name in [*names[:-1], "caf\\xe9.py"]] == [[f"value = {n}"] for n in range(len(names))]
    assert files["image.png"].binary and files["latin.py"].added == ["name = 'caf\\xe9'"]
    assert (files["link"].status, files["link"].removed, files["link"].added) == ("T", ["text"], ["target"])


def test_the_users_diff_settings_change_nothing(repo):
    repo.commit("Start", {"a.py": "one\n\ntwo\n"})
    repo.stage({"a.py": "one\n\nthree\n"})
    plain = staged_change(repo.open())
    settings = {
        "color.ui": "always",
        "diff.noprefix": "true",
        "diff.external": "false",
        "diff.suppressBlankEmpty": "true",
    }
    for key, value in settings.items():
        repo.git("config", key, value)
    assert staged_change(repo.open()) == plain and plain.files[0].added == ["three"]


def test_a_huge_change_is_read_in_part_and_does_not_spill_into_the_next(repo):
    line = "raise TypeError('failed')  # and some padding\n"
    huge = repo.commit("Huge", {"a.py": line * 250_000, "z.py": "last = 1\n"})
    small = repo.commit("Small", {"b.py": "b = 1\n"})
    first, second = commit_changes(repo.open(), [huge, small])
    assert first.truncated and first.paths == ["a.py", "z.py"] and 0 < len(first.files[0].added) <= MAX_FILE_LINES
    assert not second.truncated and second.files[0].added == ["b = 1"]
    assert diff_hash(tree_change(repo.open(), None, huge)) == diff_hash(first)
    (answer,) = repo.json("classify", huge)
    assert answer["truncated"] and answer["significant"] and f"{MAX_CHANGE_LINES:,}" in answer["reason"]


def test_uncommitted_work_counts_each_file_once_and_leaves_the_index_alone(repo):
    repo.commit("Start", {"a.py": "1\n", ".gitignore": "*.log\n"})
    repo.stage({"a.py": "2\n"})
    repo.write({"a.py": "3\n", "new.py": "4\n", "noise.log": "5\n"})
    index = (repo.path / ".git/index").read_bytes()
    assert [(file.path, file.added) for file in working_change(repo.open()).files] == [
        ("a.py", ["3"]),
        ("new.py", ["4"]),
    ]
    assert (repo.path / ".git/index").read_bytes() == index


def test_the_diff_hash_keeps_whitespace_and_ignores_position(repo):
    def hash_of(before, after, name="a.py"):
        repo.commit("Before", {name: before})
        return diff_hash(change_of(repo, repo.commit("After", {name: after})))

    assert hash_of("x\ny\n", "x\nz\n") == hash_of("p\nq\nr\ny\n", "p\nq\nr\nz\n")
    assert hash_of("x\n", "  x\n") != hash_of("  x\n", "x\n")
    assert hash_of("x\n", "y\n") != hash_of("x\n", "y\n", "b.py")
    assert hash_of(b"\0a", b"\0b") != hash_of(b"\0a", b"\0c")
    assert hash_of("x\n", "x\n") is None


@given(st.randoms(use_true_random=False))
def test_ancestry_agrees_with_a_plain_walk(chance: random.Random):
    graph, reach = {}, {}
    for name in map(str, range(25)):
        graph[name] = chance.sample(sorted(graph), min(len(graph), chance.choice([0, 1, 1, 1, 2, 3])))
        reach[name] = {name}.union(*(reach[parent] for parent in graph[name]))
    ancestry = Ancestry(None, graph)
    assert {new: {old for old in graph if ancestry.precedes(old, new)} for new in graph} == reach
