"""The local log of what was sent to the Hub and what came back, without credentials."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitevolve.core.files import user_data_dir
from gitevolve.core.jsonl import append_line
from gitevolve.memory.events.base import format_time
from gitevolve.memory.events.codec import MAX_DEPTH
from gitevolve.memory.events.fields import Json
from gitevolve.memory.redact import MARK

LOG_BYTES = 8 * 1024 * 1024
MAX_LOGGED_BODY = 256 * 1024
MAX_REPLY_DEPTH = 2 * MAX_DEPTH
# Anything shorter would be found inside ordinary words.
SHORTEST_SECRET = 6
CREDENTIAL_KEY = r"(?i)(?:secret|token|authorization|password|api_?key|^signature)$"
# Whoever holds these can bind a new node to an account, so they are shown once and not logged.
CLAIM_KEY = r"^claim_(?:code|url)$"


def find_traffic_log() -> Path:
    """Return the log's path. There is one for the user, as there is one node."""
    return user_data_dir() / "hub.jsonl"


def log_traffic(entry: Json, secrets: Collection[str]) -> None:
    dated = {"time": format_time(), **entry}
    logged = hide_secrets(dated, secrets, f"{CREDENTIAL_KEY}|{CLAIM_KEY}")
    received = json.dumps(logged.get("received"))
    if len(received) > MAX_LOGGED_BODY:
        logged["received"] = "[too long to log]"
    # A reply that was paid for is worth more than its log line.
    with suppress(OSError):
        append_line(find_traffic_log(), json.dumps(logged), LOG_BYTES)


def hide_secrets(
    value: Any, secrets: Collection[str], hidden_keys: str = CREDENTIAL_KEY, depth: int = MAX_REPLY_DEPTH
) -> Any:
    """Return a JSON value without what is under the keys that match, and without `secrets` wherever they are echoed."""
    if isinstance(value, str):
        return _hide_in_text(value, secrets)
    if not isinstance(value, dict | list):
        return value
    if depth == 0:
        return "[nested too deeply]"
    if isinstance(value, list):
        return [hide_secrets(item, secrets, hidden_keys, depth - 1) for item in value]
    safe = {}
    for key, item in value.items():
        if re.search(hidden_keys, key):
            safe[key] = MARK
        else:
            safe[key] = hide_secrets(item, secrets, hidden_keys, depth - 1)
    return safe


def _hide_in_text(text: str, secrets: Collection[str]) -> str:
    for secret in secrets:
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, MARK)
    return text
