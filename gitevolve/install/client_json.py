"""Our hooks and our server in a client's JSON settings: putting them in, and taking exactly them out."""

import json
from collections.abc import Iterator
from typing import Any

from gitevolve.install.clients import FORMER_MATCHERS, NAME, is_our_hook, is_our_server
from gitevolve.install.json_text import Place, is_hollow, with_entry, without_comments, without_entry

SERVERS = "mcpServers"


def settings_in(text: str, allows_comments: bool = True) -> dict[str, Any]:
    """Raises ValueError for what a client would not read."""
    if not (plain := without_comments(text) if allows_comments else text).strip():
        return {}
    if not isinstance(settings := json.loads(plain), dict):
        raise ValueError("it does not hold a JSON object")
    return settings


def has_hooks(text: str) -> bool:
    return any(_our_hooks(settings_in(text)))


def with_hooks(text: str, entries: dict[str, dict[str, Any]], versioned: bool) -> str:
    settings = settings_in(text)
    present = {(place[1], _at(settings, place)["command"]) for place in _our_hooks(settings)}
    # A timeout or a matcher that the user has changed is theirs to keep.
    if present == {(event, entry.get("hooks", [entry])[0]["command"]) for event, entry in entries.items()}:
        return _with_current_matchers(text, entries)
    text = without_hooks(text)
    if versioned and "version" not in settings_in(text):
        text = with_entry(_with_container(text, (), {}), (), "version", 1)
    for event, entry in entries.items():
        text = _with_container(_with_container(text, ("hooks",), {}), ("hooks", event), [])
        text = with_entry(text, ("hooks", event), None, entry)
    return text


def without_hooks(text: str) -> str:
    before = text
    while place := next(_our_hooks(settings_in(text)), None):
        if len(place) > 3 and len(_at(settings_in(text), place[:-1])) == 1:
            # The group held nothing else, so its matcher goes too.
            place = place[:3]
        text = _without(text, place)
    if text != before and settings_in(text) == {"version": 1}:
        return _without(text, ("version",))
    return text


def with_server(text: str, entry: dict[str, Any]) -> str:
    text = _with_container(text, (SERVERS,), {})
    if present := settings_in(text)[SERVERS].get(NAME):
        if not is_our_server(present):
            raise ValueError(f"it already has another server named {NAME}")
        if (entry := present | entry) == present:
            return text
    if present is not None:
        text = without_entry(text, (SERVERS, NAME))
    return with_entry(text, (SERVERS,), NAME, entry)


def without_server(text: str) -> str:
    servers = settings_in(text).get(SERVERS)
    return _without(text, (SERVERS, NAME)) if isinstance(servers, dict) and is_our_server(servers.get(NAME)) else text


def _with_current_matchers(text: str, entries: dict[str, dict[str, Any]]) -> str:
    """Replace a matcher that an earlier release wrote, unless a hook of the user's has come to share it."""
    settings = settings_in(text)
    for place in _our_hooks(settings):
        group = _at(settings, place[:3])
        wanted = entries[str(place[1])].get("matcher")
        if wanted and group.get("matcher") in FORMER_MATCHERS and len(group.get("hooks", ())) == 1:
            text = without_entry(text, (*place[:3], "matcher"))
            text = with_entry(text, place[:3], "matcher", wanted)
    return text


def _our_hooks(settings: dict[str, Any]) -> Iterator[Place]:
    """Cursor lists handlers under an event; the others put them in groups."""
    hooks = settings.get("hooks")
    for event, entries in hooks.items() if isinstance(hooks, dict) else ():
        for number, entry in enumerate(entries if isinstance(entries, list) else ()):
            if is_our_hook(entry):
                yield "hooks", event, number
            elif isinstance(entry, dict) and isinstance(group := entry.get("hooks"), list):
                yield from (("hooks", event, number, "hooks", n) for n, one in enumerate(group) if is_our_hook(one))


def _at(settings: Any, place: Place) -> Any:
    for step in place:
        settings = settings[step]
    return settings


def _with_container(text: str, place: tuple[str, ...], empty: object) -> str:
    if not without_comments(text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    if not place:
        return text
    parent = _at(settings_in(text), place[:-1])
    if place[-1] not in parent:
        return with_entry(text, place[:-1], place[-1], empty)
    if type(parent[place[-1]]) is not type(empty):
        raise ValueError(f"its {'.'.join(place)} is not {'an array' if empty == [] else 'an object'}")
    return text


def _without(text: str, place: Place) -> str:
    """Whatever this leaves empty goes too, up to the file itself."""
    text = without_entry(text, place)
    if not is_hollow(text, place[:-1]):
        return text
    if len(place) > 1:
        return _without(text, place[:-1])
    return text if without_comments(text) != text else ""
