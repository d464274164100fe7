"""What an agent's start keeps of its walk through history."""

import pytest

from gitevolve.context.coaching.known_ancestors import FILE, read_known_ancestors, save_known_ancestors
from gitevolve.git.repo import open_repo


def test_known_ancestors_hold_only_for_the_tip_and_its_descendants(repo):
    commits = []
    for number in range(3):
        repo.commit(f"Step {number}", {"a.py": f"STEP = {number}\n"})
        commits.append(repo.head())
    older, tip, newer = commits
    opened = open_repo(repo.path)
    assert read_known_ancestors(opened, tip) == set()
    save_known_ancestors(opened, tip, {older, tip})
    assert read_known_ancestors(opened, tip) == {older, tip}
    assert read_known_ancestors(opened, newer) == {older, tip}
    assert read_known_ancestors(opened, older) == set()


@pytest.mark.parametrize("first_line", [b"", b"\xff\x00", b"--help", b"1" * 40])
def test_a_damaged_file_or_a_pruned_tip_gives_no_ancestors(repo, first_line):
    repo.commit("Start", {"a.py": "STEP = 0\n"})
    opened = open_repo(repo.path)
    opened.state_dir.mkdir(exist_ok=True)
    (opened.state_dir / FILE).write_bytes(first_line + b"\n" + b"2" * 40)
    assert read_known_ancestors(opened, repo.head()) == set()
