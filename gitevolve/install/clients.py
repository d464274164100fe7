"""Where each coding agent keeps its settings, and what gitevolve puts in them."""

import os
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from gitevolve.memory.events.fields import Json

NAME = "gitevolve"
HOOK_SECONDS = 15
SKILL_FILE = f"skills/{NAME}/SKILL.md"
# Matchers that earlier releases wrote. Finding one does not mean that the user chose it, so it is brought up to date.
FORMER_MATCHERS = {
    "PostToolUse": (
        "^(Edit|MultiEdit|Write|NotebookEdit|Bash)$",
        "^(Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell)$",
    ),
    "PostToolUseFailure": ("^Bash$",),
    "AfterTool": ("^(replace|write_file|run_shell_command)$",),
    "postToolUse": ("Write|Shell",),
}


class BadSettings(Exception):
    """A settings file cannot be edited, for the reason given."""


class Client(NamedTuple):
    name: str
    title: str
    hooks_file: str
    server_file: str
    skills_folder: str
    # Each event, with the tools that it is for.
    events: dict[str, str]
    # What the user has to do before the hooks run.
    next_step: str
    allows_comments: bool = False


class Files(NamedTuple):
    hooks: Path
    server: Path
    skill: Path


CLIENTS = {
    "claude": Client(
        name="claude",
        title="Claude Code",
        hooks_file=".claude/settings.json",
        server_file=".mcp.json",
        skills_folder=".claude",
        events={
            "SessionStart": "",
            "UserPromptSubmit": "",
            "PreToolUse": "^(Edit|MultiEdit|Write)$",
            "PostToolUse": "^(Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell)$",
            "PostToolUseFailure": "^(Bash|PowerShell)$",
            "Stop": "",
        },
        next_step="Restart Claude Code, and approve what it asks about.",
    ),
    "gemini": Client(
        name="gemini",
        title="Gemini CLI",
        hooks_file=".gemini/settings.json",
        server_file=".gemini/settings.json",
        skills_folder=".agents",
        events={
            "SessionStart": "",
            "BeforeAgent": "",
            "AfterTool": "^(read_file|replace|write_file|run_shell_command)$",
            "AfterAgent": "",
        },
        next_step="Restart Gemini CLI in a folder that it trusts.",
        allows_comments=True,
    ),
    "codex": Client(
        name="codex",
        title="Codex CLI",
        hooks_file=".codex/hooks.json",
        server_file=".codex/config.toml",
        skills_folder=".agents",
        events={
            "SessionStart": "",
            "UserPromptSubmit": "",
            "PreToolUse": "^apply_patch$",
            "PostToolUse": "^(apply_patch|Bash)$",
            "Stop": "",
        },
        next_step="Restart Codex CLI and approve the hooks in /hooks: it skips them until then.",
    ),
    "cursor": Client(
        name="cursor",
        title="Cursor",
        hooks_file=".cursor/hooks.json",
        server_file=".cursor/mcp.json",
        skills_folder=".agents",
        events={
            "sessionStart": "",
            "beforeSubmitPrompt": "",
            "postToolUse": "Read|Write|Shell",
            "postToolUseFailure": "Shell",
            "stop": "",
        },
        next_step="Restart Cursor in a workspace that it trusts.",
        allows_comments=True,
    ),
}


def locate_files(client: Client, project: Path | None) -> Files:
    """Return a client's files in a project's folder or, with None, the user's own."""
    skill = f"{client.skills_folder}/{SKILL_FILE}"
    if project:
        return Files(
            hooks=project / client.hooks_file,
            server=project / client.server_file,
            skill=project / skill,
        )
    home = Path.home()
    if client.name == "claude":
        moved = os.environ.get("CLAUDE_CONFIG_DIR")
        folder = Path(moved or home / ".claude")
        return Files(
            hooks=folder / "settings.json",
            server=Path(moved or home) / ".claude.json",
            skill=folder / SKILL_FILE,
        )
    if client.name == "codex":
        folder = Path(os.environ.get("CODEX_HOME") or home / ".codex")
        return Files(
            hooks=folder / "hooks.json",
            server=folder / "config.toml",
            skill=home / skill,
        )
    # The others lay out the user's settings as they do a project's.
    if client.name == "gemini":
        home = Path(os.environ.get("GEMINI_CLI_HOME") or home)
    return locate_files(client, home)


def make_hook_entries(client: Client, shared: bool) -> dict[str, Json]:
    """Return our entry for each of a client's events. Codex asks for approval again whenever one of them changes."""
    handler = _make_handler(client, shared)
    entries = {}
    for event, tools in client.events.items():
        entry: Json = {}
        if tools:
            entry["matcher"] = tools
        # Cursor lists handlers under an event; the others put them in groups.
        if client.name == "cursor":
            entry.update(handler)
        else:
            entry["hooks"] = [{"type": "command", **handler}]
        entries[event] = entry
    return entries


def make_server_entry(shared: bool) -> Json:
    command, *arguments = _name_program(shared)
    return {"command": command, "args": [*arguments, "mcp"]}


def is_our_hook(handler: object) -> bool:
    if not isinstance(handler, dict):
        return False
    command = handler.get("command")
    return isinstance(command, str) and "evolve agent-hook " in command


def is_our_server(entry: object) -> bool:
    if not isinstance(entry, dict):
        return False
    arguments = entry.get("args")
    if not isinstance(arguments, list):
        return False
    words = [entry.get("command"), *arguments]
    command_line = " ".join(map(str, words))
    return command_line.endswith(("git-evolve mcp", f"-m {NAME} mcp"))


def _make_handler(client: Client, shared: bool) -> Json:
    command = _make_hook_command(client, shared)
    if client.name == "gemini":
        # It counts in milliseconds.
        return {"name": NAME, "command": command, "timeout": HOOK_SECONDS * 1000}
    return {"command": command, "timeout": HOOK_SECONDS}


def _make_hook_command(client: Client, shared: bool) -> str:
    if sys.platform == "win32" and client.name != "claude":
        # These clients use PowerShell or cmd there, and only a plain command means the same to both.
        return f"git-evolve agent-hook {client.name}"
    command = shlex.join([*_name_program(shared), "agent-hook", client.name])
    # Where gitevolve is missing or broken, the payload is still read and the answer is still valid.
    return f"{command} 2>/dev/null || {{ cat >/dev/null; echo '{{}}'; }}"


def _name_program(shared: bool) -> list[str]:
    """Return the words that start gitevolve, from a file that is `shared` with a team or from the user's own."""
    # A file that is committed names no path of this machine.
    if shared:
        return ["git-evolve"]
    # This works whatever PATH a client has. -P and -E keep a project's own modules out.
    return [Path(sys.executable).as_posix(), "-P", "-E", "-m", NAME]
