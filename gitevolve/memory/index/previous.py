"""Reading the previous release's index, so that the hooks still advise between an upgrade and the rebuild."""

import sqlite3

from gitevolve.memory.index.schema import SCHEMA

RENAMED_TABLES = """
CREATE TEMP VIEW precedents AS SELECT n, type, key, size, spots AS edits FROM mistakes;
CREATE TEMP VIEW precedent_lines AS SELECT place, mistake AS precedent FROM mistake_lines;
"""
LIST_TABLES = "SELECT name, sql FROM sqlite_master WHERE type = 'table'"


def add_stand_ins(database: sqlite3.Connection) -> None:
    """Give a connection today's tables: views of those that were renamed, and empty ones for those that are new.

    All of them are temporary, so the file stays as the previous release can use it.
    """
    database.execute("PRAGMA temp_store = MEMORY")
    database.executescript(RENAMED_TABLES)
    today = sqlite3.connect(":memory:")
    today.executescript(SCHEMA)
    for name, definition in today.execute(LIST_TABLES).fetchall():
        if not _has_table(database, name):
            database.execute(definition.replace(" TABLE ", " TABLE temp.", 1))
    today.close()


def _has_table(database: sqlite3.Connection, name: str) -> bool:
    return database.execute("SELECT 1 FROM pragma_table_info(?)", (name,)).fetchone() is not None
