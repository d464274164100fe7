"""Our server in Codex's config.toml."""

from itertools import takewhile
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from gitevolve.install.clients import NAME, is_our_server

SERVERS = "mcp_servers"


def with_server(text: str, entry: dict[str, Any]) -> str:
    document = tomlkit.parse(text)
    servers = document.get(SERVERS, {})
    if not isinstance(servers, dict):
        raise ValueError(f"its {SERVERS} is not a table")
    if NAME in servers:
        if not is_our_server(servers[NAME]):
            raise ValueError(f"it already has another server named {NAME}")
        servers[NAME].update({key: value for key, value in entry.items() if servers[NAME][key] != value})
    elif isinstance(servers, InlineTable):
        servers[NAME] = entry
    else:
        # At the very end, the table parts no comment from what it describes.
        gap = "\n" * (2 - text[-2:].count("\n") if text.endswith("\n") else 2) if text else ""
        return text + gap + tomlkit.dumps({SERVERS: {NAME: entry}})
    return tomlkit.dumps(document)


def without_server(text: str) -> str:
    document = tomlkit.parse(text)
    servers = document.get(SERVERS)
    if not isinstance(servers, dict) or not is_our_server(servers.get(NAME)):
        return text
    # To tomlkit, the comments above the next table belong to this one, so they are put back.
    lines = servers[NAME].as_string().splitlines(keepends=True)
    following = "".join(reversed(list(takewhile(lambda line: line.strip()[:1] in ("", "#"), reversed(lines)))))
    del servers[NAME]
    rest = tomlkit.dumps(document)
    pairs = zip(text.splitlines(keepends=True), rest.splitlines(keepends=True), strict=False)
    cut = sum(len(line) for line, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
    before, after = rest[:cut], following + rest[cut:]
    return (before[:-1] if before.endswith("\n\n") and after[:1] in ("", "\n") else before) + after
