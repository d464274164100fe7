"""`git-evolve agent-hook CLIENT`: a payload on stdin, one JSON object on stdout, and always exit 0."""

import json
import os
import sys
from contextlib import suppress

from gitevolve.agents.adapters import Payload, adapter_for, folder_of, session_of, text_at
from gitevolve.agents.moments import sifted

# What a detached child is started with, in place of a client's name.
CHILD = "--child"
MAX_PAYLOAD_BYTES = 32 * 1024 * 1024


def run_agent_hook(arguments: list[str]) -> int:
    reply: Payload = {}
    # To a client, exit 2 means "block", and a traceback is text for the user. Errors in a repository are logged.
    with suppress(Exception, KeyboardInterrupt):
        reply = _reply(arguments[0], _read_payload())
    with suppress(OSError):
        os.write(sys.stdout.fileno(), f"{json.dumps(reply)}\n".encode())
    return 0


def _read_payload() -> Payload:
    if sys.stdin.isatty():
        return {}
    kept = sys.stdin.buffer.read(MAX_PAYLOAD_BYTES)
    # A client takes a pipe that closes early for a failure.
    while sys.stdin.buffer.read(1024 * 1024):
        pass
    return dict(json.loads(kept.decode("utf-8-sig", errors="replace")))


def _reply(client: str, payload: Payload) -> Payload:
    if client == CHILD:
        from gitevolve.agents.background import run_child

        run_child(payload)
    if not (adapter := adapter_for(client, payload)):
        return {}
    advice = ""
    with suppress(Exception):
        if os.environ.get("GITEVOLVE_SKIP", "") in ("", "0") and (moment := sifted(adapter.read(payload))) is not None:
            from gitevolve.agents.dispatch import Place, respond

            advice = respond(moment, Place(folder_of(payload), *session_of(payload)), adapter.limit)
    return adapter.reply(text_at(payload, "hook_event_name"), advice)
