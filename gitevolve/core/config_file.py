"""Checking and editing one configuration file."""

import difflib
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gitevolve.core.config import Layer
from gitevolve.core.errors import EvolveError
from gitevolve.core.files import read_text, replace_file
from gitevolve.core.patterns import Patterns, translate
from gitevolve.core.settings import SETTINGS, SIGNAL_FIELDS, Setting

MAX_CHARACTERS = 256 * 1024
SIGNAL_KEY = re.compile(rf"signals\.[a-z][a-z0-9_-]{{0,63}}\.(?:{'|'.join(SIGNAL_FIELDS)})")
TRUE_WORDS = ("true", "yes", "on", "1")
FALSE_WORDS = ("false", "no", "off", "0")


def setting_for(key: str) -> Setting:
    """Return a key's definition. Raises if there is no such key."""
    if key in SETTINGS:
        return SETTINGS[key]
    if SIGNAL_KEY.fullmatch(key):
        return Setting([], "A custom signal")

    if key.startswith("signals."):
        cure = f"a [signals.NAME] table takes {', '.join(SIGNAL_FIELDS)}"
    elif similar := difflib.get_close_matches(key, SETTINGS, n=1):
        cure = f"did you mean {similar[0]}?"
    else:
        cure = "`git evolve config` lists them"
    raise EvolveError(f"unknown key {key}", cure)


def parse_layer(text: str, path: Path, scope: str) -> Layer:
    """Return a file's checked values, and the translation of those that are path patterns."""
    if len(text) > MAX_CHARACTERS:
        raise EvolveError(f"{path} is over the limit of {MAX_CHARACTERS // 1024} KiB")
    try:
        return _check_table(tomllib.loads(text), scope)
    except tomllib.TOMLDecodeError as error:
        raise EvolveError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise EvolveError(f"{path} is nested too deeply") from None
    except EvolveError as error:
        raise EvolveError(f"{path}: {error.cause}", error.cure) from None


def write_value(path: Path, scope: str, key: str, typed: str | None) -> None:
    """Set a key to what a user typed, or remove it; the file's comments and layout stay."""
    import tomlkit

    value = None
    if typed is not None:
        value = _check_value(key, _parse_typed(key, typed), scope)
        if _holds_paths(key):
            # Only to refuse a bad pattern.
            _translate_paths(key, value)

    text = read_text(path) if path.exists() else ""
    try:
        document = tomlkit.parse(text)
    except tomlkit.exceptions.TOMLKitError as error:
        raise EvolveError(f"{path} is not valid TOML: {error}") from None

    *sections, name = key.split(".")
    table: Any = document
    for section in sections:
        table = table.setdefault(_find_spelling(table, section), tomlkit.table())
        if not isinstance(table, dict):
            raise EvolveError(f"{path}: {section} must be a table", "edit the file")

    name = _find_spelling(table, name)
    if value is not None:
        table[name] = value
    elif name in table:
        del table[name]
    else:
        return
    replace_file(path, tomlkit.dumps(document))


def _find_spelling(table: dict[str, Any], name: str) -> str:
    """Return a name in the letter case that the file has it in."""
    for written in table:
        if written.lower() == name:
            return written
    return name


def _parse_typed(key: str, typed: str) -> Any:
    """Return the value that a command line's text stands for. Text that fits no type is left for the check."""
    default = setting_for(key).default
    if isinstance(default, bool):
        if typed.lower() in TRUE_WORDS:
            return True
        if typed.lower() in FALSE_WORDS:
            return False
        return typed
    if isinstance(default, int):
        return int(typed) if typed.isdecimal() else typed
    if not typed.lstrip().startswith("["):
        return typed
    try:
        return tomllib.loads(f"value = {typed}")["value"]
    except tomllib.TOMLDecodeError:
        raise EvolveError(f"{key}: {typed} is not a TOML list", """write it as '["a", "b"]'""") from None


def _check_table(table: dict[str, Any], scope: str) -> Layer:
    values = {}
    for key, value in _flatten(table):
        values[key] = _check_value(key, value, scope)
    patterns = {}
    for key, value in values.items():
        if _holds_paths(key):
            patterns[key] = _translate_paths(key, value)
    return Layer(values=values, patterns=patterns)


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value with its dotted key, in lower case."""
    for name, value in table.items():
        key = prefix + name.lower()
        if isinstance(value, dict):
            yield from _flatten(value, f"{key}.")
        else:
            yield key, value


def _check_value(key: str, value: Any, scope: str) -> Any:
    """Return a value in its usual form. Raises if the key may not have it."""
    setting = setting_for(key)
    if setting.personal and scope == "project":
        raise EvolveError(f"{key} runs a program, so a project may not set it", "set it in user or local config")
    if isinstance(value, str) and setting.choices:
        value = value.lower()
    if isinstance(value, str) and isinstance(setting.default, list):
        value = [value]

    if setting.choices:
        wanted = f"one of {', '.join(setting.choices)}"
        fits = value in setting.choices
    elif isinstance(setting.default, bool):
        wanted = "true or false"
        fits = isinstance(value, bool)
    elif isinstance(setting.default, int):
        wanted = "a whole number above 0"
        fits = type(value) is int and value > 0
    elif key == "distill.command":
        wanted = "a command line, or a list of its words"
        fits = value == "" or _is_command(value)
    elif isinstance(setting.default, str):
        wanted = "a string"
        fits = _is_text(value)
    else:
        wanted = "a list of non-empty strings"
        is_item = _is_command if key == "validate.commands" else _is_text
        fits = isinstance(value, list) and all(map(is_item, value))
    if not fits:
        raise EvolveError(f"{key} must be {wanted}, not {value!r:.60}")
    return value


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _is_command(value: Any) -> bool:
    if isinstance(value, list):
        return bool(value) and all(isinstance(word, str) for word in value)
    return _is_text(value)


def _holds_paths(key: str) -> bool:
    return key.startswith("paths.") or key.endswith("paths")


def _translate_paths(key: str, globs: list[str]) -> Patterns:
    try:
        return translate(globs)
    except EvolveError as error:
        raise EvolveError(f"{key}: {error.cause}") from None
