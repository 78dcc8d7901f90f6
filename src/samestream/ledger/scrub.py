"""This module removes the bytes of erased entries from the database, in steps that each take a short time.

An erase only lists its entries in `erasing`, which hides their bodies from every read. The steps then empty those
bodies and remove their terms, and rewrite each table that may still hold a copy. What is left to do is in the database
itself, so any later writer can go on with it. `sqlite` explains why that engine rewrites only small tables.
"""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, delete, func, insert, select, update

from samestream.core.entries import Entry, MemoryCommit
from samestream.ledger import queries, recall_index
from samestream.ledger.database import Database
from samestream.ledger.rows import decode_row
from samestream.ledger.schema import bodies, erasing, files, site, stale_tables

# A step empties at most this many bodies, and stops at the one with which it has this many bytes.
STEP_ENTRIES = 100
STEP_BYTES = 2_000_000


def is_unfinished(database: Database) -> bool:
    with database.reading() as connection:
        return any(connection.scalar(select(todo).limit(1)) for todo in (erasing, stale_tables, site.c.unscrubbed))


def steps(database: Database) -> Iterator[None]:
    """Do what is left, and yield after each step. No transaction is open then, so anything may run in between.

    The engine's journal holds the old bytes until `Database.clear_journal` has followed.
    """
    while _empty_next_bodies(database) or _rewrite_next_table(database) or _rebuild_if_owed(database):
        yield


def _empty_next_bodies(database: Database) -> bool:
    with database.reading() as connection:
        seqs = _next_seqs(connection)
    if not seqs:
        return False
    with database.writing() as connection:
        entries = [decode_row(row).entry for row in connection.execute(queries.ENTRIES_BY_SEQS, {"seqs": seqs})]
        stale = recall_index.remove_terms(connection, entries) | _other_tables_holding(connection, entries)
        connection.execute(update(bodies).where(bodies.c.seq.in_(seqs)).values(salt=b"", content=b""))
        connection.execute(delete(erasing).where(erasing.c.seq.in_(seqs)))

        names = stale - database.tables_erased_in_place
        connection.execute(delete(stale_tables).where(stale_tables.c.name.in_(names)))
        for name in names:
            connection.execute(insert(stale_tables).values(name=name))
    return True


def _next_seqs(connection: Connection) -> list[int]:
    size = select(func.length(bodies.c.content)).where(bodies.c.seq == erasing.c.seq).scalar_subquery()
    seqs = []
    total_bytes = 0
    for seq, body_bytes in connection.execute(select(erasing, size).order_by(erasing.c.seq).limit(STEP_ENTRIES)).all():
        seqs.append(seq)
        total_bytes += body_bytes or 0
        if total_bytes >= STEP_BYTES:
            break
    return seqs


def _other_tables_holding(connection: Connection, entries: Sequence[Entry]) -> set[str]:
    """Return the tables, apart from the index of terms, that had something of these entries' content."""
    names = {"bodies"}
    if any(entry.kind == "imported" for entry in entries):
        names.add("imports")
    # A path that a later version still has is no more erased than that version is.
    paths = {entry.body.path for entry in entries if isinstance(entry.body, MemoryCommit)}
    if paths and paths != set(connection.scalars(select(files.c.path).where(files.c.path.in_(paths)))):
        names.add("files")
    return names


def _rewrite_next_table(database: Database) -> bool:
    with database.reading() as connection:
        name = connection.scalar(select(stale_tables.c.name).limit(1))
    if name:
        database.rewrite(name)
    return bool(name)


def _rebuild_if_owed(database: Database) -> bool:
    with database.reading() as connection:
        is_owed = bool(connection.scalar(select(site.c.unscrubbed)))
    if is_owed:
        database.rebuild()
        with database.writing() as connection:
            connection.execute(update(site).values(unscrubbed=False))
    return is_owed
