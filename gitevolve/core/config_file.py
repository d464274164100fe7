"""Checking and editing one configuration file."""

import difflib
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gitevolve.core.errors import EvolveError
from gitevolve.core.files import read_text, replace_file
from gitevolve.core.patterns import translate
from gitevolve.core.settings import SETTINGS, SIGNAL_FIELDS, Setting

MAX_CHARACTERS = 256 * 1024
SIGNAL_KEY = re.compile(rf"signals\.[a-z][a-z0-9_-]{{0,63}}\.(?:{'|'.join(SIGNAL_FIELDS)})")


def setting_for(key: str) -> Setting:
    if key in SETTINGS:
        return SETTINGS[key]
    if SIGNAL_KEY.fullmatch(key):
        return Setting([], "A custom signal")
    if key.startswith("signals."):
        raise EvolveError(f"unknown key {key}", f"a [signals.NAME] table takes {', '.join(SIGNAL_FIELDS)}")
    close = difflib.get_close_matches(key, SETTINGS, n=1)
    raise EvolveError(f"unknown key {key}", f"did you mean {close[0]}?" if close else "`git evolve config` lists them")


def parse_layer(text: str, path: Path, scope: str) -> dict[str, Any]:
    """A file's checked values, and the translation of those that are path patterns."""
    if len(text) > MAX_CHARACTERS:
        raise EvolveError(f"{path} is over the limit of {MAX_CHARACTERS // 1024} KiB")
    try:
        values = {key: _checked(key, value, scope) for key, value in _flattened(tomllib.loads(text))}
        return {"values": values, "patterns": {key: _patterns(key, values[key]) for key in values if _is_paths(key)}}
    except tomllib.TOMLDecodeError as error:
        raise EvolveError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise EvolveError(f"{path} is nested too deeply") from None
    except EvolveError as error:
        raise EvolveError(f"{path}: {error.cause}", error.cure) from None


def write_value(path: Path, scope: str, key: str, typed: str | None) -> None:
    """Set a key to what a user typed, or remove it; the file's comments and layout stay."""
    import tomlkit

    value = None if typed is None else _checked(key, _from_command_line(key, typed), scope)
    if value is not None and _is_paths(key):
        _patterns(key, value)
    try:
        document = tomlkit.parse(read_text(path) if path.exists() else "")
    except tomlkit.exceptions.TOMLKitError as error:
        raise EvolveError(f"{path} is not valid TOML: {error}") from None
    *sections, name = key.split(".")
    table: Any = document
    for section in sections:
        table = table.setdefault(_spelling(table, section), tomlkit.table())
        if not isinstance(table, dict):
            raise EvolveError(f"{path}: {section} must be a table", "edit the file")
    if value is not None:
        table[_spelling(table, name)] = value
    elif table.pop(_spelling(table, name), None) is None:
        return
    replace_file(path, tomlkit.dumps(document))


def _spelling(table: dict[str, Any], name: str) -> str:
    return next((written for written in table if written.lower() == name), name)


def _from_command_line(key: str, typed: str) -> Any:
    default = setting_for(key).default
    if isinstance(default, bool):
        truths = {
            "true": True,
            "yes": True,
            "on": True,
            "1": True,
            "false": False,
            "no": False,
            "off": False,
            "0": False,
        }
        return truths.get(typed.lower(), typed)
    if isinstance(default, int):
        return int(typed) if typed.isdecimal() else typed
    if not typed.lstrip().startswith("["):
        return typed
    try:
        return tomllib.loads(f"value = {typed}")["value"]
    except tomllib.TOMLDecodeError:
        raise EvolveError(f"{key}: {typed} is not a TOML list", """write it as '["a", "b"]'""") from None


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        key = prefix + name.lower()
        if isinstance(value, dict):
            yield from _flattened(value, f"{key}.")
        else:
            yield key, value


def _checked(key: str, value: Any, scope: str) -> Any:
    setting = setting_for(key)
    if setting.personal and scope == "project":
        raise EvolveError(f"{key} runs a program, so a project may not set it", "set it in user or local config")
    if setting.choices:
        value = value.lower() if isinstance(value, str) else value
        wanted, good = f"one of {', '.join(setting.choices)}", value in setting.choices
    elif isinstance(setting.default, bool):
        wanted, good = "true or false", isinstance(value, bool)
    elif isinstance(setting.default, int):
        wanted, good = "a whole number above 0", type(value) is int and value > 0
    elif key == "distill.command":
        wanted, good = "a command line, or a list of its words", value == "" or _is_command(value)
    elif isinstance(setting.default, str):
        wanted, good = "a string", _is_text(value)
    else:
        value = [value] if isinstance(value, str) else value
        is_item = _is_command if key == "validate.commands" else _is_text
        wanted, good = "a list of non-empty strings", isinstance(value, list) and all(map(is_item, value))
    if not good:
        raise EvolveError(f"{key} must be {wanted}, not {value!r:.60}")
    return value


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is_command(value: Any) -> bool:
    return _is_text(value) or (isinstance(value, list) and bool(value) and all(isinstance(w, str) for w in value))


def _is_paths(key: str) -> bool:
    return key.startswith("paths.") or key.endswith("paths")


def _patterns(key: str, globs: list[str]) -> Any:
    try:
        return translate(globs)
    except EvolveError as error:
        raise EvolveError(f"{key}: {error.cause}") from None
