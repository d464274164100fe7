"""A cherry-pick, through the real hooks."""

import pytest

SKIP = {"GITEVOLVE_SKIP": "1"}


@pytest.fixture
def commits(installed):
    """A fix and its follow-up, which memory has not learned, with the release branch checked out."""
    installed.commit("Start", {"app.py": "rows = load_rows(handle)\n"}, env=SKIP)
    installed.git("branch", "release")
    fix = installed.commit("Fix the crash", {"app.py": "rows = load_rows(handle) or []\n"}, env=SKIP)
    follow_up = installed.commit(f"Keep the type\n\nFixes: {fix[:12]}", {"types.py": "Rows = list\n"}, env=SKIP)
    installed.git("switch", "-q", "release")
    return fix, follow_up


def test_a_pick_names_its_follow_up_unless_that_is_picked_with_it(installed, commits):
    fix, follow_up = commits

    alone = installed.run("git", "cherry-pick", fix).stderr
    installed.git("reset", "--hard", "HEAD^")
    together = installed.run("git", "cherry-pick", "-x", fix, follow_up).stderr

    assert f"app.py:1: this picks {fix[:10]}, which {follow_up[:10]} fixed on " in alone
    assert "Keep the type" in alone
    assert together == ""


def test_a_blocked_pick_can_be_acknowledged(installed, commits):
    fix, follow_up = commits
    installed.write({".git/evolve/config.toml": "[hooks]\nbackground = false\n[guard]\nblock = true\n"})
    installed.git("cherry-pick", "--no-commit", fix)

    refused = installed.run("git", "commit", "-m", "Take a change", code=1).stderr
    installed.git("commit", "-m", "Take a change", "--trailer", f"Evolve-Ack: {follow_up[:10]}")

    assert f"Evolve-Ack: {follow_up[:10]}" in refused
