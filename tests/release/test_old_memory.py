"""What a release left on disk opens whole, and still guards, undoes and syncs."""

import json
import shutil
import subprocess

import anyio
import pytest
from mcp import Client, StdioServerParameters

from agent_payloads import CLIENTS, Claude
from gitevolve.memory.events.lesson_events import EDITION
from release import promises, story
from sandbox import Sandbox

EVENT_TYPES = {"outcome", "link", "lesson", "verdict", "rewound", "proposal", "decision", "tombstone", "unheard_of"}
HOOK_FILES = {
    "claude": ".claude/settings.json",
    "gemini": ".gemini/settings.json",
    "codex": ".codex/hooks.json",
    "cursor": ".cursor/hooks.json",
}
MCP_TOOLS = {
    "recall": {"query", "paths", "limit", "folder"},
    "check": {"staged", "folder"},
    "context": {"query", "paths", "budget", "folder"},
    "remember": {"text", "paths", "avoid", "folder"},
    "proposals": {"folder"},
    "awaiting_lessons": {"limit", "folder"},
    "submit_lesson": {"id", "title", "symptom", "cause", "remedy", "skip", "folder"},
}


def journal_lines(box):
    """Returns the journal's lines, read by git alone."""
    paths = box.git("ls-tree", "-r", "--name-only", "refs/notes/evolve").split()
    files = [f"refs/notes/evolve:{path}" for path in paths if path.endswith(".jsonl")]
    return set(box.git("show", *files).splitlines())


def warnings_of(box, ask, files):
    box.write(files)
    box.git("add", *files)
    (report,) = ask("check")
    box.git("reset", "-q", "--hard")
    return [(warning["type"], warning["commit"]) for warning in report["warnings"]]


def assert_guards_shared_work(box, ask, release):
    assert warnings_of(box, ask, {"client.py": story.LEAKY}) == [("undoes_fix", release.ids["fix"])]
    assert warnings_of(box, ask, {"pool.py": story.HUGE_POOL}) == [("repeats_failure", release.ids["failure"])]
    rewrapped = story.HUGE_POOL.replace("(\n        s", "(s").replace(",\n        ", ", ").replace(",\n    )", ")")
    assert warnings_of(box, ask, {"pool.py": rewrapped}) == [("repeats_failure", release.ids["failure"])]
    assert ("breaks_rule", None) in warnings_of(box, ask, {"bill.py": "due = round(total)\n"})


@pytest.mark.parametrize("index", ["kept", "deleted"])
def test_it_opens_whole_and_guards(old, release, ask, run, index):
    if index == "deleted":
        (old.path / ".git/evolve/index.sqlite").unlink()
    written = journal_lines(old)
    assert {json.loads(line)["type"] for line in written} >= EVENT_TYPES

    assert promises.answers(ask) == release.lines("answers.txt")
    opened = set(run(["export"])[1].splitlines())
    assert opened >= written
    added = [json.loads(line) for line in opened - written]
    assert {(event["type"], event["edition"]) for event in added} == {("lesson", EDITION)}
    assert release.ids["fix"] in [event["commit"] for event in added]
    assert ask("recall", "socket leak on timeout")[0]["commit"] == release.ids["fix"]
    assert_guards_shared_work(old, ask, release)
    assert warnings_of(old, ask, {"retry.py": story.ENDLESS_RETRY}) == [("repeats_failure", None)]
    assert ask("config", "validate.commands")[0]["value"] == ["git version"]

    ask("learn")
    assert journal_lines(old) == opened, "what the release learned or purged is not learned again"
    assert ask("status")[0]["errors"] == []
    old.git("fsck", "--strict")


def test_its_rollback_can_be_undone(old, ask):
    ask("rollback", "--undo")
    assert (old.read("retry.py"), old.read("notes.txt")) == (story.ENDLESS_RETRY, "Untracked work\n")
    assert old.git("stash", "list") == ""


