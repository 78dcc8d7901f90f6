"""The statements that every turn runs. Sent straight to the driver they take a third of the time."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from sqlalchemy import ClauseElement, Connection, Dialect
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.sql.compiler import SQLCompiler


def run(connection: Connection, statement: ClauseElement, *rows: Mapping[str, object]) -> DBAPICursor:
    """For a statement that is built once, with values that need no conversion."""
    cursor, rows = connection.connection.cursor(), rows or ({},)
    sql, names, fixed = _compiled(statement, connection.dialect, tuple(rows[0]))
    values = [[row[name] if name in row else fixed[name] for name in names] for row in rows]
    if len(values) == 1:
        cursor.execute(sql, values[0])
    else:
        cursor.executemany(sql, values)
    return cursor


@lru_cache(64)
def _compiled(
    statement: ClauseElement, dialect: Dialect, given: tuple[str, ...]
) -> tuple[str, list[str], Mapping[str, Any]]:
    compiled = statement.compile(dialect=dialect, column_keys=given)
    assert isinstance(compiled, SQLCompiler)
    assert compiled.positiontup is not None
    return compiled.string, compiled.positiontup, compiled.params
