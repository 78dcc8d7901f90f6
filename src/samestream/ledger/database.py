"""One connection to the engine: settings, migrations and errors. Only this and index.py know of SQLite."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import msgspec
from sqlalchemy import Connection, StaticPool, create_engine, inspect, text
from sqlalchemy.exc import DBAPIError

from samestream.ledger.schema import REVISION
from samestream.words import SamestreamError

MIGRATIONS = Path(__file__).with_name("migrations")
TROUBLE = {
    sqlite3.SQLITE_FULL: "ledger.full",
    sqlite3.SQLITE_IOERR: "ledger.full",
    sqlite3.SQLITE_BUSY: "ledger.busy",
    sqlite3.SQLITE_READONLY: "ledger.denied",
    sqlite3.SQLITE_CANTOPEN: "ledger.denied",
    sqlite3.SQLITE_PERM: "ledger.denied",
}


class LedgerError(SamestreamError):
    @property
    def is_lasting(self) -> bool:
        """Whether writing must stop until the owner decides, rather than be tried again."""
        return self.code in ("ledger.damaged", "ledger.fenced", "ledger.replaced")


class Database:
    """`path` None is a scratch database that vanishes on closing."""

    def __init__(self, path: Path | None, *, writable: bool, damaged: bool = False) -> None:
        self.path = path
        uri = f"{path.as_uri()}?mode={'rwc' if writable else 'ro'}" if path else ""
        engine = create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect(uri, uri=True, isolation_level=None),
            poolclass=StaticPool,
            hide_parameters=True,
        )
        with self._explained():
            self._connection = engine.connect()
        self._identity = self._file_identity()
        try:
            if damaged:  # without this, SQLite reads nothing from a file that was cut short
                with self.reading() as connection:
                    connection.exec_driver_sql("PRAGMA writable_schema=ON")
            self.is_blank = self._revision() is None
            if writable:
                self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()
        self._connection.engine.dispose()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with self._explained(), nullcontext() if self._connection.in_transaction() else self._connection.begin():
            yield self._connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """All the reads within it see one state, whatever is appended meanwhile."""
        with self.reading() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        if self._file_identity() != self._identity:  # SQLite would go on writing to a file that no longer has a name
            raise LedgerError("ledger.replaced", path=self.path)
        with self._explained(), self._connection.begin():
            self._connection.connection.cursor().execute("BEGIN IMMEDIATE")
            yield self._connection

    def scrub(self) -> None:
        """Deleted bytes can stay in the unused parts of pages, and in the journal."""
        with self._explained(), self._connection.begin():
            try:
                self._connection.exec_driver_sql("VACUUM")
            finally:
                busy = self._connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        if busy:
            raise LedgerError("ledger.busy", path=self.path)

    def check(self) -> None:
        with self.reading() as connection:
            if (verdict := connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar()) != "ok":
                raise self.damaged(verdict)

    def damaged(self, why: object) -> LedgerError:
        return LedgerError("ledger.damaged", path=self.path, why=why)

    def _revision(self) -> str | None:
        with self.reading() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            revision = str(connection.scalar(text("SELECT version_num FROM alembic_version")))
        if not revision.isdecimal():
            raise self.damaged("no format version")
        if int(revision) > int(REVISION):
            raise LedgerError("ledger.newer")
        return revision

    def _prepare(self) -> None:
        with self._explained(), self._connection.begin():
            for setting in ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "secure_delete=ON"):
                self._connection.exec_driver_sql(f"PRAGMA {setting}")
        if self._revision() != REVISION:
            from alembic import command, config  # slow to import, and seldom needed

            with self.writing() as connection:
                settings = config.Config(attributes={"connection": connection})
                settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
                command.upgrade(settings, REVISION)

    def _file_identity(self) -> int | None:
        return self.path.stat().st_ino if self.path and self.path.exists() else None

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if code := TROUBLE.get(getattr(cause, "sqlite_errorcode", 0) & 0xFF):
                raise LedgerError(code, path=self.path, why=cause) from error
            raise self.damaged(cause) from error
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise self.damaged(error) from error