def test_its_remote_serves_a_new_clone_and_its_own(old, release, ask, tmp_path, monkeypatch):
    remote = Sandbox(tmp_path / "remote.git")
    shared = journal_lines(remote)
    shutil.rmtree(tmp_path / "home/.local")
    clone = remote.clone(tmp_path / "clone")
    monkeypatch.chdir(clone.path)
    ask("sync")
    assert journal_lines(clone) >= shared
    assert_guards_shared_work(clone, ask, release)
    ask("remember", "Pin every dependency")
    ask("sync")

    monkeypatch.chdir(old.path)
    ask("sync")
    assert "Pin every dependency" in [lesson["title"] for lesson in ask("lessons")]
    assert journal_lines(remote) > shared
    sent = "\n".join(journal_lines(remote))
    assert story.PURGED_TEXT not in sent and "hid the outage" not in sent


def test_its_library_keeps_its_history(old, ask):
    rules = {rule["id"] for rule in ask("library list")}
    ask("library revert")
    assert len(rules - {rule["id"] for rule in ask("library list")}) == 1


def test_its_shims_warn_block_learn_and_come_out(old, release, ask):
    ask("config", "hooks.background", "false")
    ask("config", "guard.block", "true")
    old.write({"client.py": story.LEAKY})
    refused = old.run("git", "commit", "-m", "Tidy the client", "client.py", code=1)
    assert release.ids["fix"][:10] in refused.stderr

    old.git("commit", "-m", f"Tidy the client\n\nEvolve-Ack: {release.ids['fix'][:10]}", "client.py")
    assert old.head() in "".join(journal_lines(old))
    old.git("commit", "--amend", "-m", f"Simplify the client\n\nEvolve-Ack: {release.ids['fix'][:10]}")
    assert old.head() in "".join(journal_lines(old))
    assert ask("status")[0]["errors"] == []

    ask("uninstall")
    assert list(old.path.glob(".git/hooks/*")) == []


def test_its_shim_starts_a_worker_that_learns(old):
    old.git("commit", "--allow-empty", "-m", "Mark the release", env={"GITEVOLVE_SKIP": "1"})
    # The shim's own functions, with the worker kept in the foreground so that it cannot outlive the test.
    shim = old.read(".git/hooks/post-commit")
    assert "launch worker &" in shim
    old.run("sh", "-c", shim.replace("launch worker &", "launch worker"))
    assert old.head() in "".join(journal_lines(old))


def hook_answer(box, client, settings_file):
    """Returns what the settings' own command answers to a prompt."""
    entry = json.loads(settings_file.read_text())["hooks"][client.events[1]][0]
    command = entry.get("hooks", [entry])[0]["command"]
    payload = client.prompt("The server runs out of file descriptors when a request times out")
    reply = subprocess.check_output(["sh", "-c", command], input=json.dumps(payload), cwd=box.path, text=True)
    return client.advice(payload, json.loads(reply))


def test_its_agent_hooks_still_answer(old, home):
    for kind in CLIENTS:
        assert "socket leak" in hook_answer(old, kind(old.path, kind.name), old.path / HOOK_FILES[kind.name]), kind
    assert "socket leak" in hook_answer(old, Claude(old.path, "own"), home / ".claude/settings.json")


def test_its_mcp_entry_still_serves_every_tool(old, home):
    own = json.loads((home / ".claude.json").read_text())["mcpServers"]["gitevolve"]

    async def list_tools():
        async with Client(StdioServerParameters(command=own["command"], args=own["args"], cwd=old.path)) as client:
            return (await client.list_tools()).tools

    offered = {tool.name: set(tool.input_schema["properties"]) for tool in anyio.run(list_tools)}
    for name, parameters in MCP_TOOLS.items():
        assert parameters <= offered[name], name


def test_its_agent_settings_come_out_and_leave_the_users_own(old, ask):
    for client in story.CLIENTS:
        ask("agent uninstall", client)
    assert old.read(".claude/settings.json") == story.OWN_SETTINGS
    assert old.git("status", "--porcelain", "-uall") == "?? .claude/settings.json"
