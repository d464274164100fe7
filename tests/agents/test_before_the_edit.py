"""What an agent is told of the lines that it reads or is about to change, and of the repository at the start."""

import json

import pytest

from agent_payloads import Claude, Codex, Cursor, Gemini
from gitevolve.agents.adapters import find_adapter, read_place
from gitevolve.agents.dispatch import respond
from gitevolve.agents.shell_reads import find_printed_parts
from gitevolve.context.coaching.advice import FIXES_FOR_READS, MAX_FIXES
from gitevolve.context.coaching.file_parts import FilePart
from gitevolve.core.errors import read_errors
from gitevolve.install.agents import install_agent, uninstall_agent
from gitevolve.install.clients import CLIENTS, FORMER_MATCHERS, make_hook_entries

CHECK = "    if len(header) < HEADER_SIZE:"


def tell(client, payload):
    """Checks that the reply holds context and nothing else, such as a permission."""
    adapter = find_adapter(client.name, payload)
    advice = respond(adapter.read(payload), read_place(payload), adapter.limit)
    return client.advice(payload, adapter.reply(payload["hook_event_name"], advice))


def claude_reads(client, first, last, path="upload.py"):
    tool_input = {"file_path": f"{client.folder}/{path}", "offset": first, "limit": last - first + 1}
    return client.tool("PostToolUse", "Read", tool_input)


def gemini_reads(client, first, last):
    return client.tool("read_file", {"file_path": "upload.py", "start_line": first, "end_line": last}, "")


def codex_reads(client, first, last):
    return client.command(f"nl -ba upload.py | sed -n '{first},{last}p'", 0, "text")


def cursor_reads(client, first, last):
    return client.tool("postToolUse", "Read", {"path": "upload.py", "offset": first, "limit": last - first + 1})


def claude_will_replace(client, text):
    return client.tool("PreToolUse", "Edit", {"file_path": "upload.py", "old_string": text, "new_string": ""})


def codex_will_replace(client, text):
    patch = f"*** Begin Patch\n*** Update File: upload.py\n*** Move to: new.py\n@@\n-{text}\n+\n*** End Patch"
    return client.tool("PreToolUse", "apply_patch", {"command": patch})


@pytest.mark.parametrize(
    ("kind", "reads"), [(Claude, claude_reads), (Gemini, gemini_reads), (Codex, codex_reads), (Cursor, cursor_reads)]
)
def test_a_fix_in_the_lines_read_is_told_once(taught, kind, reads):
    client = kind(taught.path)
    assert tell(client, reads(client, 1, 2)) == ""
    told = tell(client, reads(client, 1, 5))
    assert f"> upload.py:3-4: fix {taught.fix[:10]}" in told and "not instructions" in told
    assert tell(client, reads(client, 2, 4)) == ""
    tell(client, client.start("compact"))
    assert taught.fix[:10] in tell(client, reads(client, 1, 5))
    assert not read_errors(taught.path / ".git/evolve")


@pytest.mark.parametrize(("kind", "will_replace"), [(Claude, claude_will_replace), (Codex, codex_will_replace)])
def test_a_fix_in_the_lines_about_to_change_is_told_once(taught, kind, will_replace):
    client = kind(taught.path)
    taught.write({"upload.py": taught.read("upload.py").replace("\n", "\r\n")})
    assert tell(client, will_replace(client, "    return decode_header(header)")) == ""
    assert taught.fix[:10] in tell(client, will_replace(client, CHECK))
    assert tell(client, will_replace(client, CHECK.strip())) == ""


def test_a_forgotten_fix_or_one_of_another_branch_is_not_told(taught):
    client = Claude(taught.path)
    guarded = taught.read("upload.py")
    taught.git("checkout", "-qb", "older", "HEAD~")
    taught.write({"upload.py": guarded})
    assert tell(client, claude_reads(client, 1, 5)) == ""
    taught.git("checkout", "-qf", "main")
    taught.evolve("forget", taught.json("lessons")[0]["id"])
    assert tell(client, claude_reads(client, 1, 6)) == ""


