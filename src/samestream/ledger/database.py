"""This module holds what the SQLite and PostgreSQL engines share: transactions, migration and typed errors."""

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

Place: TypeAlias = Path | str  # A place is the path of an SQLite file or the URL of a PostgreSQL database.

MIGRATIONS_FOLDER = Path(__file__).with_name("migrations")
SITE_ID_BYTES = 8


class Database:
    """A database is one connection to an engine. Opening a blank one for writing creates the tables.

    One of an earlier release can be read as it is. Its writer calls `migrate` first.
    """

    name: str  # It is shown to the owner, so it holds no password.
    is_shared = False  # Several nodes may use a shared database.
    tables_erased_in_place: frozenset[str] = frozenset()  # An erase leaves nothing in these that needs a rewrite.
    driver_error: type[Exception]
    snapshot_sql: str  # This statement begins a transaction whose reads all see one state.
    # This is called, from any thread, when the connection is gone for good.
    on_cut: Callable[[], None] = staticmethod(lambda: None)

    def __init__(self, engine: Engine, writable: bool) -> None:
        with self._translated_errors():
            self._connection = engine.connect()
        try:
            self._configure(writable=False)
            self.is_blank = self.read_revision() is None  # The database had no tables when it was opened.
            if writable:
                self._configure(writable=True)
            if writable and self.is_blank:
                self._create_tables()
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
        """Lend the connection, within the transaction that is open if there is one."""
        with self._translated_errors():
            transaction = nullcontext() if self._connection.in_transaction() else self._connection.begin()
            with transaction:
                yield self._connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Make all the reads in the block see one state, whatever is appended meanwhile."""
        with self.reading() as connection:
            connection.exec_driver_sql(self.snapshot_sql)
            yield connection

    def writing(self) -> AbstractContextManager[Connection]:
        """Open a transaction that commits as a whole, or raise if this process may no longer write."""
        raise NotImplementedError

    def rewrite(self, table: str) -> None:
        """Write a table anew, so that no bytes of its old rows stay in its pages, and take it off `stale_tables`."""
        raise NotImplementedError

    def rebuild(self) -> None:
        """Write every table that holds content anew. This takes as long as the ledger is large."""
        raise NotImplementedError

    def clear_journal(self) -> None:
        """Remove the old pages that the engine keeps beside its tables. Raise at once if a reader still needs them."""

    def open_reader(self) -> "Database":
        """Open another connection to this database, through which a thread can read."""
        raise NotImplementedError

    def check(self) -> None:
        """Run the engine's own check of its files, if it has one."""

    @property
    def site(self) -> str:
        """Return the id of this copy of the ledger. No backup or move carries it, and an unfinished copy has none."""
        with self.reading() as connection:
            return str(connection.scalar(select(site.c.id)) or "")

    def assign_site_id(self) -> str:
        """Give this copy of the ledger a new random id, and return it."""
        with self.writing() as connection:
            site_id = os.urandom(SITE_ID_BYTES).hex()
            connection.execute(update(site).values(id=site_id))
        return site_id

    def empty(self, connection: Connection) -> None:
        """Delete the ledger and this copy's id, but keep the lease and the list of nodes."""
        connection.execute(update(site).values(id="", doubt=None, unscrubbed=False))
        for table in set(metadata.tables.values()) - {site, nodes}:
            connection.execute(delete(table))

    def read_revision(self) -> str | None:
        """Return the version of the stored format, or None for a blank database. Refuse a newer format."""
        with self.reading() as connection:
            if not inspect(connection).has_table("alembic_version"):
                return None
            revision = str(connection.scalar(text("SELECT version_num FROM alembic_version")))
        if not revision.isdecimal() or not int(revision):
            raise self.damaged("no format version")
        if int(revision) > int(REVISION):
            raise LedgerError("ledger.newer")
        return revision

    def migrate(self) -> None:
        """Bring the database to the newest format. Like any write, this takes the lease on a shared database."""
        if self.read_revision() != REVISION:
            with self.writing() as connection:
                _run_migrations(connection)

    def damaged(self, why: object) -> LedgerError:
        """Return the error that reports this database as damaged."""
        return LedgerDamagedError("ledger.damaged", path=self.name, why=why)

    def _configure(self, writable: bool) -> None:
        """Apply the engine's settings. Those for writing are applied only once the format is known to be ours."""

    def _classify_error(self, cause: BaseException) -> str | None:
        """Return the code for an error of the driver, or None if the error means damage."""
        raise NotImplementedError

    def _explain_error(self, cause: BaseException) -> str:
        """Return the first line of the driver's error. Further lines can quote a row's content."""
        return str(cause).partition("\n")[0]

    def _creation_transaction(self) -> AbstractContextManager[Connection]:
        return self.writing()

    def _create_tables(self) -> None:
        with self._creation_transaction() as connection:
            # Another node may have made them meanwhile, and may hold the lease by now.
            if self.read_revision() is None:
                _run_migrations(connection)

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        """Turn the driver's errors, and failures to decode a row, into the ledger's own errors."""
        try:
            yield
        except (DBAPIError, self.driver_error) as error:
            cause = error.orig if isinstance(error, DBAPIError) and error.orig else error
            why = self._explain_error(cause)
            code = self._classify_error(cause) or "ledger.damaged"
            raise error_for(code, path=self.name, why=why) from error
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise self.damaged(error) from error


def _run_migrations(connection: Connection) -> None:
    from alembic import command, config  # Alembic is slow to import and seldom needed.

    settings = config.Config(attributes={"connection": connection})
    # Alembic's options treat a percent sign as the start of a placeholder.
    settings.set_main_option("script_location", str(MIGRATIONS_FOLDER).replace("%", "%%"))
    command.upgrade(settings, REVISION)
