"""This module ends a wait for a PostgreSQL server that hangs.

A statement may rightly take minutes, so no time limit will do. When the server has been silent for a while, a second
connection asks it whether it is working on the statement. That also finds a hang of this one connection alone, as when
a firewall has forgotten it.
"""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any, Self

import psycopg

from samestream.i18n import tell

SILENCE_SECONDS = 4
# A process that waits for its client is not working, whether it waits to read or to write.
IS_WORKING_SQL = "SELECT 1 FROM pg_stat_activity WHERE pid = %s AND wait_event_type IS DISTINCT FROM 'Client'"

Exchange = Generator[Any, Any, Any]


class _ServerHangsError(Exception):
    """The server is silent, and is not at work for this connection."""


class WatchedConnection(psycopg.Connection[Any]):
    """This connection raises `OperationalError` when its server is silent, unless that shows that it is at work."""

    _is_server_working: Callable[[], bool] = staticmethod(lambda: False)

    @classmethod
    def open(cls, **options: Any) -> Self:
        """Connect with these options of the driver's."""
        connection = cls.connect(autocommit=True, **options)
        try:
            # Behind a pooler, the id that came with the connection is not the server's.
            [(pid,)] = connection.execute("SELECT pg_backend_pid()").fetchall()
        except BaseException:
            connection.close()
            raise
        connection._is_server_working = lambda: _is_working(pid, options)
        return connection

    def wait(self, gen: Exchange, *arguments: Any, **options: Any) -> Any:
        """Carry out one exchange with the server. The driver does all its waiting here."""
        try:
            return super().wait(self._watched(gen), *arguments, **options)
        except _ServerHangsError:
            self.close()  # The exchange is unfinished, so not even a rollback can follow it.
            raise psycopg.OperationalError(tell("ledger.hangs")) from None

    def _watched(self, exchange: Exchange) -> Exchange:
        """Pass the exchange on. Ten times a second, the driver sends it a false value if nothing has happened."""
        heard_at = time.monotonic()
        is_given_up = False
        try:
            awaited = next(exchange)
            while True:
                is_ready = yield awaited
                if is_ready:
                    heard_at = time.monotonic()
                    is_given_up = False
                elif is_given_up:
                    raise _ServerHangsError
                elif time.monotonic() - heard_at > SILENCE_SECONDS:
                    # The answer may come while the question is asked, so the socket gets one more look.
                    is_given_up = not self._is_server_working()
                    heard_at = time.monotonic()
                awaited = exchange.send(is_ready)
        except StopIteration as end:
            return end.value


def _is_working(pid: int, options: dict[str, Any]) -> bool:
    """Ask the server whether that process of its is at work."""
    try:
        with closing(WatchedConnection.connect(autocommit=True, **options)) as connection:
            return connection.execute(IS_WORKING_SQL, [pid]).fetchone() is not None
    except psycopg.Error:
        # A server that cannot answer even this has hung, or is gone.
        return False
