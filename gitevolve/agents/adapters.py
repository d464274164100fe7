"""From each client's payload to a moment, and from advice to the reply that the client accepts."""

import json
import re
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from gitevolve.agents.moments import Edited, Facing, Moment, Place, Prompt, Ran, Start, TurnEnd
from gitevolve.context.coaching.file_parts import FilePart

Payload = dict[str, Any]

# How the lines begin that Gemini CLI adds after a command's output.
GEMINI_FACTS = ("</untrusted", "Process Group", "Background", "Signal:", "Exit Code:")
CODEX_PATCHED_PATH = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)"
# How many lines the clients' tools read when they are given no end.
DEFAULT_READ_LINES = 2_000


class Adapter(NamedTuple):
    read: Callable[[Payload], Moment | None]
    reply: Callable[[str, str], Payload]
    # The most characters that the client puts in the model's context, with a margin.
    limit: int


def read_text_at(value: Any, *keys: str | int) -> str:
    """Return the text that these keys lead to, or nothing if they lead to none."""
    try:
        for key in keys:
            value = value[key]
    except (LookupError, TypeError):
        return ""
    return value if isinstance(value, str) else ""


def _read_number(payload: Payload, key: str) -> int:
    """Return a positive number from a tool's input, or 0 if it has none."""
    fields = payload.get("tool_input")
    value = fields.get(key) if isinstance(fields, dict) else None
    return max(int(value), 0) if isinstance(value, int | float) else 0


def find_adapter(client: str, payload: Payload) -> Adapter | None:
    # Cursor also runs the hooks in Claude Code's settings.
    if "cursor_version" in payload:
        return ADAPTERS["cursor"]
    return ADAPTERS.get(client)


def read_place(payload: Payload) -> Place:
    session = read_text_at(payload, "conversation_id") or read_text_at(payload, "session_id")
    return Place(read_folder(payload), session, subagent=read_text_at(payload, "agent_id"))


def read_folder(payload: Payload) -> str:
    """Return the folder that the agent works in."""
    folder = read_text_at(payload, "cwd") or read_text_at(payload, "workspace_roots", 0)
    return _spell_natively(folder or ".")


def _spell_natively(path: str) -> str:
    """Return a path as this system spells it. On Windows, Cursor sends `/c:/work` for `c:/work`."""
    return re.sub(r"^/(?=[A-Za-z]:)", "", path) if sys.platform == "win32" else path


def _read_claude(payload: Payload) -> Moment | None:
    match payload.get("hook_event_name"), payload.get("tool_name"):
        case "PostToolUse", "Read":
            return _read_reading(payload, _read_number(payload, "offset"), _read_number(payload, "limit"))
        case "PreToolUse", "Edit" | "MultiEdit" | "Write":
            return _read_coming_edit(payload)
        case "PostToolUse", "Edit" | "MultiEdit" | "Write" | "NotebookEdit":
            return _read_edit(payload, "file_path", "notebook_path")
        case "PostToolUse", "Bash" | "PowerShell":
            if _has_flag(payload, "tool_response", "interrupted", "backgroundTaskId"):
                return None
            if _has_flag(payload, "tool_input", "run_in_background"):
                return None
            return _read_command(payload, failed=False)
        case "PostToolUseFailure", "Bash" | "PowerShell":
            if payload.get("is_interrupt"):
                return None
            output = re.sub(r"^Exit code \d+\n?", "", read_text_at(payload, "error"))
            return _read_command(payload, failed=True, output=output)
    return _read_turn(payload, start="SessionStart", prompt="UserPromptSubmit", end="Stop")


def _read_gemini(payload: Payload) -> Moment | None:
    match payload.get("hook_event_name"), payload.get("tool_name"):
        case "AfterTool", _ if _has_flag(payload, "tool_response", "error"):
            return None
        case "AfterTool", "read_file":
            first = _read_number(payload, "start_line") or 1
            last = _read_number(payload, "end_line")
            return _read_reading(payload, first, count=max(last - first + 1, 0))
        case "AfterTool", "replace" | "write_file":
            return _read_edit(payload, "file_path")
        case "AfterTool", "run_shell_command":
            return _read_gemini_command(payload)
        case "BeforeAgent", _:
            # With -p, what the start's hooks said is put in front of the prompt.
            text = read_text_at(payload, "prompt")
            return Prompt(text.rpartition("</hook_context>")[2])
    return _read_turn(payload, start="SessionStart", prompt="BeforeAgent", end="AfterAgent")


def _read_gemini_command(payload: Payload) -> Ran | None:
    """Read a result that is text for the model: `Output: ...`, a line for each fact, and `Exit Code` only if not 0."""
    result = read_text_at(payload, "tool_response", "llmContent")
    _, finished, report = result.partition("Output: ")
    if not finished or _has_flag(payload, "tool_input", "is_background"):
        return None
    lines = report.rstrip().split("\n")
    facts = set()
    while len(lines) > 1 and lines[-1].startswith(GEMINI_FACTS):
        label = lines.pop().partition(":")[0]
        facts.add(label)
    if "Signal" in facts:
        return None
    output = "\n".join(lines).removeprefix("(empty)")
    folder = read_text_at(payload, "tool_input", "dir_path")
    return _read_command(payload, failed="Exit Code" in facts, output=output, folder=folder)


