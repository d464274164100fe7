"""Removing secrets and private paths from text before it is stored or sent anywhere.

Each finder gives the spans of one kind of secret. It tests for substrings first, so that ordinary text compiles no
pattern. Every repetition is bounded, or possessive and starts at a boundary, so time grows no faster than the text.
"""

from collections.abc import Callable
from functools import lru_cache

from gitevolve.core.text import printable
from gitevolve.memory.redact.credentials import find_private_keys, find_tokens
from gitevolve.memory.redact.folders import shorten_private_paths
from gitevolve.memory.redact.literals import MARK
from gitevolve.memory.redact.named import find_named_secrets
from gitevolve.memory.redact.slots import find_secrets_in_slots

__all__ = ["MARK", "redact", "without_secrets"]

FINDERS = (find_private_keys, find_tokens, find_secrets_in_slots, find_named_secrets)
# One replacement can uncover the next, as when a path ends in an assignment.
MAX_PASSES = 6


def redact(text: str) -> str:
    """Return printable text in which secrets read `[redacted]`, a home folder `~` and a temporary folder `<tmp>`."""
    # Escapes go first: one in the middle of a token would hide it.
    return _repeat_until_stable(_hide_secrets_and_paths, printable(text))


def without_secrets(text: str) -> str:
    """Return the text with its secrets replaced by `[redacted]`, and nothing else changed."""
    return _repeat_until_stable(_hide_secrets, text)


def _repeat_until_stable(step: Callable[[str], str], text: str) -> str:
    for _ in range(MAX_PASSES):
        changed = step(text)
        if changed == text:
            break
        text = changed
    return text


def _hide_secrets_and_paths(text: str) -> str:
    return shorten_private_paths(_hide_secrets(text))


# A subject or a reason goes into several events, and is asked about for each.
@lru_cache(maxsize=128)
def _hide_secrets(text: str) -> str:
    """Replace what the finders find. Spans that overlap or touch become one mark."""
    spans = sorted(span for find in FINDERS for span in find(text))
    pieces: list[str] = []
    kept_from = 0
    for start, end in spans:
        if start > kept_from or not pieces:
            pieces += [text[kept_from:start], MARK]
        kept_from = max(kept_from, end)
    return "".join(pieces) + text[kept_from:]
