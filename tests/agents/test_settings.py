import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from gitevolve.cli.main import run_command
from gitevolve.core.errors import EvolveError
from gitevolve.install.agents import SKILL_SOURCE, install_agent, uninstall_agent
from gitevolve.install.client_json import parse_settings
from gitevolve.install.clients import CLIENTS
from gitevolve.install.json_text import with_entry, without_entry

CLAUDE, GEMINI, CODEX, CURSOR = CLIENTS.values()
THEIR_GROUP = {"matcher": "Edit", "hooks": [{"type": "command", "command": "prettier // caf\u00e9"}]}
THEIRS = {
    "model": "x",
    "hooks": {"Stop": [THEIR_GROUP]},
    "mcpServers": {"db": {"command": "db", "env": {"K": "s3cret"}}},
}
PRETTY = json.dumps(THEIRS, indent=2) + "\n"
SAVED_JSON = {
    "pretty": PRETTY,
    "tabs": json.dumps(THEIRS, indent="\t", ensure_ascii=False),
    "one line": json.dumps(THEIRS, separators=(",", ":")),
    "bom and crlf": "\ufeff" + PRETTY.replace("\n", "\r\n"),
    "mixed line ends": PRETTY.replace("\n", "\r\n", 3),
    "empty": "",
    "only a bom": "\ufeff",
    "blank lines": "\n\n",
    "empty object": "{ }",
    "empty containers": '{"hooks": {"Stop": [ ]}, "token": "s3cret", "mcpServers": {\n}}\n',
    "only a version": '{"version": 1, "hooks": {}}\n',
}
COMMENTED = """\
// mine
{
  "url": "https://example.com/*", /* a, b */
  "hooks": { // none yet
  },
  "mcpServers": {
    "db": {"command": "db"} // the last }
    // "old": {},
  }
} // end"""
SAVED_TOML = {
    "tables": '# mine\nmodel = "x"\n\n[mcp_servers.db]\ncommand = "db" # keep\n\n# about tui\n[tui]\nbell = true\n',
    "bom and crlf": '\ufeffmodel = "x"\r\n[mcp_servers]\r\ndb = {command = "db"}\r\n',
    "no last newline": 'model = "x" # end',
    "inline": 'mcp_servers = {db = {command = "db"}}\n',
    "dotted": 'mcp_servers.db.command = "db"\nmodel = "x"\n\n\n',
    "empty": "",
}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)


def load(path):
    text = path.read_text(encoding="utf-8-sig")
    return tomllib.loads(text) if path.suffix == ".toml" else parse_settings(text)


