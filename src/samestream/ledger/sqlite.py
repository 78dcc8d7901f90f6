"""This module holds the default engine, which keeps the ledger in an SQLite file in the home."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, StaticPool, create_engine

from samestream.errors import LedgerBusyError, LedgerTakenOverError
from samestream.ledger.database import Database

ERROR_CODE_BY_RESULT = {
    sqlite3.SQLITE_FULL: "ledger.full",
    sqlite3.SQLITE_IOERR: "ledger.full",
    sqlite3.SQLITE_BUSY: "ledger.busy",
    sqlite3.SQLITE_READONLY: "ledger.denied",
    sqlite3.SQLITE_CANTOPEN: "ledger.denied",
    sqlite3.SQLITE_PERM: "ledger.denied",
}
PRIMARY_RESULT_MASK = 0xFF  # The low byte of an extended result code is the primary code.
# With these, readers do not block the writer, a commit is on the disk, and deleted content is overwritten.
WRITER_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "secure_delete=ON")


class SQLite(Database):
    """This engine keeps the ledger in one file. Without a path, it is a scratch database that vanishes on closing."""

    driver_error = sqlite3.Error
    snapshot_sql = "BEGIN"

    def __init__(self, path: Path | None, *, writable: bool, damaged: bool = False) -> None:
        self.name = str(path)
        self._path = path
        self._is_damaged = damaged
        mode = "rwc" if writable else "ro"
        uri = f"{path.as_uri()}?mode={mode}" if path else ""
        engine = create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False),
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

    def scrub(self) -> None:
        """Rewrite the file and empty its journal, because deleted bytes can stay there and in unused parts of pages."""
        with self._translated_errors(), self._connection.begin():
            try:
                self._connection.exec_driver_sql("VACUUM")
            finally:
                is_busy = self._connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        if is_busy:
            raise LedgerBusyError("ledger.busy", path=self.name)

    def empty(self, connection: Connection) -> None:
        connection.exec_driver_sql("INSERT INTO terms(terms) VALUES ('delete-all')")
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
        pragmas: list[str] = []
        if writable:
            pragmas.extend(WRITER_PRAGMAS)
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


def files_of(database: Path) -> list[Path]:
    """Return the database's own file, followed by the two files of its journal."""
    return [database.with_name(database.name + suffix) for suffix in ("", "-wal", "-shm")]


def remove(database: Path) -> None:
    """Delete the database's file and its journal."""
    for file in files_of(database):
        file.unlink(missing_ok=True)
