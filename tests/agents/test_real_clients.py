"""Real clients, cut off from the network. Each runs only if a variable names its executable; see docs/agents.md."""

import json
import os
import sys
from pathlib import Path

import pytest

from gitevolve.core.errors import read_errors

PROGRAMS = {name: os.environ.get(f"GITEVOLVE_TEST_{name.upper()}") for name in ("gemini", "claude", "codex")}
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}
CODEX_SETTINGS = """\
model = "canned"
model_provider = "canned"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.canned = {{name = "canned", base_url = "http://127.0.0.1:8123", wire_api = "responses"}}
projects."{project}".trust_level = "trusted"
"""
PROMPT = "Simplify read_header for a truncated upload"
GUARD = "    if len(header) < HEADER_SIZE:\n        raise TruncatedUpload(stream.name)\n"
CHECK, CURE = "python -B check.py", "TABLE = {'nb_NO': 'Norwegian'}\n"
REMOVAL = "".join(f"-{line}\n" for line in GUARD.splitlines())
PATCH = f"*** Begin Patch\n*** Update File: upload.py\n@@\n{REMOVAL}*** End Patch"
UNDOING_PATCH = ("exec_command", {"cmd": f"apply_patch <<'EOF'\n{PATCH}\nEOF\n"})
SAME_ERROR = "python -c \"{}['nb_NO']\""

either_scope = pytest.mark.parametrize("scope", [[], ["--user"]], ids=["project", "user"])


def needs(name):
    return pytest.mark.skipif(not PROGRAMS[name], reason=f"GITEVOLVE_TEST_{name.upper()} is not set")


@pytest.fixture
def project(taught, home):
    (home / ".gemini").mkdir()
    (home / ".gemini/settings.json").write_text(json.dumps(GEMINI_SETTINGS))
    (home / ".gemini/trustedFolders.json").write_text(json.dumps({str(taught.path): "TRUST_FOLDER"}))
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(CODEX_SETTINGS.format(project=taught.path))
    closing = "atexit.register(close_all_streams)\n"
    taught.commit("fix: close the streams when the program exits", {"upload.py": taught.read("upload.py") + closing})
    taught.evolve("remember", "Dates are stored in UTC")
    taught.commit("Add locales", {"locales.py": "TABLE = {}\n", "check.py": "import locales\nlocales.TABLE['nb_NO']\n"})
    return taught


def converse(repo, command, calls):
    """Each request to the model, as text. Each holds the whole conversation so far."""
    sealed = ("unshare", "--map-root-user", "--net", sys.executable, Path(__file__).with_name("canned_model.py"))
    done = repo.run(*sealed, *command, PROMPT, stdin=json.dumps(calls))
    requests = json.loads(done.stdout)
    assert len(requests) == len(calls) + 1, done.stderr
    return list(map(json.dumps, requests))


def first_to_hear(requests, text):
    return next((number for number, request in enumerate(requests) if text in request), None)


def assert_was_advised(repo, requests, edit, check):
    """`edit` and `check` count the calls up to the one that undid the fix, and the one to the server.

    The first call reads the file, and the one after `check` asks why.
    """
    assert "Most fixes in the last year of commits: upload.py (2)" in requests[0]
    assert first_to_hear(requests, f"upload.py:3-4: fix {repo.fix[:10]}") == 1
    assert first_to_hear(requests, "Lines: added 4") == check + 1
    assert "Dates are stored in UTC" in requests[0] and "Fix crash on a truncated upload" in requests[0]
    # The skill is offered by its path or by its description.
    assert "gitevolve/SKILL.md" in requests[0] or "memory of past fixes" in requests[0]
    assert first_to_hear(requests, f"this undoes the fix {repo.fix[:7]}") == edit
    assert first_to_hear(requests, "undoes_fix") == check
    assert repo.json("log")[0]["evidence"] == "uncommitted"
    assert not read_errors(repo.path / ".git/evolve")


def codex():
    # No one is there to approve the hooks in /hooks; this is the client's own option for automation.
    return PROGRAMS["codex"], "exec", "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"


def gemini():
    return PROGRAMS["gemini"], "--yolo", "-m", "gemini-2.5-pro", "-p"


