"""The engine for several nodes. A connection that is lost is never made again: what it was doing is then unknown."""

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
from sqlalchemy import Connection, StaticPool, create_engine, update
from sqlalchemy.exc import DBAPIError

from samestream.errors import LedgerBusyError, LedgerError
from samestream.ledger.database import Database
from samestream.ledger.schema import site

CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)  # one that goes on while the machine sleeps
NOW = "(extract(epoch FROM clock_timestamp()) * 1000)::bigint"
CONNECTING = 5  # seconds
# Every query is written for an index, and a new ledger has no statistics to say so. A merge or a hash join would
# read `bodies` from its start to find a few rows at its end.
SETTINGS = (
    "SET enable_seqscan = off; SET enable_mergejoin = off; SET enable_hashjoin = off; "
    "SET jit = off; SET lock_timeout = '5s'; SET client_encoding = 'UTF8'; "
    "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'"
)
# The lock keeps the holder from changing until the commit, and lets the lease be renewed meanwhile.
FENCE = f"SELECT 1 FROM site WHERE holder = %s AND until > {NOW} FOR KEY SHARE"
WORDED = "bodies, terms, passages, files, imports, inbox"
OLDER_READERS = """
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'
    AND age(backend_xmin) >= (SELECT age(xmin) FROM entries WHERE kind = 'erase' ORDER BY seq DESC LIMIT 1)"""
TROUBLE = {"53100": "ledger.full", "55P03": "ledger.busy", "42501": "ledger.no_right", "3F000": "ledger.no_right"}

logging.getLogger("psycopg").setLevel(logging.ERROR)  # it warns of a batch that a cut has broken off, and also raises


class _Text(StrDumperUnknown):
    def dump(self, obj: str) -> Any:
        return super().dump(obj.replace("\0", "\ufffd"))  # which no text column can hold


class Postgres(Database):
    """With `patience`, it is cut off after that many seconds, unless it is allowed more."""

    is_shared, driver_error = True, psycopg.Error
    snapshot_sql = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

    def __init__(self, url: str, password: str | None, *, writable: bool, patience: float | None = None) -> None:
        self.url, self.password, self.name, self._patience = url, password, _shown(url), patience
        self.holder = ""  # the lease's, once that is taken
        self._timer: threading.Timer | None = None
        self._deadline, self._socket, self._lock = float("inf"), None, threading.Lock()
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
        with self._lock:
            if self._timer:
                self._timer.cancel()
            if self._socket:
                self._socket.close()
        with suppress(DBAPIError, psycopg.Error):
            super().close()

    def allow(self, seconds: float) -> None:
        """From now. A call that hangs on a dead network then fails too, whichever thread made it."""
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._deadline, self._timer = time.clock_gettime(CLOCK) + seconds, threading.Timer(seconds, self.cut)
            self._timer.daemon = True
            self._timer.start()

    def cut(self) -> None:
        with self._lock, suppress(OSError):
            self._deadline = 0
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)
        self.on_cut()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        with self._transaction() as connection:
            self._demand_lease(connection)
            yield connection

    def scrub(self) -> None:
        """They stay in dead rows until the tables are rewritten, which keeps those that any reader can still see."""
        with self.reading() as connection:
            for _ in range(20):
                if not connection.exec_driver_sql(OLDER_READERS).scalar():
                    break
                time.sleep(0.05)
            else:
                raise LedgerBusyError("ledger.busy", path=self.name)
            connection.exec_driver_sql(f"VACUUM FULL {WORDED}")
        with self.writing() as connection:
            connection.execute(update(site).values(unscrubbed=False))

    def empty(self, connection: Connection) -> None:
        connection.exec_driver_sql(f"TRUNCATE {WORDED}, entries")
        super().empty(connection)

    def _demand_lease(self, connection: Connection) -> None:
        in_time, cursor = time.clock_gettime(CLOCK) < self._deadline, connection.connection.cursor()
        cursor.execute(FENCE, [self.holder])
        if not (cursor.fetchone() and in_time):
            raise psycopg.OperationalError("this node's lease has ended")

    def _connect(self) -> psycopg.Connection:
        if self._socket:
            raise psycopg.OperationalError("the connection was lost")
        given: dict[str, Any] = {"password": self.password, "connect_timeout": CONNECTING}
        settings: dict[str, Any] = given | psycopg.conninfo.conninfo_to_dict(self.url)
        made = psycopg.connect(autocommit=True, fallback_application_name="samestream", **settings)
        self._socket = socket.socket(fileno=os.dup(made.fileno()))  # type: ignore[assignment]
        if self._patience:
            self.allow(self._patience)
        made.adapters.register_dumper(str, _Text)
        made.execute(SETTINGS)
        if made.info.parameter_status("server_encoding") != "UTF8":
            made.close()
            raise LedgerError("ledger.encoding", path=self.name)
        return made

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._explained(), self._connection.begin():
            self._connection.connection.cursor().execute("BEGIN")
            yield self._connection

    @contextmanager
    def _migrating(self) -> Iterator[Connection]:
        with self._transaction() as connection:
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('samestream'))")
            yield connection

    def _trouble(self, cause: BaseException) -> str | None:
        state = getattr(cause, "sqlstate", None) or ""
        if state in TROUBLE:
            return TROUBLE[state]
        if isinstance(cause, psycopg.OperationalError | psycopg.InterfaceError) or state.startswith("25"):
            self.cut()
            return "ledger.away"
        return None


def _shown(url: str) -> str:
    try:
        parts = psycopg.conninfo.conninfo_to_dict(url)
    except psycopg.Error:
        raise LedgerError("ledger.url") from None  # the cause may quote the password
    port = f":{parts['port']}" if "port" in parts else ""
    return f"postgresql://{parts.get('host', '')}{port}/{parts.get('dbname', '')}"
