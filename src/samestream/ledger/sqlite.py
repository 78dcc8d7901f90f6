"""This module holds the default engine, which keeps the ledger in an SQLite file in the home.

With `secure_delete`, SQLite overwrites a deleted row and every page that it frees. But when it balances a tree, it
moves rows and leaves their old copies in the unused parts of that tree's pages. An erase avoids those in two ways:

- A table that is only appended to, and whose rows only ever shrink, is never balanced. So a row there has no copies.
- Any other table with content is small, and is emptied and filled again, which frees all its pages.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, StaticPool, create_engine, delete

from samestream.errors import LedgerBusyError, LedgerFullError, LedgerTakenOverError
from samestream.ledger import term_shards
from samestream.ledger.database import Database
from samestream.ledger.refill import refill
from samestream.ledger.schema import stale_tables

ERROR_CODE_BY_RESULT = {
    sqlite3.SQLITE_FULL: "ledger.full",
    sqlite3.SQLITE_IOERR: "ledger.full",
    sqlite3.SQLITE_BUSY: "ledger.busy",
    sqlite3.SQLITE_READONLY: "ledger.denied",
    sqlite3.SQLITE_CANTOPEN: "ledger.denied",
    sqlite3.SQLITE_PERM: "ledger.denied",
}
PRIMARY_RESULT_MASK = 0xFF  # The low byte of an extended result code is the primary code.
# With these, readers do not block the writer, and a commit is on the disk.
WRITER_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON")
LOCK_WAIT_SECONDS = 5
JOURNAL_WAIT_MS = 100  # A backup reads for minutes, and nothing else runs while the writer waits for it.
CACHED_STATEMENTS = 1000  # Each shard of the index has its own.
REBUILD_COPIES = 2  # A rebuild writes the database to a temporary file, and from there to the journal.
USED_BYTES_SQL = (
    "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)


class SQLite(Database):
    """This engine keeps the ledger in one file. Without a path, it is a scratch database that vanishes on closing."""

    tables_erased_in_place = frozenset({"bodies", "imports"})
    driver_error = sqlite3.Error
    snapshot_sql = "BEGIN"

    def __init__(self, path: Path | None, *, writable: bool, damaged: bool = False) -> None:
        self.name = str(path)
        self._path = path
        self._is_damaged = damaged
        self._is_unshared = bool(path and not writable and _needs_unshared_reading(path))
        mode = "rwc" if writable else "ro"
        uri = f"{path.as_uri()}?mode={mode}" if path else ""
        if path and self._is_unshared:
            uri += "&vfs=unix-none" if files_of(path)[1].exists() else "&immutable=1"
        engine = create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect(
                uri,
                timeout=LOCK_WAIT_SECONDS,
                uri=True,
                isolation_level=None,
                check_same_thread=False,
                cached_statements=CACHED_STATEMENTS,
            ),
            poolclass=StaticPool,
            hide_parameters=True,
        )
        super().__init__(engine, writable)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Refuse if the file was removed or replaced, since SQLite would go on writing to the nameless old one."""
        if self._current_inode() != self._opened_inode:
            raise LedgerTakenOverError("ledger.replaced", path=self.name)
        with self._translated_errors(), self._connection.begin():
            self._connection.connection.cursor().execute("BEGIN IMMEDIATE")
            yield self._connection

    def rewrite(self, table: str) -> None:
        with self.writing() as connection:
            if table.startswith(term_shards.NAME_PREFIX):
                term_shards.rewrite(connection, table)
            else:
                refill(connection, table)
            connection.execute(delete(stale_tables).where(stale_tables.c.name == table))

    def rebuild(self) -> None:
        """Begin only if there is room. A failed try holds everything up, and its journal fills the disk."""
        with self.reading() as connection:
            needed_bytes = REBUILD_COPIES * connection.exec_driver_sql(USED_BYTES_SQL).scalar_one()
            if self._path and (free_bytes := shutil.disk_usage(self._path.resolve().parent).free) < needed_bytes:
                raise LedgerFullError(
                    "ledger.no_room", path=self.name, needed=needed_bytes / 1e6, free=free_bytes / 1e6
                )
            connection.exec_driver_sql("VACUUM")

    def clear_journal(self) -> None:
        with self.reading() as connection:
            connection.exec_driver_sql(f"PRAGMA busy_timeout={JOURNAL_WAIT_MS}")
            try:
                is_busy = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
            finally:
                connection.exec_driver_sql(f"PRAGMA busy_timeout={LOCK_WAIT_SECONDS * 1000}")
        if is_busy:
            raise LedgerBusyError("ledger.busy", path=self.name)

    def open_reader(self) -> Database:
        return SQLite(self._path, writable=False)

    def empty(self, connection: Connection) -> None:
        term_shards.drop_all(connection)
        super().empty(connection)

    def check(self) -> None:
        """Run SQLite's integrity check, and report the first fault that it finds."""
        with self.reading() as connection:
            verdict = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar()
            if verdict != "ok":
                raise self.damaged(verdict)

    def _configure(self, writable: bool) -> None:
        """Note which file is open, and set the pragmas."""
        self._opened_inode = self._current_inode()
        pragmas = ["secure_delete=ON"]  # A reader needs this for any copy that it makes.
        if writable:
            pragmas.extend(WRITER_PRAGMAS)
        if self._is_unshared:
            pragmas.insert(0, "locking_mode=EXCLUSIVE")  # SQLite then keeps the journal's index in memory.
        if self._is_damaged:
            pragmas.append("writable_schema=ON")  # Without it, SQLite reads nothing from a file that was cut short.
        with self.reading() as connection:
            for pragma in pragmas:
                connection.exec_driver_sql(f"PRAGMA {pragma}")

    def _classify_error(self, cause: BaseException) -> str | None:
        extended_result = getattr(cause, "sqlite_errorcode", 0)
        return ERROR_CODE_BY_RESULT.get(extended_result & PRIMARY_RESULT_MASK)

    def _current_inode(self) -> int | None:
        """Return the inode of the file that is at the path, or None if there is no file."""
        if not self._path:
            return None
        try:
            return self._path.stat().st_ino
        except (FileNotFoundError, NotADirectoryError):
            # The file may have been moved or deleted, which is what the caller checks for.
            return None


def _needs_unshared_reading(database: Path) -> bool:
    """Return whether the file is read-only and lacks the shared files which SQLite would make in order to read it."""
    _, *journals = files_of(database)
    is_read_only = not (os.access(database, os.W_OK) and os.access(database.parent, os.W_OK))
    return os.path.exists(database) and is_read_only and not all(map(os.path.exists, journals))


def files_of(database: Path) -> list[Path]:
    """Return the database's own file, followed by the two files of its journal."""
    return [database.with_name(database.name + suffix) for suffix in ("", "-wal", "-shm")]


def remove(database: Path) -> None:
    """Delete the database's file and its journal."""
    for file in files_of(database):
        file.unlink(missing_ok=True)
