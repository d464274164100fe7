"""`git-evolve agent-hook CLIENT`: a payload on stdin, one JSON object on stdout, and always exit 0."""

import json
import os
import sys
from contextlib import suppress

from gitevolve.agents.adapters import Adapter, Payload, find_adapter, read_place, read_text_at
from gitevolve.agents.moments import sift_moment

# What a detached child is started with, in place of a client's name.
CHILD = "--child"
MAX_PAYLOAD_BYTES = 32 * 1024 * 1024


def run_agent_hook(arguments: list[str]) -> int:
    reply: Payload = {}
    # To a client, exit 2 means "block", and a traceback is text for the user. Errors in a repository are logged.
    with suppress(Exception, KeyboardInterrupt):
        reply = _answer(arguments[0], _read_payload())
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


def _answer(client: str, payload: Payload) -> Payload:
    if client == CHILD:
        from gitevolve.agents.background import Job, run_child

        run_child(Job(**payload))
        return {}
    adapter = find_adapter(client, payload)
    if not adapter:
        return {}
    advice = ""
    # Some clients need a reply of their own form even when there is nothing to say.
    with suppress(Exception):
        advice = _find_advice(adapter, payload)
    return adapter.reply(read_text_at(payload, "hook_event_name"), advice)


def _find_advice(adapter: Adapter, payload: Payload) -> str:
    if os.environ.get("GITEVOLVE_SKIP", "") not in ("", "0"):
        return ""
    moment = sift_moment(adapter.read(payload))
    if moment is None:
        return ""
    from gitevolve.agents.dispatch import respond

    return respond(moment, read_place(payload), adapter.limit)
