"""This module holds the PostgreSQL engine, which lets several nodes share one ledger.

A lost connection is never made again, because nobody knows whether its last transaction was committed.
"""

import logging
import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.types.string import StrDumperUnknown
from sqlalchemy import Connection, StaticPool, create_engine, delete
from sqlalchemy.exc import DBAPIError

from samestream.errors import LedgerBusyError, LedgerError
from samestream.i18n import tell
from samestream.ledger.database import Database
from samestream.ledger.postgres_watch import WatchedConnection
from samestream.ledger.schema import stale_tables

# Where the system has one, this clock goes on while the machine sleeps, as the lease does.
DEADLINE_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
CONNECT_TIMEOUT_SECONDS = 5

NOW_MS_SQL = "(extract(epoch FROM clock_timestamp()) * 1000)::bigint"
# Every query is written for an index, and a new ledger has no statistics to say so. A merge or a hash join would
# read `bodies` from its start to find a few rows at its end. The last statement makes each commit wait for the disk.
SETTINGS_SQL = (
    "SET enable_seqscan = off; SET enable_mergejoin = off; SET enable_hashjoin = off; "
    "SET jit = off; SET lock_timeout = '5s'; SET client_encoding = 'UTF8'; "
    "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"
)
# This lock keeps the holder from changing until the commit, and still lets the lease be renewed meanwhile.
LOCK_LEASE_SQL = f"SELECT 1 FROM site WHERE holder = %s AND until > {NOW_MS_SQL} FOR KEY SHARE"
# This is the age, in transactions, of the last step of a scrub, or else of the migration.
REMOVAL_AGE_SQL = "coalesce((SELECT min(age(xmin)) FROM stale_tables), (SELECT age(xmin) FROM alembic_version))"
# This counts the connections and replicas whose snapshots are older than that. Our own is among them while an older
# transaction writes to any database of the server. Autovacuum has no user, and a replica's connection no database.
COUNT_OLDER_READERS_SQL = f"""
    SELECT count(*) FROM (
        SELECT backend_xmin FROM pg_stat_activity
        WHERE usesysid IS NOT NULL AND (datname = current_database() OR datname IS NULL)
        UNION ALL SELECT xmin FROM pg_replication_slots
    ) AS snapshots WHERE age(backend_xmin) >= {REMOVAL_AGE_SQL}"""
# A rewrite records in `relfrozenxid` the oldest transaction for which it has kept dead rows.
COUNT_UNCLEAN_TABLES_SQL = f"""
    SELECT count(*) FROM pg_class
    WHERE oid = ANY(string_to_array(%s, ', ')::regclass[]) AND age(relfrozenxid) >= {REMOVAL_AGE_SQL}"""
TABLES_WITH_CONTENT = "bodies, terms, passages, files, imports, inbox"

ERROR_CODE_BY_SQLSTATE = {
    "53100": "ledger.full",  # The disk is full.
    "55P03": "ledger.busy",  # A lock was not granted in time.
    "42501": "ledger.no_right",  # The user lacks a privilege.
    "3F000": "ledger.no_right",  # The user has no schema to create tables in.
}
INVALID_TRANSACTION_STATE_CLASS = "25"  # A server that has become read-only answers with one of these, for example.

# The driver warns about a batch that a cut has broken off, but it also raises, which is enough.
logging.getLogger("psycopg").setLevel(logging.ERROR)


