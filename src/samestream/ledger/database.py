"""One connection to an engine: what SQLite and PostgreSQL have in common."""

import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Self, TypeAlias

import msgspec
from sqlalchemy import Connection, Engine, delete, inspect, select, text, update
from sqlalchemy.exc import DBAPIError

from samestream.errors import LedgerDamagedError, LedgerError, error_for
from samestream.ledger.schema import REVISION, metadata, nodes, site

Place: TypeAlias = Path | str  # an SQLite file, or PostgreSQL's URL
MIGRATIONS = Path(__file__).with_name("migrations")


class Database:
    name: str  # to show, so with no password
    is_shared = False  # by several nodes
    driver_error: type[Exception]
    snapshot_sql: str
    on_cut: Callable[[], None] = staticmethod(
        lambda: None
    )  # hears, in any thread, that the connection is gone for good

    def __init__(self, engine: Engine, writable: bool) -> None:
        with self._explained():
            self._connection = engine.connect()
        try:
            self._prepare(writable=False)
            revision = self._revision()
            self.is_blank = revision is None
            if not writable and revision not in (None, REVISION):
                raise LedgerError("ledger.older")
            if writable:
                self._prepare(writable=True)
            if writable and revision != REVISION:
                self._migrate()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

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
            connection.exec_driver_sql(self.snapshot_sql)
            yield connection

    def writing(self) -> AbstractContextManager[Connection]:
        raise NotImplementedError

    def scrub(self) -> None:
        """Get rid of the bytes of what has been deleted."""
        raise NotImplementedError

    def check(self) -> None:
        """The engine's own look at its files, if it has one."""

    @property
    def site(self) -> str:
        """Which copy of the ledger this is. No backup or move carries it, and an unfinished copy has none."""
        with self.reading() as connection:
            return str(connection.scalar(select(site.c.id)) or "")

    def christen(self) -> str:
        with self.writing() as connection:
            connection.execute(update(site).values(id=(name := os.urandom(8).hex())))
        return name

    def empty(self, connection: Connection) -> None:
        connection.execute(update(site).values(id="", doubt=None, unscrubbed=False))
        for table in set(metadata.tables.values()) - {site, nodes}:
            connection.execute(delete(table))

    def damaged(self, why: object) -> LedgerError:
        return LedgerDamagedError("ledger.damaged", path=self.name, why=why)

    def _prepare(self, writable: bool) -> None:
        """Settings. Those for writing come once the format is known to be ours."""

    def _trouble(self, cause: BaseException) -> str | None:
        """The code for an error of the driver's that is not damage."""
        raise NotImplementedError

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

    def _migrating(self) -> AbstractContextManager[Connection]:
        return self.writing()

    def _migrate(self) -> None:
        from alembic import command, config  # slow to import, and seldom needed

        with self._migrating() as connection:
            settings = config.Config(attributes={"connection": connection})
            settings.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            command.upgrade(settings, REVISION)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, self.driver_error) as error:
            cause = error.orig if isinstance(error, DBAPIError) and error.orig else error
            why = str(cause).partition("\n")[0]  # further lines can quote a row
            raise error_for(self._trouble(cause) or "ledger.damaged", path=self.name, why=why) from error
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise self.damaged(error) from error
