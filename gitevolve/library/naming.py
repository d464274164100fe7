"""Making ids and file names for new rules."""

import re
import unicodedata
from collections.abc import Callable
from itertools import count

from gitevolve.memory.events.legacy import content_id

MAX_SLUG_LENGTH = 48
MIN_SLUG_LENGTH = 4
# Windows keeps the first few for devices, and the last is no rule's file.
RESERVED = r"(?:com|lpt)\d|readme"


def slug(text: str) -> str:
    """Whole words in lower-case ASCII: safe as a file's name, and fit for `Evolve-Ack` and `[Rule: <id>]`."""
    plain = unicodedata.normalize("NFKD", text.replace("'", "")).encode("ascii", "ignore").decode()
    name = "-".join(re.findall(r"[a-z0-9]+", plain.lower()))
    if len(name) > MAX_SLUG_LENGTH:
        name = name[: MAX_SLUG_LENGTH + 1].rsplit("-", 1)[0]
    if len(name) < MIN_SLUG_LENGTH or re.fullmatch(RESERVED, name):
        return f"rule-{name or content_id(text)[:6]}"
    return name


def free_name(wanted: str, is_taken: Callable[[str], bool]) -> str:
    return next(name for number in count(1) if not is_taken(name := f"{wanted}-{number}" if number > 1 else wanted))
