"""Our server in Codex's config.toml."""

import tomlkit
from tomlkit.items import InlineTable

from gitevolve.install.clients import NAME, BadSettings, is_our_server
from gitevolve.memory.events.fields import Json

SERVERS = "mcp_servers"


def with_server(text: str, entry: Json) -> str:
    """Return the settings with our server added, or brought up to date."""
    document = tomlkit.parse(text)
    servers = document.get(SERVERS, {})
    if not isinstance(servers, dict):
        raise BadSettings(f"its {SERVERS} is not a table")
    if NAME in servers:
        present = servers[NAME]
        if not is_our_server(present):
            raise BadSettings(f"it already has another server named {NAME}")
        for key, value in entry.items():
            # A value that is right keeps its spelling.
            if present[key] != value:
                present[key] = value
        return tomlkit.dumps(document)
    if isinstance(servers, InlineTable):
        servers[NAME] = entry
        return tomlkit.dumps(document)
    # At the very end, the table parts no comment from what it describes.
    return _end_with_blank_line(text) + tomlkit.dumps({SERVERS: {NAME: entry}})


def without_server(text: str) -> str:
    """Return the settings without our server, or the blank line that was put before it."""
    document = tomlkit.parse(text)
    servers = document.get(SERVERS)
    if not isinstance(servers, dict) or not is_our_server(servers.get(NAME)):
        return text
    # To tomlkit, the comments above the next table belong to this one, so they are put back.
    comments = _read_closing_comments(servers[NAME].as_string())
    del servers[NAME]
    rest = tomlkit.dumps(document)
    cut = _measure_common_lines(text, rest)
    before = rest[:cut]
    after = comments + rest[cut:]
    has_own_gap = not after or after.startswith("\n")
    if before.endswith("\n\n") and has_own_gap:
        before = before.removesuffix("\n")
    return before + after


def _end_with_blank_line(text: str) -> str:
    if not text or text.endswith("\n\n"):
        return text
    if text.endswith("\n"):
        return text + "\n"
    return text + "\n\n"


def _read_closing_comments(table: str) -> str:
    """Return the comments and blank lines at the end of a table's text."""
    comments = ""
    for line in reversed(table.splitlines(keepends=True)):
        content = line.strip()
        if content and not content.startswith("#"):
            break
        comments = line + comments
    return comments


def _measure_common_lines(one: str, other: str) -> int:
    """Return the length of the whole lines with which both texts start."""
    length = 0
    for line, other_line in zip(one.splitlines(keepends=True), other.splitlines(keepends=True), strict=False):
        if line != other_line:
            break
        length += len(line)
    return length
