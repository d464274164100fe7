"""All the tables of the index. Each is declared beside its queries; after a change, raise `SCHEMA_VERSION`."""

from gitevolve.memory.index import avoided, changes, journal_rows, lines, places, precedents, rewordings, search

META = "CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;"
SCHEMA = "".join(
    [
        META,
        avoided.TABLES,
        changes.TABLES,
        journal_rows.TABLES,
        lines.TABLES,
        places.TABLES,
        precedents.TABLES,
        rewordings.TABLES,
        search.TABLES,
    ]
)