def snapshot(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def assert_round_trip(client, project, check):
    original = snapshot(project)
    install_agent(client, project)
    check()
    once = snapshot(project)
    assert {step.action for step in install_agent(client, project)} <= {"unchanged", "kept"}
    assert snapshot(project) == once
    uninstall_agent(client, project)
    assert snapshot(project) == original


@pytest.mark.parametrize("client", CLIENTS.values(), ids=CLIENTS)
def test_a_new_project_gets_files_that_name_no_path_and_loses_them_again(client, project):
    def check():
        assert list(load(project / client.hooks_file)["hooks"]) == list(client.events)
        (servers,) = (value for key, value in load(project / client.server_file).items() if key.startswith("mcp"))
        assert servers == {"gitevolve": {"command": "git-evolve", "args": ["mcp"]}}
        assert (project / client.skills_folder / "skills/gitevolve/SKILL.md").exists()
        assert not any(sys.prefix.encode() in (content or b"") for content in snapshot(project).values())

    assert_round_trip(client, project, check)


def test_each_client_gets_its_own_shape_and_unit_of_time(project):
    for client in CLIENTS.values():
        install_agent(client, project)
    assert load(project / CLAUDE.hooks_file)["hooks"]["Stop"][0]["hooks"][0]["timeout"] == 15
    assert load(project / GEMINI.hooks_file)["hooks"]["AfterAgent"][0]["hooks"][0]["timeout"] == 15_000
    cursor = load(project / CURSOR.hooks_file)
    assert cursor["version"] == 1 and set(cursor["hooks"]["stop"][0]) == {"command", "timeout"}


@pytest.mark.parametrize("client", [CLAUDE, GEMINI, CURSOR], ids=lambda client: client.name)
@pytest.mark.parametrize("text", SAVED_JSON.values(), ids=SAVED_JSON)
def test_json_is_kept_as_it_was_saved(client, text, project, home):
    for name in (client.hooks_file, client.server_file):
        save(project / name, text)

    def check():
        hooks, servers = load(project / client.hooks_file), load(project / client.server_file)["mcpServers"]
        assert set(client.events) <= set(hooks["hooks"]) and "gitevolve" in servers
        if "prettier" in text:
            assert hooks["hooks"]["Stop"][0] == THEIR_GROUP and servers["db"] == THEIRS["mcpServers"]["db"]
        written = (project / client.hooks_file).read_bytes()
        if text == SAVED_JSON["bom and crlf"]:
            assert written.startswith(b"\xef\xbb\xbf") and written.count(b"\n") == written.count(b"\r\n")
        assert not any(b"s3cret" in (content or b"") for content in snapshot(home).values())

    assert_round_trip(client, project, check)


@pytest.mark.parametrize("text", [COMMENTED, "// only this", "{ // inside\n}"])
def test_comments_stay_where_the_client_allows_them(text, project):
    save(path := project / GEMINI.hooks_file, text)

    def check():
        assert "gitevolve" in load(path)["mcpServers"] and "AfterTool" in load(path)["hooks"]
        assert all(line[line.index("// ") :] in path.read_text() for line in text.splitlines() if "// " in line)

    assert_round_trip(GEMINI, project, check)


@pytest.mark.parametrize("text", SAVED_TOML.values(), ids=SAVED_TOML)
def test_toml_is_kept_as_it_was_saved(text, project):
    save(path := project / CODEX.server_file, text)
    before = load(path)
    ours = {"gitevolve": {"command": "git-evolve", "args": ["mcp"]}}

    def check():
        assert load(path) == before | {"mcp_servers": before.get("mcp_servers", {}) | ours}

    assert_round_trip(CODEX, project, check)


@pytest.mark.parametrize("inside", ["", "startup_timeout_sec = 30\n"])
def test_what_was_added_to_toml_since_survives_uninstall(inside, project):
    save(path := project / CODEX.server_file, 'model = "x"\n')
    install_agent(CODEX, project)
    save(path, path.read_text() + inside + "\n# about tui\n[tui]\nbell = true\n")
    uninstall_agent(CODEX, project)
    assert load(path) == {"model": "x", "tui": {"bell": True}} and "# about tui\n[tui]" in path.read_text()


def test_what_was_added_to_json_since_survives_install_and_uninstall(project):
    install_agent(GEMINI, project)
    settings = load(path := project / GEMINI.hooks_file)
    settings["hooks"]["AfterTool"][0]["hooks"][0]["timeout"] = 99
    settings["hooks"]["AfterTool"][0]["hooks"].append(lint := {"type": "command", "command": "lint"})
    settings["mcpServers"]["gitevolve"]["trust"] = True
    save(path, json.dumps(settings | {"theme": "dark"}))
    assert install_agent(GEMINI, project)[0].action == "unchanged"
    uninstall_agent(GEMINI, project)
    group = {"matcher": GEMINI.events["AfterTool"], "hooks": [lint]}
    assert load(path) == {"hooks": {"AfterTool": [group]}, "theme": "dark"}


@pytest.mark.parametrize(
    ("client", "name", "text", "reason"),
    [
        (CLAUDE, ".mcp.json", '{"a": 1,\n<<<<<<< HEAD\n}', "line 2"),
        (CLAUDE, ".claude/settings.json", "{} // no comments here", "Extra data"),
        (CLAUDE, ".claude/settings.json", "[]", "does not hold a JSON object"),
        (CLAUDE, ".claude/settings.json", '{"hooks": {"Stop": {}}}', "hooks.Stop is not an array"),
        (CLAUDE, ".claude/settings.json", "{}".encode("utf-16"), "not UTF-8"),
        (CLAUDE, ".claude/settings.json", b"[" * 100_000, "nested too deeply"),
        (CURSOR, ".cursor/mcp.json", '{"mcpServers": {"gitevolve": {"url": "x"}}}', "another server"),
        (CODEX, ".codex/config.toml", "model = \n", "line 1"),
        (CODEX, ".codex/config.toml", "[a]\nb = 1\nb = 2\n", "already exists"),
        (CODEX, ".codex/config.toml", "mcp_servers = 3\n", "not a table"),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_used_is_refused_and_nothing_is_written(client, name, text, reason, project):
    save(project / name, text)
    before = snapshot(project)
    with pytest.raises(EvolveError, match=f"cannot edit .*{os.path.basename(name)}: .*{reason}"):
        install_agent(client, project)
    assert snapshot(project) == before


def test_a_shared_skill_goes_with_its_last_client(project):
    for client in (GEMINI, CODEX, CLAUDE):
        install_agent(client, project)
    assert uninstall_agent(GEMINI, project)[-1].kept == "still used by Codex CLI"
    assert uninstall_agent(CODEX, project)[-1].action == "removed"
    assert not (project / ".agents").exists() and (project / ".claude/skills/gitevolve/SKILL.md").exists()


def test_a_skill_of_the_users_own_is_left_alone(project):
    save(skill := project / ".claude/skills/gitevolve/SKILL.md", "Mine.")
    assert_round_trip(CLAUDE, project, lambda: None)
    assert skill.read_text() == "Mine."


def test_the_skill_follows_the_specification():
    _, front, body = SKILL_SOURCE.read_text().split("---\n", 2)
    fields = yaml.safe_load(front)
    assert fields["name"] == "gitevolve" and len(fields["description"]) <= 1024 and "<" not in fields["description"]
    assert "against its source" in body and "[Rule: ID]" in body


@pytest.mark.parametrize(
    ("client", "variable", "files"),
    [
        (CLAUDE, "", ["home/.claude/settings.json", "home/.claude.json"]),
        (CLAUDE, "CLAUDE_CONFIG_DIR", ["moved/settings.json", "moved/.claude.json"]),
        (GEMINI, "GEMINI_CLI_HOME", ["moved/.gemini/settings.json"]),
        (CODEX, "CODEX_HOME", ["moved/hooks.json", "moved/config.toml"]),
        (CURSOR, "", ["home/.cursor/hooks.json", "home/.cursor/mcp.json"]),
    ],
)
def test_user_settings_are_where_the_client_looks(client, variable, files, tmp_path, monkeypatch):
    (tmp_path / "moved").mkdir()
    monkeypatch.setenv(variable or "UNUSED", str(tmp_path / "moved"))
    before = snapshot(tmp_path)
    install_agent(client, None)
    assert all(sys.executable in (tmp_path / name).read_text() for name in files)
    uninstall_agent(client, None)
    assert snapshot(tmp_path) == before


def test_a_moved_installation_replaces_its_old_entries(home, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(sys, "executable", "/old place/python")
        install_agent(CODEX, None)
    install_agent(CODEX, None)
    assert len(load(home / ".codex/hooks.json")["hooks"]["Stop"]) == 1
    assert not any(b"old place" in (content or b"") for content in snapshot(home).values())


def test_a_teammate_without_gitevolve_gets_a_silent_hook(project, tmp_path):
    install_agent(CURSOR, project)
    command = load(project / CURSOR.hooks_file)["hooks"]["stop"][0]["command"]
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/cat").symlink_to(shutil.which("cat"))
    done = subprocess.run(command, shell=True, input=b"x" * 10**6, capture_output=True, env={"PATH": f"{tmp_path}/bin"})
    assert (done.returncode, done.stdout, done.stderr) == (0, b"{}\n", b"")


def test_the_commands_work_from_a_subfolder_and_say_what_they_did(repo):
    repo.write({"src/a.py": ""})
    done = repo.evolve("agent", "install", "Claude", cwd="src")
    assert "created   .claude/settings.json (hooks)" in done.stdout and "no memory yet" in done.stderr
    assert [line["action"] for line in repo.json("agent uninstall", "claude")] == ["removed"] * 3
    assert sorted(os.listdir(repo.path)) == [".git", "src"] and not (repo.path / ".git/evolve").exists()


def test_without_the_extra_there_is_no_server_and_one_line_says_why(repo, monkeypatch, capsys):
    monkeypatch.chdir(repo.path)
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert run_command(["mcp"]) == 1
    assert capsys.readouterr().err.count("\n") == 1
    assert run_command(["agent", "install", "claude"]) == 0
    assert 'pip install ".[mcp]"' in capsys.readouterr().err and not (repo.path / ".mcp.json").exists()


TRICKY = st.text('a"\\/*,:{}[] \n', max_size=6)
VALUES = st.recursive(
    TRICKY | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(TRICKY, inner), max_leaves=6
)
GAPS = st.sampled_from(["", " ", "\n\t", ' // c, "}\n', "/* ], */"])


@given(st.dictionaries(TRICKY, VALUES, min_size=1, max_size=4), VALUES, st.data())
def test_editing_json_text_agrees_with_editing_its_value(members, value, data):
    def spaced(part):
        return data.draw(GAPS) + json.dumps(part) + data.draw(GAPS)

    text = "{" + ",".join(f"{spaced(key)}:{spaced(item)}" for key, item in members.items()) + "}"
    assert parse_settings(added := with_entry(text, (), "new", value)) == members | {"new": value}
    assert parse_settings(without_entry(added, ("new",))) == members
    for key in members:
        assert parse_settings(without_entry(text, (key,))) == {k: v for k, v in members.items() if k != key}