@needs("gemini")
@either_scope
def test_gemini_receives_a_lesson_a_warning_and_a_cure(scope, project):
    project.evolve("agent", "install", "gemini", *scope)
    calls = [
        ("read_file", {"file_path": "upload.py", "start_line": 1, "end_line": 5}),
        ("replace", {"file_path": "upload.py", "instruction": "Simplify", "old_string": GUARD, "new_string": ""}),
        ("mcp_gitevolve_check", {}),
        ("mcp_gitevolve_why", {"target": "upload.py"}),
        ("run_shell_command", {"command": CHECK}),
        ("write_file", {"file_path": "locales.py", "content": CURE}),
        ("run_shell_command", {"command": CHECK}),
        ("run_shell_command", {"command": SAME_ERROR}),
    ]
    requests = converse(project, gemini(), calls)
    assert_was_advised(project, requests, edit=2, check=3)
    assert first_to_hear(requests, "Where: locales.py") == 8


@needs("gemini")
def test_a_teammate_without_gitevolve_can_still_work(project, monkeypatch):
    project.evolve("agent", "install", "gemini")
    folders = [folder for folder in os.get_exec_path() if not Path(folder, "git-evolve").exists()]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    requests = converse(project, gemini(), [("write_file", {"file_path": "new.py", "content": "A = 1\n"})])
    assert project.read("new.py") == "A = 1\n" and first_to_hear(requests, "Dates are stored") is None


@needs("claude")
@either_scope
def test_claude_receives_a_lesson_a_warning_and_a_cure(scope, project):
    project.evolve("agent", "install", "claude", *scope)
    upload, locales = str(project.path / "upload.py"), str(project.path / "locales.py")
    calls = [
        ("Read", {"file_path": upload}),
        ("Edit", {"file_path": upload, "old_string": GUARD, "new_string": ""}),
        ("mcp__gitevolve__check", {}),
        ("mcp__gitevolve__why", {"target": "upload.py"}),
        ("Bash", {"command": CHECK}),
        ("Read", {"file_path": locales}),
        ("Write", {"file_path": locales, "content": CURE}),
        ("Bash", {"command": CHECK}),
        ("Bash", {"command": SAME_ERROR}),
    ]
    requests = converse(
        project, [PROGRAMS["claude"], "--allowedTools=Read,Edit,Write,Bash,mcp__gitevolve", "-p"], calls
    )
    assert_was_advised(project, requests, edit=2, check=3)
    assert first_to_hear(requests, "Where: locales.py") == 9


@needs("claude")
def test_claude_hears_of_a_fix_with_its_edit_and_is_granted_nothing(project):
    project.evolve("agent", "install", "claude")
    upload = str(project.path / "upload.py")
    calls = [
        ("Read", {"file_path": upload, "limit": 2}),
        ("Edit", {"file_path": upload, "old_string": GUARD, "new_string": ""}),
    ]
    converse(project, [PROGRAMS["claude"], "--permission-mode=default", "--allowedTools=Read", "-p"], calls)
    assert GUARD in project.read("upload.py")
    requests = converse(project, [PROGRAMS["claude"], "--allowedTools=Read,Edit", "-p"], calls)
    assert first_to_hear(requests, "live in the lines that this edit replaces") == 2
    assert GUARD not in project.read("upload.py")


@needs("codex")
@either_scope
def test_codex_receives_a_lesson_and_a_warning_and_is_told_to_stop(scope, project):
    project.evolve("agent", "install", "codex", *scope)
    calls = [
        ("exec_command", {"cmd": "sed -n '1,5p' upload.py", "login": False}),
        UNDOING_PATCH,
        ("mcp__gitevolve.check", {}),
        ("mcp__gitevolve.why", {"target": "upload.py"}),
        *[("exec_command", {"cmd": CHECK, "login": False})] * 3,
    ]
    # Otherwise the first turn does not wait for the server.
    requests = converse(project, [*codex(), "--config", "mcp_servers.gitevolve.required=true"], calls)
    assert_was_advised(project, requests, edit=2, check=3)
    assert first_to_hear(requests, "three of your last five") == 7


@needs("codex")
def test_codex_hears_of_a_fix_with_its_patch(project):
    project.evolve("agent", "install", "codex")
    requests = converse(project, codex(), [UNDOING_PATCH])
    assert first_to_hear(requests, "live in the lines that this edit replaces") == 1
    assert GUARD not in project.read("upload.py")
