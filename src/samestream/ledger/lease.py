"""Which of the nodes that share a database may write: one row, on the database's clock."""

import os
import threading
import time
from contextlib import suppress
from typing import NamedTuple

from samestream.errors import LedgerError
from samestream.ledger.database import Database
from samestream.ledger.postgres import CLOCK, NOW, Postgres

RENEW, STOP = 1 / 5, 2 / 3  # shares of the lease: between renewals, and after which its holder stops without one
FREE = f"(holder IS NULL OR {NOW} NOT BETWEEN since - 1000 AND until)"  # a clock that went back must not stall all
TAKE = f"""UPDATE site SET holder = %s, node = %s, since = {NOW}, until = {NOW} + %s
    WHERE ({FREE} OR holder = %s) AND (doubt IS NULL OR %s)"""
KEEP = f"UPDATE site SET since = {NOW}, until = {NOW} + %s WHERE holder = %s AND until > {NOW}"
WRITERS = """SELECT array_agg(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE relation = 'site'::regclass AND mode = 'RowShareLock' AND database = datid AND datname = current_database()
    AND usename = session_user"""
EVICT = f"SELECT pg_terminate_backend(pid) FROM site, unnest(%s::int[]) AS pid WHERE {FREE} OR holder = %s"
ANNOUNCE = f"""INSERT INTO nodes VALUES (%s, %s, %s, %s, {NOW}) ON CONFLICT (id)
    DO UPDATE SET name = excluded.name, address = excluded.address, problem = excluded.problem, seen = excluded.seen"""
DOUBT = """UPDATE site SET doubt = %s, holder = NULL
    WHERE doubt IS NULL AND (SELECT generation FROM entries ORDER BY seq DESC LIMIT 1) <= %s"""
ROLL = f"""SELECT nodes.id, name, address, problem, {NOW} - seen, CASE WHEN nodes.id = node AND NOT {FREE}
    THEN until - {NOW} END FROM nodes, site WHERE seen > {NOW} - 7 * 86400000::bigint ORDER BY seen DESC LIMIT 32"""


class NodeRecord(NamedTuple):
    """A node, as it tells the others."""

    id: str
    name: str
    address: str
    problem: str = ""  # the code of what keeps it from taking over


class NodeSighting(NamedTuple):
    member: NodeRecord
    quiet: int  # milliseconds since it was heard of
    lease: int | None  # milliseconds that are left, if it holds it


def announce(database: Database, member: NodeRecord) -> None:
    with database.reading() as connection:
        connection.exec_driver_sql(ANNOUNCE, tuple(member))


def roll(database: Database) -> list[NodeSighting]:
    """The holder first."""
    with database.reading() as connection:
        found = [NodeSighting(NodeRecord(*row[:4]), *row[4:]) for row in connection.exec_driver_sql(ROLL)]
    return sorted(found, key=lambda each: (each.lease is None, each.member.name))


def is_free(database: Database, previous: str) -> bool:
    with database.reading() as connection:
        return bool(connection.exec_driver_sql(f"SELECT {FREE} OR holder = %s FROM site", (previous,)).scalar())


def doubt(database: Database) -> tuple[int, int] | None:
    """The generation and the entry that a node has seen and the database has lost."""
    with database.reading() as connection:
        said = connection.exec_driver_sql("SELECT doubt FROM site").scalar()
    return (int(said.split()[0]), int(said.split()[1])) if said else None


def cast_doubt(database: Database, generation: int, seq: int) -> None:
    """It ends the lease, and no node takes it until the owner recovers."""
    with database.reading() as connection:
        connection.exec_driver_sql(DOUBT, (f"{generation} {seq}", generation))


class Lease:
    """It is renewed by a thread, on a connection of its own, so that no long piece of work loses it."""

    def __init__(self, database: Database, member: NodeRecord, seconds: float) -> None:
        assert isinstance(database, Postgres)
        self._database, self._member, self._seconds = database, member, seconds
        self.token, self._ended = os.urandom(16).hex(), threading.Event()

    def take(self, previous: str, despite_doubt: bool) -> bool:
        """The `previous` token of this home spares it the wait for its own lease to run out."""
        database, asked = self._database, time.clock_gettime(CLOCK)
        with database.reading() as connection:
            # A paused holder's open transaction would keep any other from taking over. No time-out ends one that is
            # half-way through a batch. The writers are listed first, so that none of a newer lease is among them.
            connection.exec_driver_sql(f"SET idle_in_transaction_session_timeout = {round(self._seconds * 500)}")
            if writers := connection.exec_driver_sql(WRITERS).scalar():
                connection.exec_driver_sql(EVICT, (writers, previous))
            values = self.token, self._member.id, round(self._seconds * 1000), previous, despite_doubt
            if not connection.exec_driver_sql(TAKE, values).rowcount:
                return False
        database.holder = self.token
        database.allow(asked + self._seconds * STOP - time.clock_gettime(CLOCK))
        announce(database, self._member)
        self._thread = threading.Thread(target=self._keep, daemon=True)
        self._thread.start()
        return True

    def release(self) -> None:
        self._ended.set()
        with suppress(LedgerError), self._database.reading() as connection:
            connection.exec_driver_sql("UPDATE site SET holder = NULL WHERE holder = %s", (self.token,))

    def _keep(self) -> None:
        main, seconds = self._database, self._seconds
        with suppress(LedgerError), Postgres(main.url, main.password, writable=False, patience=seconds) as own:
            while not self._ended.wait(seconds * RENEW):
                asked = time.clock_gettime(CLOCK)
                with own.reading() as connection:
                    if not connection.exec_driver_sql(KEEP, (round(seconds * 1000), self.token)).rowcount:
                        break
                own.allow(seconds)
                if not self._ended.is_set():
                    main.allow(asked + seconds * STOP - time.clock_gettime(CLOCK))
                announce(own, self._member)
        if not self._ended.is_set():
            main.cut()
