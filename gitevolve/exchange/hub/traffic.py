"""The local log of what was sent to the Hub and what came back, without credentials."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitevolve.core.files import user_data_dir
from gitevolve.core.jsonl import append_line
from gitevolve.memory.events.legacy import MAX_DEPTH, timestamp
from gitevolve.memory.redact import MARK

LOG_BYTES = 8 * 1024 * 1024
MAX_LOGGED_BODY = 256 * 1024
# Anything shorter would be found inside ordinary words.
SHORTEST_SECRET = 6
CREDENTIAL_KEY = r"(?i)(?:secret|token|authorization|password|api_?key|^signature)$"
# Whoever holds these can bind a new node to an account, so they are shown once and not logged.
CLAIM_KEY = r"^claim_(?:code|url)$"


def traffic_log() -> Path:
    """One for the user, as the node is."""
    return user_data_dir() / "hub.jsonl"


def log_traffic(entry: dict[str, Any], secrets: Collection[str]) -> None:
    entry = scrubbed({"time": timestamp(), **entry}, secrets, f"{CREDENTIAL_KEY}|{CLAIM_KEY}")
    if len(json.dumps(entry.get("received"))) > MAX_LOGGED_BODY:
        entry["received"] = "[too long to log]"
    # A reply that was paid for is worth more than its log line.
    with suppress(OSError):
        append_line(traffic_log(), json.dumps(entry), LOG_BYTES)


def scrubbed(value: Any, secrets: Collection[str], keys: str = CREDENTIAL_KEY, depth: int = 2 * MAX_DEPTH) -> Any:
    """Without the values of credential keys, and without `secrets` wherever they are echoed."""
    if isinstance(value, str):
        for secret in secrets:
            value = value.replace(secret, MARK) if len(secret) >= SHORTEST_SECRET else value
    elif isinstance(value, dict | list) and not depth:
        return "[nested too deeply]"
    elif isinstance(value, list):
        return [scrubbed(item, secrets, keys, depth - 1) for item in value]
    elif isinstance(value, dict):
        return {
            key: MARK if re.search(keys, key) else scrubbed(item, secrets, keys, depth - 1)
            for key, item in value.items()
        }
    return value
