"""Making ids and file names for new rules."""

import re
import unicodedata
from collections.abc import Container

from gitevolve.library.folder import library_dir
from gitevolve.memory.events.base import content_id

MAX_SLUG_LENGTH = 48
MIN_SLUG_LENGTH = 4
# Windows keeps the first few for devices, and the last is no rule's file.
RESERVED = r"(?:com|lpt)\d|readme"


def make_slug(text: str) -> str:
    """Return whole words in lower-case ASCII: safe as a file's name, and fit for `Evolve-Ack` and `[Rule: <id>]`."""
    decomposed = unicodedata.normalize("NFKD", text.replace("'", ""))
    letters = decomposed.encode("ascii", "ignore").decode()
    name = "-".join(re.findall(r"[a-z0-9]+", letters.lower()))
    if len(name) > MAX_SLUG_LENGTH:
        name = name[: MAX_SLUG_LENGTH + 1].rsplit("-", 1)[0]
    if not name:
        return f"rule-{content_id(text)[:6]}"
    if len(name) < MIN_SLUG_LENGTH or re.fullmatch(RESERVED, name):
        return f"rule-{name}"
    return name


def find_free_name(wanted: str, taken: Container[str]) -> str:
    """Return `wanted`, with a number if it is taken or the library has a file of that name."""
    name = wanted
    number = 1
    while name in taken or (library_dir() / f"{name}.md").exists():
        number += 1
        name = f"{wanted}-{number}"
    return name
