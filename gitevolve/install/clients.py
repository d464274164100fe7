"""Where each coding agent keeps its settings, and what gitevolve puts in them."""

import os
import shlex
import sys
from pathlib import Path
from typing import Any, NamedTuple

NAME = "gitevolve"
HOOK_SECONDS = 15
SKILL_FILE = f"skills/{NAME}/SKILL.md"
# Matchers that earlier releases wrote. Finding one does not mean that the user chose it, so it is brought up to date.
FORMER_MATCHERS = ("^(Edit|MultiEdit|Write|NotebookEdit|Bash)$", "^Bash$")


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
        "claude",
        "Claude Code",
        ".claude/settings.json",
        ".mcp.json",
        ".claude",
        {
            "SessionStart": "",
            "UserPromptSubmit": "",
            "PostToolUse": "^(Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell)$",
            "PostToolUseFailure": "^(Bash|PowerShell)$",
            "Stop": "",
        },
        "Restart Claude Code, and approve what it asks about.",
    ),
    "gemini": Client(
        "gemini",
        "Gemini CLI",
        ".gemini/settings.json",
        ".gemini/settings.json",
        ".agents",
        {
            "SessionStart": "",
            "BeforeAgent": "",
            "AfterTool": "^(replace|write_file|run_shell_command)$",
            "AfterAgent": "",
        },
        "Restart Gemini CLI in a folder that it trusts.",
        allows_comments=True,
    ),
    "codex": Client(
        "codex",
        "Codex CLI",
        ".codex/hooks.json",
        ".codex/config.toml",
        ".agents",
        {"SessionStart": "", "UserPromptSubmit": "", "PostToolUse": "^(apply_patch|Bash)$", "Stop": ""},
        "Restart Codex CLI and approve the hooks in /hooks: it skips them until then.",
    ),
    "cursor": Client(
        "cursor",
        "Cursor",
        ".cursor/hooks.json",
        ".cursor/mcp.json",
        ".agents",
        {
            "sessionStart": "",
            "beforeSubmitPrompt": "",
            "postToolUse": "Write|Shell",
            "postToolUseFailure": "Shell",
            "stop": "",
        },
        "Restart Cursor in a workspace that it trusts.",
        allows_comments=True,
    ),
}


def files_of(client: Client, project: Path | None) -> Files:
    """In a project's folder, or with None the user's own."""
    skill = f"{client.skills_folder}/{SKILL_FILE}"
    if project:
        return Files(project / client.hooks_file, project / client.server_file, project / skill)
    home = Path.home()
    if client.name == "claude":
        moved = os.environ.get("CLAUDE_CONFIG_DIR")
        folder = Path(moved or home / ".claude")
        return Files(folder / "settings.json", Path(moved or home) / ".claude.json", folder / SKILL_FILE)
    if client.name == "codex":
        folder = Path(os.environ.get("CODEX_HOME") or home / ".codex")
        return Files(folder / "hooks.json", folder / "config.toml", home / skill)
    return files_of(client, Path(os.environ.get("GEMINI_CLI_HOME") or home) if client.name == "gemini" else home)


def program(shared: bool) -> list[str]:
    """A file that is committed names no path of this machine. The user's own works whatever PATH a client has."""
    # -P and -E keep a project's own modules out.
    return ["git-evolve"] if shared else [Path(sys.executable).as_posix(), "-P", "-E", "-m", NAME]


def hook_command(client: Client, shared: bool) -> str:
    if sys.platform == "win32" and client.name != "claude":
        # These clients use PowerShell or cmd there, and only a plain command means the same to both.
        return f"git-evolve agent-hook {client.name}"
    # Where gitevolve is missing or broken, the payload is still read and the answer is still valid.
    command = shlex.join([*program(shared), "agent-hook", client.name])
    return f"{command} 2>/dev/null || {{ cat >/dev/null; echo '{{}}'; }}"


def hook_entries(client: Client, shared: bool) -> dict[str, dict[str, Any]]:
    """By event. Codex asks for approval again whenever one of these changes."""
    handler: dict[str, Any] = {"command": hook_command(client, shared), "timeout": HOOK_SECONDS}
    if client.name == "gemini":
        handler = {"name": NAME} | handler | {"timeout": HOOK_SECONDS * 1000}
    body = handler if client.name == "cursor" else {"hooks": [{"type": "command"} | handler]}
    return {event: ({"matcher": tools} if tools else {}) | body for event, tools in client.events.items()}


def server_entry(shared: bool) -> dict[str, Any]:
    command, *arguments = program(shared)
    return {"command": command, "args": [*arguments, "mcp"]}


def is_our_hook(handler: object) -> bool:
    command = handler.get("command") if isinstance(handler, dict) else None
    return isinstance(command, str) and "evolve agent-hook " in command


def is_our_server(entry: object) -> bool:
    if not isinstance(entry, dict) or not isinstance(arguments := entry.get("args"), list):
        return False
    return " ".join(map(str, [entry.get("command"), *arguments])).endswith(("git-evolve mcp", f"-m {NAME} mcp"))