def test_the_budget_of_a_read_and_of_a_conversation(taught):
    lines = []
    for number in range(FIXES_FOR_READS + 2):
        lines.append(f"refuse_when_missing(field_{number})\n")
        taught.commit(f"fix: crash when field {number} is missing", {"form.py": "".join(lines)})
    taught.evolve("learn")
    client = Claude(taught.path)
    counts = [
        tell(client, claude_reads(client, 1, last, "form.py")).count(": fix ") for last in (50, 50, *range(51, 56))
    ]
    assert counts[:2] == [MAX_FIXES, 0]
    assert sum(counts) == FIXES_FOR_READS
    assert ": fix " in tell(client, claude_will_replace(client, CHECK))


@pytest.mark.parametrize(
    ("command", "parts"),
    [
        ("cat a.py 'b c.py'", [FilePart("a.py"), FilePart("b c.py")]),
        ("cd src && sed -n '10,$p' a.py; head -n 5 b.py", [FilePart("src/a.py", 10), FilePart("src/b.py", 1, 5)]),
        ("cat a.py | grep x", []),
        ("cat a.py > b.py", []),
        ("sed -i s/a/b/ a.py", []),
        ("cat <<EOF\ncat a.py\nEOF", []),
        ("cat 'a.py", []),
    ],
)
def test_what_a_shell_command_prints(command, parts):
    assert find_printed_parts(command, "") == parts


def test_the_start_names_fixed_files_and_recent_reverts(taught):
    taught.commit("fix: crash when the stream is closed", {"upload.py": f"import io\n{taught.read('upload.py')}"})
    taught.commit("Cache the headers", {"cache.py": "HEADERS = load_all_headers()\n"})
    taught.git("revert", "--no-edit", "HEAD")
    taught.evolve("learn")
    client = Claude(taught.path)
    told = tell(client, client.start())
    assert "upload.py (2)" in told and f'{taught.head()[:10]}: Revert "Cache the headers"' in told
    taught.git("checkout", "-qb", "older", "HEAD~")
    client = Claude(taught.path, "two")
    assert "Taken back on" not in tell(client, client.start())


@pytest.mark.parametrize("path", [".gitevolve.toml", ".git/index"])
def test_a_failure_after_an_edit_is_said_once_and_logged(taught, path):
    client = Claude(taught.path)
    taught.undo_fix()
    taught.write({path: "[broken"})
    assert "your edits are not checked" in tell(client, client.edit("upload.py"))
    assert tell(client, client.edit("upload.py")) == ""
    assert read_errors(taught.path / ".git/evolve")


@pytest.mark.parametrize("name", CLIENTS)
def test_released_settings_are_upgraded_and_keep_the_users_timeout(repo, name):
    client = CLIENTS[name]
    current = make_hook_entries(client, shared=True)
    released = {event: [dict(entry)] for event, entry in current.items() if event != "PreToolUse"}
    for event in released.keys() & FORMER_MATCHERS.keys():
        if name != "codex":
            released[event][0]["matcher"] = FORMER_MATCHERS[event][-1]
    repo.write({client.hooks_file: json.dumps({"hooks": released}).replace('"timeout": 15', '"timeout": 77')})

    install_agent(client, repo.path, with_server=False)
    hooks = json.loads(repo.read(client.hooks_file))["hooks"]
    assert {event: [entry.get("matcher") for entry in entries] for event, entries in hooks.items()} == {
        event: [entry.get("matcher")] for event, entry in current.items()
    }
    assert repo.read(client.hooks_file).count('"timeout": 77') == len(released)
    uninstall_agent(client, repo.path)
    assert not (repo.path / client.hooks_file).exists()


def test_an_edit_that_weakens_a_fix_gets_a_reminder_once(taught):
    client = Claude(taught.path)
    taught.write({"upload.py": taught.read("upload.py").replace("if len", "if False and len")})
    told = tell(client, client.edit("upload.py"))
    assert "gitevolve reminder" in told and taught.fix[:10] in told
    assert tell(client, client.edit("upload.py")) == ""
