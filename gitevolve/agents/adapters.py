"""From each client's payload to a moment, and from advice to the reply that the client accepts."""

import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from gitevolve.agents.moments import Edited, Moment, Prompt, Ran, Start, TurnEnd

Payload = dict[str, Any]


class Adapter(NamedTuple):
    read: Callable[[Payload], Moment | None]
    reply: Callable[[str, str], Payload]
    # The most characters that the client puts in the model's context, with a margin.
    limit: int


def text_at(value: Any, *keys: str | int) -> str:
    """Nothing, unless there is a text at that place."""
    with suppress(LookupError, TypeError):
        for key in keys:
            value = value[key]
        return value if isinstance(value, str) else ""
    return ""


def adapter_for(client: str, payload: Payload) -> Adapter | None:
    # Cursor also runs the hooks in Claude Code's settings.
    return ADAPTERS.get("cursor" if "cursor_version" in payload else client)


def folder_of(payload: Payload) -> str:
    return native_path(text_at(payload, "cwd") or text_at(payload, "workspace_roots", 0) or ".")


def native_path(path: str) -> str:
    """Return a path as this system spells it. On Windows, Cursor sends `/c:/work` for `c:/work`."""
    return re.sub(r"^/(?=[A-Za-z]:)", "", path) if sys.platform == "win32" else path


def session_of(payload: Payload) -> tuple[str, str]:
    """With the subagent, if one is at work."""
    return text_at(payload, "conversation_id") or text_at(payload, "session_id"), text_at(payload, "agent_id")


def _read_claude(payload: Payload) -> Moment | None:
    match payload.get("hook_event_name"), payload.get("tool_name"):
        case "PostToolUse", "Edit" | "MultiEdit" | "Write" | "NotebookEdit":
            return _edited(payload, "file_path", "notebook_path")
        case "PostToolUse", "Bash" | "PowerShell":
            unfinished = _is_set(payload, "tool_response", "interrupted", "backgroundTaskId")
            return None if unfinished or _is_set(payload, "tool_input", "run_in_background") else _ran(payload, False)
        case "PostToolUseFailure", "Bash" | "PowerShell" if not payload.get("is_interrupt"):
            return _ran(payload, True, re.sub(r"^Exit code \d+\n?", "", text_at(payload, "error")))
    return _read_turn(payload, "SessionStart", "UserPromptSubmit", "Stop")


def _read_gemini(payload: Payload) -> Moment | None:
    match payload.get("hook_event_name"), payload.get("tool_name"):
        case "AfterTool", _ if _is_set(payload, "tool_response", "error"):
            return None
        case "AfterTool", "replace" | "write_file":
            return _edited(payload, "file_path")
        case "AfterTool", "run_shell_command":
            return _gemini_command(payload)
        case "BeforeAgent", _:
            # With -p, what the start's hooks said is put in front of the prompt.
            return Prompt(text_at(payload, "prompt").rpartition("</hook_context>")[2])
    return _read_turn(payload, "SessionStart", "BeforeAgent", "AfterAgent")


def _gemini_command(payload: Payload) -> Ran | None:
    """Its result is text for the model: `Output: ...`, then a line for each fact, and `Exit Code` only if not 0."""
    _, finished, report = text_at(payload, "tool_response", "llmContent").partition("Output: ")
    lines, facts = report.rstrip().split("\n"), set()
    while len(lines) > 1 and lines[-1].startswith(
        ("</untrusted", "Process Group", "Background", "Signal:", "Exit Code:")
    ):
        facts.add(lines.pop().partition(":")[0])
    if not finished or "Signal" in facts or _is_set(payload, "tool_input", "is_background"):
        return None
    output = "\n".join(lines).removeprefix("(empty)")
    return _ran(payload, "Exit Code" in facts, output, text_at(payload, "tool_input", "dir_path"))


def _read_codex(payload: Payload) -> Moment | None:
    match payload.get("hook_event_name"), payload.get("tool_name"):
        case "PostToolUse", "apply_patch":
            patch = text_at(payload, "tool_input", "command")
            return Edited(re.findall(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)", patch))
        case "PostToolUse", "Bash":
            return _ran(payload, None, text_at(payload, "tool_response"))
    return _read_turn(payload, "SessionStart", "UserPromptSubmit", "Stop")


def _read_cursor(payload: Payload) -> Moment | None:
    folder = text_at(payload, "tool_input", "working_directory") or text_at(payload, "tool_input", "cwd")
    match payload.get("hook_event_name"), payload.get("tool_name"):
        case "postToolUse", "Write":
            return _edited(payload, "file_path", "path")
        case "postToolUse", "Shell":
            result = json.loads(text_at(payload, "tool_output") or "{}")
            output = "\n".join(text_at(result, stream) for stream in ("output", "stdout", "stderr"))
            code = result.get("exitCode")
            return _ran(payload, code != 0 if isinstance(code, int) else None, output, folder)
        case "postToolUseFailure", "Shell" if payload.get("failure_type") == "error" and not payload.get(
            "is_interrupt"
        ):
            return _ran(payload, True, text_at(payload, "error_message"), folder)
    return _read_turn(payload, "sessionStart", "beforeSubmitPrompt", "stop")


def _read_turn(payload: Payload, start: str, prompt: str, end: str) -> Moment | None:
    moments: dict[str, Moment] = {
        start: Start(blank=payload.get("source") != "resume"),
        prompt: Prompt(text_at(payload, "prompt")),
        end: TurnEnd(),
    }
    return moments.get(text_at(payload, "hook_event_name"))


def _is_set(payload: Payload, part: str, *keys: str) -> bool:
    return isinstance(payload.get(part), dict) and any(map(payload[part].get, keys))


def _edited(payload: Payload, *keys: str) -> Edited:
    return Edited([native_path(path) for key in keys if (path := text_at(payload, "tool_input", key))])


def _ran(payload: Payload, failed: bool | None, output: str = "", folder: str = "") -> Ran:
    command = text_at(payload, "tool_input", "command")
    call = text_at(payload, "tool_use_id") or text_at(payload, "timestamp")
    return Ran(command, failed, output.strip(), call and f"{call} {command}", native_path(folder))


def _nested_reply(event: str, advice: str) -> Payload:
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": advice}} if advice else {}


def _cursor_reply(event: str, advice: str) -> Payload:
    going_on: Payload = {"continue": True} if event == "beforeSubmitPrompt" else {}
    return going_on | ({"additional_context": advice} if advice else {})


ADAPTERS = {
    "claude": Adapter(_read_claude, _nested_reply, 9_500),
    "gemini": Adapter(_read_gemini, _nested_reply, 9_500),
    # Its limit is about 2,500 tokens.
    "codex": Adapter(_read_codex, _nested_reply, 7_500),
    "cursor": Adapter(_read_cursor, _cursor_reply, 9_500),
}
