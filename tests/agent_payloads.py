"""Payloads in the shape that each client documents for its hooks."""

import json
from itertools import count

CALLS = count()


class Claude:
    name = "claude"
    events = ("SessionStart", "UserPromptSubmit", "Stop")

    def __init__(self, folder, session="one"):
        self.folder, self.session = str(folder), session

    def payload(self, event, **fields):
        common = {"session_id": self.session, "transcript_path": "/missing.jsonl", "cwd": self.folder}
        return common | {"hook_event_name": event} | fields

    def tool(self, event, name, tool_input, **fields):
        return self.payload(event, tool_name=name, tool_input=tool_input, tool_use_id=f"call{next(CALLS)}", **fields)

    def start(self, source="startup"):
        return self.payload(self.events[0], source=source)

    def prompt(self, text):
        return self.payload(self.events[1], prompt=text)

    def stop(self):
        return self.payload(self.events[2], stop_hook_active=False)

    def edit(self, path):
        edit = {"file_path": f"{self.folder}/{path}", "old_string": "a", "new_string": "b"}
        return self.tool("PostToolUse", "Edit", edit, tool_response={"filePath": edit["file_path"]})

    def command(self, line, code, output):
        if code:
            error = f"Exit code {code}\n{output}"
            return self.tool("PostToolUseFailure", "Bash", {"command": line}, error=error, is_interrupt=False)
        response = {"stdout": output, "stderr": "", "interrupted": False}
        return self.tool("PostToolUse", "Bash", {"command": line}, tool_response=response)

    def advice(self, payload, reply):
        """Checks that the reply holds nothing but what this client takes for this event."""
        if not reply:
            return ""
        assert payload["hook_event_name"] != self.events[2], "context at the end of a turn would start another"
        text = reply["hookSpecificOutput"]["additionalContext"]
        assert reply == {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], "additionalContext": text}}
        return text


class Gemini(Claude):
    name = "gemini"
    events = ("SessionStart", "BeforeAgent", "AfterAgent")

    def tool(self, name, tool_input, content):
        response = {"llmContent": content, "returnDisplay": ""}
        fields = {"tool_input": tool_input, "tool_response": response, "timestamp": f"00:00:00.{next(CALLS)}Z"}
        return self.payload("AfterTool", tool_name=name, **fields)

    def edit(self, path):
        return self.tool("replace", {"file_path": path, "old_string": "a", "new_string": "b"}, "Successfully modified")

    def command(self, line, code, output):
        facts = [f"Output: {output or '(empty)'}", *([f"Exit Code: {code}"] if code else []), "Process Group PGID: 7"]
        content = "\n".join(["<untrusted_context>", *facts, "</untrusted_context>"])
        return self.tool("run_shell_command", {"command": line}, content)


class Codex(Claude):
    name = "codex"

    def edit(self, path):
        patch = f"*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch\n"
        return self.tool("PostToolUse", "apply_patch", {"command": patch}, tool_response="Success.")

    def command(self, line, code, output):
        return self.tool("PostToolUse", "Bash", {"command": line}, tool_response=output)


class Cursor(Claude):
    name = "cursor"
    events = ("sessionStart", "beforeSubmitPrompt", "stop")

    def payload(self, event, **fields):
        common = {"conversation_id": self.session, "workspace_roots": [self.folder], "cursor_version": "3.20.17"}
        return common | {"hook_event_name": event} | fields

    def edit(self, path):
        return self.tool("postToolUse", "Write", {"file_path": f"{self.folder}/{path}"}, tool_output="{}")

    def command(self, line, code, output):
        result = json.dumps({"exitCode": code, "stdout": output})
        return self.tool("postToolUse", "Shell", {"command": line}, tool_output=result, cwd=self.folder)

    def advice(self, payload, reply):
        if payload["hook_event_name"] == "beforeSubmitPrompt":
            assert reply.pop("continue") is True
        assert set(reply) <= (set() if payload["hook_event_name"] == "stop" else {"additional_context"})
        return reply.get("additional_context", "")


CLIENTS = [Claude, Gemini, Codex, Cursor]
