"""Which rule each of a project's lessons became. The project keeps this, since the library names no project."""

import json
from pathlib import Path

from gitevolve.core.jsonl import append_line, read_lines

PROMOTED_LOG = "promoted.jsonl"
PROMOTED_LOG_BYTES = 1024 * 1024


def read_promoted_rules(state_dir: Path) -> dict[str, str]:
    """Rule ids by lesson id."""
    return {str(entry.get("lesson")): str(entry.get("rule")) for entry in read_lines(state_dir / PROMOTED_LOG)}


def note_promoted(state_dir: Path, lesson_id: str, rule_id: str) -> None:
    append_line(state_dir / PROMOTED_LOG, json.dumps({"lesson": lesson_id, "rule": rule_id}), PROMOTED_LOG_BYTES)
