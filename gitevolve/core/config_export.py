"""The settings in force, as a file."""

import re
from typing import Any

import tomli_w

from gitevolve.core.config import Config
from gitevolve.core.settings import SETTINGS
from gitevolve.core.text import CONTROL


def format_settings(config: Config) -> str:
    """Return a TOML document that loads back to the same settings."""
    document: dict[str, Any] = {}
    for key, value in config.values.items():
        setting = SETTINGS.get(key)
        # A project's file may not so much as name these.
        if setting and setting.personal and value == setting.default:
            continue
        *sections, name = key.split(".")
        table = document
        for section in sections:
            table = table.setdefault(section, {})
        table[name] = value
    # TOML lets a string hold some characters that are never printed. As escapes they survive printing.
    return re.sub(CONTROL, lambda found: f"\\u{ord(found[0]):04x}", tomli_w.dumps(document))