class Postgres(Database):
    """This engine keeps the ledger in PostgreSQL, and writes only while this node holds the lease.

    With `deadline_seconds`, the connection is cut after that many seconds, unless `set_deadline` gives it more.
    """

    is_shared = True
    driver_error = psycopg.Error
    snapshot_sql = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

    def __init__(
        self, url: str, password: str | None, *, writable: bool, deadline_seconds: float | None = None
    ) -> None:
        self.url = url
        self.password = password
        self.name = _url_without_credentials(url)
        self.lease_token = ""  # The lease sets this once it is taken.
        self._first_deadline_seconds = deadline_seconds
        self._deadline = float("inf")
        self._has_timed_out = False
        self._cut_timer: threading.Timer | None = None
        self._socket: socket.socket | None = None  # With this duplicate, any thread can cut the connection.
        self._lock = threading.Lock()  # It guards the deadline, the timer and the socket.
        engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            poolclass=StaticPool,
            paramstyle="format",
            hide_parameters=True,
            use_native_hstore=False,
        )
        super().__init__(engine, writable)

    def close(self) -> None:
        """Close the connection, whether or not it still works."""
        with self._lock:
            if self._cut_timer:
                self._cut_timer.cancel()
            if self._socket:
                self._socket.close()
        # A connection that was lost fails to close politely, and has nothing left to save.
        with suppress(DBAPIError, psycopg.Error):
            super().close()

    def set_deadline(self, seconds: float) -> None:
        """Cut the connection this many seconds from now, unless this is called again before then.

        The cut also ends a call that hangs on a dead network, whichever thread made it.
        """
        with self._lock:
            if self._cut_timer:
                self._cut_timer.cancel()
            self._deadline = time.clock_gettime(DEADLINE_CLOCK) + seconds
            self._cut_timer = threading.Timer(seconds, self._time_out)
            self._cut_timer.daemon = True
            self._cut_timer.start()

    def cut(self) -> None:
        """End the connection for good, and call `on_cut`. Any thread may call this."""
        # A socket that cannot be shut down is closed or disconnected already.
        with self._lock, suppress(OSError):
            self._deadline = 0
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)
        self.on_cut()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._transaction() as connection:
            self._require_lease(connection)
            yield connection

    def rewrite(self, table: str) -> None:
        """Rewrite the table, because deleted bytes stay in its dead rows until then."""
        self._vacuum_fully(table)
        with self.writing() as connection:
            connection.execute(delete(stale_tables).where(stale_tables.c.name == table))

    def rebuild(self) -> None:
        self._vacuum_fully(TABLES_WITH_CONTENT)

    def open_reader(self) -> Database:
        return Postgres(self.url, self.password, writable=False)

    def empty(self, connection: Connection) -> None:
        connection.exec_driver_sql(f"TRUNCATE {TABLES_WITH_CONTENT}, entries")
        super().empty(connection)

    def _vacuum_fully(self, tables: str) -> None:
        """Refuse while there are readers from before the erase, since a rewrite keeps the rows that they can see.

        The first check only spares a useless rewrite. The second decides, since PostgreSQL has further reasons to keep
        dead rows, and gives no error when it does.
        """
        with self.reading() as connection:
            if connection.exec_driver_sql(COUNT_OLDER_READERS_SQL).scalar():
                raise LedgerBusyError("ledger.busy", path=self.name)
            connection.exec_driver_sql(f"VACUUM FULL {tables}")
            if connection.exec_driver_sql(COUNT_UNCLEAN_TABLES_SQL, (tables,)).scalar():
                raise LedgerBusyError("ledger.busy", path=self.name)

    def _require_lease(self, connection: Connection) -> None:
        """Raise unless both this node's clock and the database say that the lease still holds."""
        is_in_time = time.clock_gettime(DEADLINE_CLOCK) < self._deadline
        cursor = connection.connection.cursor()
        cursor.execute(LOCK_LEASE_SQL, [self.lease_token])
        if not (cursor.fetchone() and is_in_time):
            raise psycopg.OperationalError("this node's lease has ended")

    def _connect(self) -> psycopg.Connection:
        """Make the one connection, and refuse when SQLAlchemy asks for a second."""
        if self._socket:
            raise psycopg.OperationalError("the connection was lost")
        defaults: dict[str, Any] = {"password": self.password, "connect_timeout": CONNECT_TIMEOUT_SECONDS}
        options: dict[str, Any] = defaults | psycopg.conninfo.conninfo_to_dict(self.url)
        connection = WatchedConnection.open(fallback_application_name="samestream", **options)
        self._socket = socket.socket(fileno=os.dup(connection.fileno()))
        if self._first_deadline_seconds:
            self.set_deadline(self._first_deadline_seconds)

        connection.adapters.register_dumper(str, _TextDumper)
        connection.execute(SETTINGS_SQL)
        if connection.info.parameter_status("server_encoding") != "UTF8":
            connection.close()
            raise LedgerError("ledger.encoding", path=self.name)
        return connection

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._translated_errors(), self._connection.begin():
            # The driver is in autocommit mode, so it sends no BEGIN by itself.
            self._connection.connection.cursor().execute("BEGIN")
            yield self._connection

    @contextmanager
    def _creation_transaction(self) -> Iterator[Connection]:
        """Let one node at a time create the tables. The lease cannot do that, since its own table is among them."""
        with self._transaction() as connection:
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('samestream'))")
            yield connection

    def _time_out(self) -> None:
        self._has_timed_out = True
        self.cut()

    def _explain_error(self, cause: BaseException) -> str:
        """After a time-out, the driver would say that the server had closed the connection."""
        return tell("ledger.hangs") if self._has_timed_out else super()._explain_error(cause)

    def _classify_error(self, cause: BaseException) -> str | None:
        """Return the error's code, and cut the connection if the error shows that it can no longer be trusted."""
        sqlstate = getattr(cause, "sqlstate", None) or ""
        if sqlstate in ERROR_CODE_BY_SQLSTATE:
            return ERROR_CODE_BY_SQLSTATE[sqlstate]
        is_connection_error = isinstance(cause, psycopg.OperationalError | psycopg.InterfaceError)
        if is_connection_error or sqlstate.startswith(INVALID_TRANSACTION_STATE_CLASS):
            self.cut()
            return "ledger.away"
        return None


class _TextDumper(StrDumperUnknown):
    """This dumper replaces the NUL character, which no text column of PostgreSQL can hold."""

    def dump(self, obj: str) -> Any:
        return super().dump(obj.replace("\0", "\ufffd"))


def _url_without_credentials(url: str) -> str:
    try:
        parts = psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.Error:
        raise LedgerError("ledger.url") from None  # The cause may quote the password.
    port = f":{parts['port']}" if "port" in parts else ""
    return f"postgresql://{parts.get('host', '')}{port}/{parts.get('dbname', '')}"
