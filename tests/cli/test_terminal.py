"""Wrapping, colour, the pager and progress, on a real terminal."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.core.wrapping import count_columns, wrap_line, wrap_text

pty = pytest.importorskip("pty")

PATH = "src/a-long-folder-name/and-another-one/the_parser_module.py"
TEXT = f"Never call `eval(text, {{}}, {{}}) or None` on what a user sends to {PATH} at any time of the day or night"
PIECES = ["word", "a-b/c.py", "`x + y`", "Evolve-Ack: 12ab", "日本語", "x" * 50]
RED = "\x1b[31m"
SLOW = """
import time
from gitevolve.cli.output import progress_bar, say
with progress_bar("Quick"):
    pass
with progress_bar("Slow") as advance:
    advance(3, 1200)
    time.sleep(3)
    say("Done")
"""


def on_terminal(repo, *command, with_stderr=False, **variables):
    """Return what a terminal is sent. On a busy machine, stderr may show progress for any command."""
    screen, terminal = pty.openpty()
    env = {name: value for name, value in os.environ.items() if name not in ("NO_COLOR", "LESS")}
    env |= {"COLUMNS": "50", "TERM": "xterm", "PAGER": "cat", **variables}
    stderr = terminal if with_stderr else subprocess.DEVNULL
    shown = b""
    with subprocess.Popen(command, cwd=repo.path, env=env, stdin=subprocess.DEVNULL, stdout=terminal, stderr=stderr):
        os.close(terminal)
        # Linux ends a terminal's output with an error.
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    return shown.decode().replace("\r\n", "\n")


@given(
    st.lists(st.sampled_from(PIECES)),
    st.integers(1, 60),
)
def test_wrapping_keeps_every_piece_whole_and_fills_the_width(pieces, width):
    lines = wrap_line(" ".join(pieces), width)
    assert " ".join(lines) == " ".join(pieces)
    for line in lines:
        assert count_columns(line) <= width or line in pieces
    for piece in set(pieces):
        assert sum(line.count(piece) for line in lines) == pieces.count(piece)


def test_wrapping_keeps_indentation_and_a_command_at_the_end():
    assert wrap_text("  one two three\nfour", 10) == "  one two\n    three\nfour"
    assert wrap_text("To undo: git evolve rollback --undo", 30) == "To undo:\n  git evolve rollback --undo"


def test_a_long_word_takes_room_from_the_margin():
    assert wrap_line("a/long/path.py and more", 16, " " * 8, start="Where:  ") == [
        "Where:",
        "  a/long/path.py",
        "        and more",
    ]


def test_a_terminal_gets_wrapped_lines_and_a_pipe_whole_ones(repo):
    repo.evolve("remember", TEXT, "--path", PATH)
    lines = on_terminal(repo, "git", "evolve", "lessons", NO_COLOR="1").split("\n")
    assert [line.split()[-1] for line in lines if len(line) > 50] == [PATH, PATH]
    assert any("`eval(text, {}, {}) or None`" in line for line in lines)
    assert TEXT[:80] in repo.evolve("lessons", env={"COLUMNS": "50"}).stdout


def test_colour_follows_git_and_no_color(repo):
    repo.commit("Add the cache", {"cache.py": "size = compute_size(1000)\n"})
    repo.commit("Grow the cache", {"cache.py": "size = compute_size(9000)\n"})
    repo.git("revert", "--no-edit", "HEAD")
    repo.evolve("learn")
    assert f"{RED}- size" in on_terminal(repo, "git", "evolve", "lessons")
    assert "\x1b[34m- size" in on_terminal(repo, "git", "-c", "color.diff.old=blue", "evolve", "lessons")
    assert RED not in on_terminal(repo, "git", "evolve", "lessons", NO_COLOR="1")
    assert RED not in on_terminal(repo, "git", "-c", "color.ui=never", "evolve", "lessons")
    assert RED in repo.git("-c", "color.ui=always", "evolve", "lessons")
    assert "\x1b" not in repo.evolve("lessons").stdout


@pytest.mark.parametrize(
    ("command", "variables", "mark"),
    [
        ("git evolve lessons", {}, "core "),
        ("git evolve lessons", {"GIT_PAGER": "sed 's/^/variable /'"}, "variable "),
        ("git --no-pager evolve lessons", {}, ""),
        ("git -c pager.evolve=false evolve lessons", {}, ""),
        ("git -c pager.evolve='sed s/^/own/' evolve lessons", {}, "own"),
        ("git config pager.evolve 'sed s/^/own/'; git-evolve lessons", {}, "own"),
        ("git evolve lessons --json", {}, ""),
        ("git evolve lessons", {"GIT_PAGER": "no-such-pager"}, ""),
    ],
)
def test_the_pager_is_the_one_that_git_would_use(repo, command, variables, mark):
    repo.evolve("remember", "Zebra")
    repo.git("config", "core.pager", "sed 's/^/core /'")
    shown = on_terminal(repo, "sh", "-c", command, NO_COLOR="1", **variables)
    (line,) = [line for line in shown.split("\n") if "Zebra" in line]
    assert [word for word in ("core ", "variable ", "own") if word in line] == ([mark] if mark else [])


def test_only_slow_work_shows_progress(repo):
    shown = on_terminal(repo, sys.executable, "-c", SLOW, with_stderr=True)
    assert "Slow" in shown and "3/1,200" in shown and "Quick" not in shown
    assert shown.endswith("Done\n")
