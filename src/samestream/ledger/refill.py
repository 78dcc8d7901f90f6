"""This module writes one table of SQLite anew, so that no copy of an old row stays in its pages or its indexes'."""

from sqlalchemy import Connection


def refill(connection: Connection, table: str) -> None:
    """Empty a table, which frees and so overwrites its pages, and put its rows back.

    The rows wait in the same database, since a temporary one would not be overwritten.
    """
    run = connection.exec_driver_sql
    indexes = run("SELECT name, sql FROM sqlite_master WHERE type = 'index' AND tbl_name = ?", (table,)).all()
    run(f"CREATE TABLE refill AS SELECT * FROM {table}")
    # An index is made much faster at the end than row by row.
    for name, _ in indexes:
        run(f"DROP INDEX {name}")
    run(f"DELETE FROM {table}")
    run(f"INSERT INTO {table} SELECT * FROM refill")
    for _, definition in indexes:
        run(definition)
    run("DROP TABLE refill")
