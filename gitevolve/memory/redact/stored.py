"""Redacting an event that is already stored, which an earlier release may have let a secret into."""

from typing import Any

from gitevolve.memory.redact import without_secrets

# The keys that hold people's words or lines of code. The others hold ids, paths and our own vocabulary.
TEXT_KEYS = frozenset(
    ("title", "symptom", "cause", "remedy", "quote", "tests", "earlier", "avoid", "instead", "validation")
) | {"details", "body", "note", "reason", "signal_reasons"}
# The keys whose values have such keys in turn.
NESTING_KEYS = frozenset(("outcome", "reading"))


def event_without_secrets(event: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of the event with the secrets in its texts replaced. It equals the event if there were none."""
    copy = dict(event)
    for key, value in event.items():
        if key in TEXT_KEYS:
            copy[key] = _hide_in_texts(value)
        elif key in NESTING_KEYS and isinstance(value, dict):
            copy[key] = event_without_secrets(value)
    return copy


def _hide_in_texts(value: object) -> object:
    if isinstance(value, str):
        return without_secrets(value)
    if isinstance(value, list):
        return [_hide_in_texts(item) for item in value]
    if isinstance(value, dict):
        return {key: _hide_in_texts(item) for key, item in value.items()}
    return value
