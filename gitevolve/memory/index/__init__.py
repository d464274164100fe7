"""The disposable SQLite index, and all the SQL that there is. Each module holds the queries of one subject."""