def _read_codex(payload: Payload) -> Moment | None:
    match payload.get("hook_event_name"), payload.get("tool_name"):
        case "PreToolUse", "apply_patch":
            return _read_coming_patch(read_text_at(payload, "tool_input", "command"))
        case "PostToolUse", "apply_patch":
            patch = read_text_at(payload, "tool_input", "command")
            return Edited(re.findall(CODEX_PATCHED_PATH, patch))
        case "PostToolUse", "Bash":
            return _read_command(payload, failed=None, output=read_text_at(payload, "tool_response"))
    return _read_turn(payload, start="SessionStart", prompt="UserPromptSubmit", end="Stop")


def _read_cursor(payload: Payload) -> Moment | None:
    folder = read_text_at(payload, "tool_input", "working_directory") or read_text_at(payload, "tool_input", "cwd")
    match payload.get("hook_event_name"), payload.get("tool_name"):
        case "postToolUse", "Read":
            return _read_reading(payload, _read_number(payload, "offset"), _read_number(payload, "limit"))
        case "postToolUse", "Write":
            return _read_edit(payload, "file_path", "path")
        case "postToolUse", "Shell":
            result = json.loads(read_text_at(payload, "tool_output") or "{}")
            output = "\n".join(read_text_at(result, stream) for stream in ("output", "stdout", "stderr"))
            code = result.get("exitCode")
            failed = code != 0 if isinstance(code, int) else None
            return _read_command(payload, failed, output, folder)
        case "postToolUseFailure", "Shell":
            if payload.get("failure_type") != "error" or payload.get("is_interrupt"):
                return None
            return _read_command(payload, failed=True, output=read_text_at(payload, "error_message"), folder=folder)
    return _read_turn(payload, start="sessionStart", prompt="beforeSubmitPrompt", end="stop")


def _read_turn(payload: Payload, start: str, prompt: str, end: str) -> Moment | None:
    """Read the moments that every client has, given its names for them."""
    name = read_text_at(payload, "hook_event_name")
    if name == start:
        return Start(blank=payload.get("source") != "resume")
    if name == prompt:
        return Prompt(read_text_at(payload, "prompt"))
    if name == end:
        return TurnEnd()
    return None


def _has_flag(payload: Payload, part: str, *keys: str) -> bool:
    """Return whether any of these keys is set in one part of a payload."""
    fields = payload.get(part)
    return isinstance(fields, dict) and any(fields.get(key) for key in keys)


def _read_reading(payload: Payload, first: int, count: int) -> Facing:
    """Read a tool's reading of a file. 0 stands for a number that it was not given."""
    first = first or 1
    last = first + (count or DEFAULT_READ_LINES) - 1
    paths = _read_edit(payload, "file_path", "path").paths
    return Facing([FilePart(path, first, last) for path in paths[:1]], will_edit=False)


def _read_coming_edit(payload: Payload) -> Facing:
    """Read the texts that an edit is to replace. With none, it writes the whole file."""
    tool_input = payload["tool_input"]
    edits = tool_input.get("edits") or [tool_input]
    quotes = tuple(edit["old_string"] for edit in edits if "old_string" in edit)
    paths = _read_edit(payload, "file_path").paths
    return Facing([FilePart(path, quotes=quotes or None) for path in paths], will_edit=True)


def _read_coming_patch(patch: str) -> Facing:
    """Read the lines that a patch of Codex's is to remove, and the files that it is to delete."""
    parts = []
    for section in patch.split("\n*** "):
        heading, _, body = section.partition("\n")
        action, _, path = heading.strip().partition(": ")
        if action == "Delete File" or action == "Update File":
            parts.append(FilePart(path))
        # The hunks of a file that is renamed follow its "Move to".
        if action in ("Update File", "Move to") and parts:
            runs = re.findall(r"(?m)(?:^-.*\n?)+", body)
            quotes = tuple(re.sub(r"(?m)^-", "", run) for run in runs)
            parts[-1] = parts[-1]._replace(quotes=quotes)
    return Facing(parts, will_edit=True)


def _read_edit(payload: Payload, *keys: str) -> Edited:
    """Read an edit whose path is under any of these keys."""
    paths = [read_text_at(payload, "tool_input", key) for key in keys]
    return Edited([_spell_natively(path) for path in paths if path])


def _read_command(payload: Payload, failed: bool | None, output: str = "", folder: str = "") -> Ran:
    command = read_text_at(payload, "tool_input", "command")
    call_id = read_text_at(payload, "tool_use_id") or read_text_at(payload, "timestamp")
    call = f"{call_id} {command}" if call_id else ""
    return Ran(command, failed, output.strip(), call, _spell_natively(folder))


def _write_nested_reply(hook_name: str, advice: str) -> Payload:
    if not advice:
        return {}
    return {"hookSpecificOutput": {"hookEventName": hook_name, "additionalContext": advice}}


def _write_cursor_reply(hook_name: str, advice: str) -> Payload:
    reply: Payload = {}
    if hook_name == "beforeSubmitPrompt":
        reply["continue"] = True
    if advice:
        reply["additional_context"] = advice
    return reply


ADAPTERS = {
    "claude": Adapter(_read_claude, _write_nested_reply, limit=9_500),
    "gemini": Adapter(_read_gemini, _write_nested_reply, limit=9_500),
    # Its limit is about 2,500 tokens.
    "codex": Adapter(_read_codex, _write_nested_reply, limit=7_500),
    "cursor": Adapter(_read_cursor, _write_cursor_reply, limit=9_500),
}
