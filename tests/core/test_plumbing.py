import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.core.errors import ERROR_LOG_BYTES, EvolveError, read_errors, swallowing
from gitevolve.core.lock import Busy, locked
from gitevolve.core.programs import command_words, run_program
from gitevolve.core.text import printable


@given(st.text())
def test_no_text_can_drive_a_terminal(text):
    shown = printable(f"\x1b[2J{text}\x1b]0;title\x07\x9b")
    assert not any(ord(char) < 32 or 127 <= ord(char) < 160 for char in shown if char not in "\n\t")
    assert printable(shown) == shown


def test_the_error_log_is_bounded_and_keeps_the_newest(tmp_path):
    for number in range(1500):
        with swallowing(tmp_path / "state", "worker"):
            raise EvolveError(f"failure {number} {'x' * 200}", "try again")
    assert sum(path.stat().st_size for path in (tmp_path / "state").iterdir()) < 2.1 * ERROR_LOG_BYTES
    assert read_errors(tmp_path / "state")[-1]["cause"].startswith("failure 1499")


def test_a_lock_has_one_holder(tmp_path):
    with locked(tmp_path / "lock", 0), pytest.raises(Busy), locked(tmp_path / "lock", 0):
        pass
    with locked(tmp_path / "lock", 0):
        pass


def test_a_program_gets_no_shell_and_has_a_deadline(tmp_path):
    echo = [sys.executable, "-c", "import sys; print(sys.argv[1:])"]
    assert run_program(echo + command_words("$HOME ';' *"), tmp_path, 60).stdout.strip() == "['$HOME', ';', '*']"
    with pytest.raises(EvolveError, match="timed out"):
        run_program([sys.executable, "-c", "import time; time.sleep(60)"], tmp_path, 0.2)
    with pytest.raises(EvolveError, match="cannot find the program"):
        run_program(["no-such-program"], tmp_path, 1)
