"""The default engine: a file in the home."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, StaticPool, create_engine

from samestream.errors import LedgerBusyError, LedgerTakenOverError
from samestream.ledger.database import Database

TROUBLE = {
    sqlite3.SQLITE_FULL: "ledger.full",
    sqlite3.SQLITE_IOERR: "ledger.full",
    sqlite3.SQLITE_BUSY: "ledger.busy",
    sqlite3.SQLITE_READONLY: "ledger.denied",
    sqlite3.SQLITE_CANTOPEN: "ledger.denied",
    sqlite3.SQLITE_PERM: "ledger.denied",
}


class SQLite(Database):
    """`path` None is a scratch database that vanishes on closing."""

    driver_error, snapshot_sql = sqlite3.Error, "BEGIN"

    def __init__(self, path: Path | None, *, writable: bool, damaged: bool = False) -> None:
        self._path, self.name, self._damaged = path, str(path), damaged
        uri = f"{path.as_uri()}?mode={'rwc' if writable else 'ro'}" if path else ""
        engine = create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False),
            poolclass=StaticPool,
            hide_parameters=True,
        )
        super().__init__(engine, writable)

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        if self._file_identity() != self._identity:  # SQLite would go on writing to a file that no longer has a name
            raise LedgerTakenOverError("ledger.replaced", path=self.name)
        with self._explained(), self._connection.begin():
            self._connection.connection.cursor().execute("BEGIN IMMEDIATE")
            yield self._connection

    def scrub(self) -> None:
        """They can stay in the unused parts of pages, and in the journal."""
        with self._explained(), self._connection.begin():
            try:
                self._connection.exec_driver_sql("VACUUM")
            finally:
                busy = self._connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        if busy:
            raise LedgerBusyError("ledger.busy", path=self.name)

    def empty(self, connection: Connection) -> None:
        connection.exec_driver_sql("INSERT INTO terms(terms) VALUES ('delete-all')")
        super().empty(connection)

    def check(self) -> None:
        with self.reading() as connection:
            if (verdict := connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar()) != "ok":
                raise self.damaged(verdict)

    def _prepare(self, writable: bool) -> None:
        self._identity = self._file_identity()
        settings = ["journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "secure_delete=ON"] * writable
        settings += ["writable_schema=ON"] * self._damaged  # or nothing is read from a file that was cut short
        with self.reading() as connection:
            for setting in settings:
                connection.exec_driver_sql(f"PRAGMA {setting}")

    def _trouble(self, cause: BaseException) -> str | None:
        return TROUBLE.get(getattr(cause, "sqlite_errorcode", 0) & 0xFF)

    def _file_identity(self) -> int | None:
        with suppress(FileNotFoundError, NotADirectoryError):
            return self._path.stat().st_ino if self._path else None
        return None


def files_of(database: Path) -> list[Path]:
    """Itself, and then its journals."""
    return [database.with_name(database.name + suffix) for suffix in ("", "-wal", "-shm")]


def remove(database: Path) -> None:
    for file in files_of(database):
        file.unlink(missing_ok=True)
