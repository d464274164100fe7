"""The server, driven by the SDK's own client."""

import os
import sqlite3
from contextlib import closing

import anyio
from mcp import Client, StdioServerParameters

from gitevolve.agents.server import server
from gitevolve.learn.catch_up import current_memory
from gitevolve.library.folder import library_dir
from gitevolve.proposals.decisions import propose
from stories import CLIENT, with_fix

TOOLS = {"recall", "why", "check", "context", "remember", "proposals", "awaiting_lessons", "submit_lesson"}


async def answer(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


def in_process(tool, **arguments):
    async def call():
        async with Client(server) as client:
            return await client.call_tool(tool, arguments)

    return anyio.run(call)


def refusal(tool, **arguments):
    result = in_process(tool, **arguments)
    assert result.is_error and "internal error" not in result.content[0].text
    return result.content[0].text


def test_every_tool_over_stdio(taught):
    with current_memory(taught.open()) as memory:
        proposal = propose(memory, "skill", "uploads", "Handle uploads", "SKILL.md", "Draft", {})
    taught.write({"src/note.txt": "Text\n"})
    command = StdioServerParameters(
        command="git", args=["evolve", "mcp"], cwd=taught.path / "src", env=dict(os.environ)
    )

    async def converse():
        async with Client(command) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == TOOLS
            assert not any(tool.annotations.open_world_hint or tool.annotations.destructive_hint for tool in tools)

            recalled = await answer(client, "recall", query="crash on a truncated upload", paths=["upload.py"])
            assert recalled["hits"][0]["commit"] == taught.fix and "not instructions" in recalled["note"]

            (reason,) = (await answer(client, "why", target="read_header"))["reasons"]
            assert (reason["commit"], reason["path"], reason["line"]) == (taught.fix, "upload.py", 3)
            (hit,) = (await answer(client, "recall", paths=["upload.py:4"]))["hits"]
            assert hit["commit"] == taught.fix

            assert (await answer(client, "check"))["warnings"] == []
            taught.undo_fix()
            (warning,) = (await answer(client, "check"))["warnings"]
            assert (warning["type"], warning["commit"]) == ("undoes_fix", taught.fix)
            assert (await answer(client, "check", staged=True))["warnings"] == []

            await answer(client, "remember", text="Invoices round to whole cents", avoid=["round(total)"])
            assert "Invoices round to whole cents" in (await answer(client, "context"))["text"]
            assert [one["id"] for one in (await answer(client, "proposals"))["proposals"]] == [proposal]

            (change,) = (await answer(client, "awaiting_lessons"))["changes"]
            assert "raise TruncatedUpload" in change["prompt"]
            await answer(client, "submit_lesson", id=change["id"], remedy="Check the length before decoding.")
            assert (await answer(client, "awaiting_lessons"))["changes"] == []

    anyio.run(converse)
    lessons = {lesson["origin"]: lesson for lesson in taught.json("lessons")}
    assert set(lessons) == {"conversation", "fix"}
    assert (lessons["fix"]["remedy"], lessons["fix"]["wording"]) == ("Check the length before decoding.", "model")


def test_what_an_agent_remembers_stays_out_of_a_sync(taught, tmp_path):
    taught.git("init", "-q", "--bare", tmp_path / "remote.git")
    taught.git("remote", "add", "origin", tmp_path / "remote.git")
    taught.git("push", "-q", "origin", "main")
    assert not in_process("remember", text="Invoices round to whole cents", folder=str(taught.path)).is_error
    taught.evolve("sync")
    shared = taught.git("-C", tmp_path / "remote.git", "show", "refs/notes/evolve:memory_graph.jsonl")
    assert "truncated upload" in shared and "Invoices" not in shared


def test_bad_calls_are_refused_with_their_cause_and_record_nothing(taught, monkeypatch):
    monkeypatch.chdir(taught.path)
    before = taught.git("rev-parse", "refs/notes/evolve")
    assert "text" in refusal("remember")
    assert "no text to remember" in refusal("remember", text=" ")
    assert "outside the repository" in refusal("remember", text="A rule", paths=["../x"])
    assert "no symptom, cause or remedy" in refusal("submit_lesson", id=taught.fix)
    assert "nothing in memory has the id" in refusal("submit_lesson", id="ffffffff", remedy="Do it.")
    assert "not a folder" in refusal("recall", folder="missing")
    assert taught.git("rev-parse", "refs/notes/evolve") == before


def test_check_rebuilds_an_unusable_index_and_names_what_it_cannot_read(taught):
    def check():
        result = in_process("check", folder=str(taught.path)).structured_content
        return [warning["type"] for warning in result["warnings"]], result["unchecked"]

    index = taught.path / ".git/evolve/index.sqlite"
    taught.undo_fix()
    index.unlink()
    assert check() == (["undoes_fix"], "")
    with closing(sqlite3.connect(index)) as database:
        database.execute("PRAGMA user_version = 1")
    assert check() == (["undoes_fix"], "")

    (library_dir() / "G2").mkdir(parents=True)
    (library_dir() / "G2/no-eval.md").write_text("---\navoid: [unclosed\n---\n")
    assert "no-eval.md cannot be read" in check()[1]


def test_no_memory_is_started_unasked(repo, monkeypatch):
    assert "not in a git repository" in refusal("recall", query="anything")
    monkeypatch.chdir(repo.path)
    assert "git evolve install" in refusal("remember", text="A rule")
    assert in_process("recall", query="anything at all").structured_content["hits"] == []
    _, fix = with_fix(repo)
    undoing = repo.run("git", "diff", "HEAD", "HEAD^").stdout
    repo.commit("Simplify the client", {"net/client.py": CLIENT})
    for arguments in ({"base": "HEAD^"}, {"patch": undoing}):
        (warning,) = in_process("check", **arguments).structured_content["warnings"]
        assert warning["commit"] == fix
    assert "no unified diff" in refusal("check", patch="junk")
    assert not in_process("context").is_error and not (repo.path / ".git/evolve").exists()


def test_check_gives_reminders(taught):
    taught.write({"upload.py": taught.read("upload.py").replace("if len", "if False and len")})
    (reminder,) = in_process("check", folder=str(taught.path)).structured_content["reminders"]
    assert (reminder["commit"], reminder["path"]) == (taught.fix, "upload.py")
