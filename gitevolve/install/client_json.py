"""Our hooks and our server in a client's JSON settings: putting them in, and taking exactly them out."""

import json
from typing import Any, NamedTuple

from gitevolve.install.clients import FORMER_MATCHERS, NAME, BadSettings, is_our_hook, is_our_server
from gitevolve.install.json_text import Place, is_hollow, with_entry, without_comments, without_entry
from gitevolve.memory.events.fields import Json

SERVERS = "mcpServers"


class OurHook(NamedTuple):
    """Where one of our hooks stands in the settings."""

    event: str
    # The event's entry: the handler itself for Cursor, and for the others the group that holds it.
    entry: Place
    handler: Place


def parse_settings(text: str, allows_comments: bool = True) -> Json:
    """Return the settings that a file's text holds. Raises for what a client would not read."""
    if allows_comments:
        text = without_comments(text)
    if not text.strip():
        return {}
    settings = json.loads(text)
    if not isinstance(settings, dict):
        raise BadSettings("it does not hold a JSON object")
    return settings


def has_hooks(text: str) -> bool:
    return bool(_find_our_hooks(parse_settings(text)))


def with_hooks(text: str, entries: dict[str, Json], versioned: bool) -> str:
    """Return the settings with these entries, by event, as our only hooks. A `versioned` file also gets a version."""
    # A timeout or a matcher that the user has changed is theirs to keep.
    if _has_only_current_commands(parse_settings(text), entries):
        text = _with_current_matchers(text, entries)
    else:
        text = _with_root(without_hooks(text))
        if versioned and "version" not in parse_settings(text):
            text = with_entry(text, (), "version", 1)
    text = _with_container(text, (), "hooks", {})
    present = {hook.event for hook in _find_our_hooks(parse_settings(text))}
    for event, entry in entries.items():
        if event in present:
            continue
        text = _with_container(text, ("hooks",), event, [])
        text = with_entry(text, ("hooks", event), None, entry)
    return text


def without_hooks(text: str) -> str:
    """Return the settings without our hooks, and without whatever held nothing else."""
    original = text
    while True:
        # Each removal moves the places of the others.
        settings = parse_settings(text)
        hooks = _find_our_hooks(settings)
        if not hooks:
            break
        hook = hooks[0]
        siblings = _read_value(settings, hook.handler[:-1])
        # If a group holds nothing else, its matcher goes too.
        place = hook.entry if len(siblings) == 1 else hook.handler
        text = _without_place(text, place)
    if text != original and settings == {"version": 1}:
        return _without_place(text, ("version",))
    return text


def with_server(text: str, entry: Json) -> str:
    """Return the settings with our server added, or brought up to date. Keys that the user gave it stay."""
    text = _with_container(_with_root(text), (), SERVERS, {})
    present = parse_settings(text)[SERVERS].get(NAME)
    if present:
        if not is_our_server(present):
            raise BadSettings(f"it already has another server named {NAME}")
        entry = present | entry
        if entry == present:
            return text
    if present is not None:
        text = without_entry(text, (SERVERS, NAME))
    return with_entry(text, (SERVERS,), NAME, entry)


def without_server(text: str) -> str:
    servers = parse_settings(text).get(SERVERS)
    if not isinstance(servers, dict) or not is_our_server(servers.get(NAME)):
        return text
    return _without_place(text, (SERVERS, NAME))


def _has_only_current_commands(settings: Json, entries: dict[str, Json]) -> bool:
    """Return whether the settings have hooks of ours, and each runs its entry's command. Some events may have none."""
    present = set()
    for hook in _find_our_hooks(settings):
        handler = _read_value(settings, hook.handler)
        present.add((hook.event, handler["command"]))
    wanted = set()
    for event, entry in entries.items():
        (handler,) = entry.get("hooks", [entry])
        wanted.add((event, handler["command"]))
    return bool(present) and present <= wanted


def _with_current_matchers(text: str, entries: dict[str, Json]) -> str:
    """Replace a matcher that an earlier release wrote, unless a hook of the user's has come to share it."""
    settings = parse_settings(text)
    for hook in _find_our_hooks(settings):
        group = _read_value(settings, hook.entry)
        wanted = entries[hook.event].get("matcher")
        if not wanted or group.get("matcher") not in FORMER_MATCHERS.get(hook.event, ()):
            continue
        # Cursor's entry is the handler itself.
        if len(group.get("hooks", [group])) == 1:
            text = without_entry(text, (*hook.entry, "matcher"))
            text = with_entry(text, hook.entry, "matcher", wanted)
    return text


def _find_our_hooks(settings: Json) -> list[OurHook]:
    hooks = settings.get("hooks")
    if not isinstance(hooks, dict):
        return []
    found = []
    for event, entries in hooks.items():
        if not isinstance(entries, list):
            continue
        for number, entry in enumerate(entries):
            place = ("hooks", event, number)
            for handler in _find_our_handlers(entry):
                found.append(OurHook(event, place, (*place, *handler)))
    return found


def _find_our_handlers(entry: object) -> list[Place]:
    """Return the places of our handlers within an event's entry. Cursor's entry is itself a handler."""
    if is_our_hook(entry):
        return [()]
    if not isinstance(entry, dict):
        return []
    group = entry.get("hooks")
    if not isinstance(group, list):
        return []
    return [("hooks", number) for number, handler in enumerate(group) if is_our_hook(handler)]


def _read_value(settings: Json, place: Place) -> Any:
    value: Any = settings
    for step in place:
        value = value[step]
    return value


def _with_root(text: str) -> str:
    """Return the text with an empty object after any comments, if it has no value yet."""
    if without_comments(text).strip():
        return text
    return f"{text.rstrip()}\n{{}}\n".lstrip()


def _with_container(text: str, place: tuple[str, ...], key: str, empty: Json | list[Json]) -> str:
    """Return the text with `empty` under a key of the object at `place`, unless it has one of that kind."""
    parent = _read_value(parse_settings(text), place)
    if key not in parent:
        return with_entry(text, place, key, empty)
    if not isinstance(parent[key], type(empty)):
        name = ".".join([*place, key])
        kind = "an array" if isinstance(empty, list) else "an object"
        raise BadSettings(f"its {name} is not {kind}")
    return text


def _without_place(text: str, place: Place) -> str:
    """Return the text without the value at `place`. Whatever this leaves empty goes too, up to the file itself."""
    text = without_entry(text, place)
    parent = place[:-1]
    if not is_hollow(text, parent):
        return text
    if parent:
        return _without_place(text, parent)
    has_comments = without_comments(text) != text
    return text if has_comments else ""
