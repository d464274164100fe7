"""The index's tables of what lessons say to avoid, and of the paths where they apply."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from gitevolve.core.patterns import Patterns
from gitevolve.memory.index.database import Index

TABLES = """
CREATE TABLE avoids (lesson TEXT, text TEXT, scope TEXT, PRIMARY KEY (lesson, text, scope)) WITHOUT ROWID;
-- Where a lesson that comes from no change applies.
CREATE TABLE scopes (lesson TEXT, scope TEXT, PRIMARY KEY (lesson, scope)) WITHOUT ROWID;
"""


class AvoidedText(NamedTuple):
    """A literal text that some revision of a lesson says to avoid."""

    lesson_id: str
    text: str
    # Empty: everywhere.
    scope: Patterns


class LessonScope(NamedTuple):
    """Where a lesson that comes from no change applies."""

    lesson_id: str
    scope: Patterns


def add_avoided(index: Index, lesson_id: str, texts: Iterable[str], scope: Patterns) -> None:
    stored_scope = json.dumps(scope)
    for text in texts:
        index.execute("INSERT OR IGNORE INTO avoids VALUES (?, ?, ?)", (lesson_id, text, stored_scope))


def list_avoided(index: Index) -> list[AvoidedText]:
    """Return the texts of all lessons, whether or not they are still in force."""
    rows = index.execute("SELECT lesson, text, scope FROM avoids")
    return [AvoidedText(lesson_id, text, json.loads(scope)) for lesson_id, text, scope in rows]


def add_scope(index: Index, lesson_id: str, scope: Patterns) -> None:
    index.execute("INSERT OR IGNORE INTO scopes VALUES (?, ?)", (lesson_id, json.dumps(scope)))


def list_lesson_scopes(index: Index) -> list[LessonScope]:
    rows = index.execute("SELECT lesson, scope FROM scopes")
    return [LessonScope(lesson_id, json.loads(scope)) for lesson_id, scope in rows]
