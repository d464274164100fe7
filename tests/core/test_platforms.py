"""What differs between systems. The tests that need no git are the ones to run with Windows' Python under Wine."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gitevolve.agents.adapters import ADAPTERS, read_folder
from gitevolve.agents.moments import Edited, Ran
from gitevolve.core.errors import EvolveError
from gitevolve.core.executables import find_on_path
from gitevolve.core.programs import find_program, run_program
from gitevolve.install.client_json import with_hooks, without_hooks
from gitevolve.install.clients import CLIENTS, make_hook_entries

IS_WINDOWS = sys.platform == "win32"
HEARTBEAT = "import time\nfor _ in range(600):\n open('beats', 'a').write('.'); time.sleep(0.05)"
PARENT = f"""
import os, subprocess, sys, time
subprocess.Popen([sys.executable, "-c", {HEARTBEAT!r}])
while not os.path.exists("beats"):
    time.sleep(0.01)
time.sleep(int(sys.argv[1]))
"""


def write_program(folder, name):
    path = folder / (f"{name}.cmd" if IS_WINDOWS else name)
    folder.mkdir(exist_ok=True)
    path.touch(0o755)
    return path


def test_a_program_in_the_current_folder_is_never_taken_for_one_on_path(tmp_path, monkeypatch):
    write_program(tmp_path, "lint")
    local = write_program(tmp_path, "local")
    real = write_program(tmp_path / "bin", "lint")
    monkeypatch.setenv("PATH", os.pathsep.join(["", ".", str(real.parent)]))

    assert find_on_path("lint") == str(real)
    assert find_on_path("local") is None
    assert Path(find_program("./local", tmp_path)) == local


@pytest.mark.parametrize("hangs", [True, False])
def test_a_grandchild_ends_with_its_command(tmp_path, hangs):
    if hangs:
        with pytest.raises(EvolveError, match="timed out"):
            run_program([sys.executable, "-c", PARENT, "60"], tmp_path, 3, stdin="unread " * 100_000)
    else:
        assert run_program([sys.executable, "-c", PARENT, "0"], tmp_path, 60).code == 0
    beats = tmp_path / "beats"
    beats.touch()
    time.sleep(0.1)
    size = beats.stat().st_size
    time.sleep(0.3)
    assert beats.stat().st_size == size


def test_pipes_carry_any_script_under_any_code_page():
    script = "import sys, gitevolve.core.encoding as e; e.set_stream_encodings(); print(input(), ascii(input()))"
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, "-c", script], input="修复\nЖ\n".encode(), capture_output=True, env=windows)
    assert done.stdout.decode().strip() == "修复 '\\u0416'"


def test_cursors_roots_lose_their_slash_on_windows_alone(monkeypatch):
    edit = {"hook_event_name": "postToolUse", "tool_name": "Write", "tool_input": {"file_path": "/C:/work/app.py"}}
    monkeypatch.setattr(sys, "platform", "win32")
    assert read_folder({"workspace_roots": ["/c:/work"]}) == "c:/work"
    assert ADAPTERS["cursor"].read(edit) == Edited(["C:/work/app.py"])
    monkeypatch.setattr(sys, "platform", "linux")
    assert read_folder({"workspace_roots": ["/c:/work"]}) == "/c:/work"


def test_claude_codes_powershell_tool_is_read_as_a_command():
    call = {"tool_name": "PowerShell", "tool_input": {"command": "npm test"}}
    failure = call | {"hook_event_name": "PostToolUseFailure", "error": "Exit code 1\r\nTypeError: x"}
    assert ADAPTERS["claude"].read(failure) == Ran("npm test", True, "TypeError: x", "")
    assert ADAPTERS["claude"].read(call | {"hook_event_name": "PostToolUse"}) == Ran("npm test", False, "", "")


def test_settings_from_before_the_powershell_tool_are_upgraded_and_removed():
    entries = make_hook_entries(CLIENTS["claude"], shared=True)
    current = with_hooks("", entries, versioned=False)
    former = current.replace("^(Bash|PowerShell)$", "^Bash$").replace("|PowerShell", "").replace("^(Read|", "^(")
    former = former.replace('"timeout": 15', '"timeout": 40')

    upgraded = with_hooks(former, entries, versioned=False)

    assert "PowerShell" in upgraded
    assert json.loads(upgraded) == json.loads(current.replace('"timeout": 15', '"timeout": 40'))
    assert with_hooks(upgraded, entries, versioned=False) == upgraded
    assert without_hooks(former) == without_hooks(upgraded) == ""


@pytest.mark.skipif(not shutil.which("localedef"), reason="needs glibc's localedef")
def test_a_latin1_locale_keeps_file_names_and_typed_words(repo, tmp_path):
    if repo.run("localedef", "-i", "en_US", "-f", "ISO-8859-1", tmp_path / "latin1", code=None).returncode:
        pytest.skip("needs the locales' sources")
    latin1 = {"LOCPATH": str(tmp_path), "LC_ALL": "latin1"}
    repo.commit("Start", {"né.py": "a = 1\n"})
    repo.write({"né.py": "a = 2\n"})

    repo.evolve("rollback", "--reason", os.fsdecode(b"The caf\xe9 page hangs"), env=latin1)

    assert repo.read("né.py") == "a = 1\n"
    assert "The café page hangs" in repo.evolve("lessons", env=latin1).stdout
