"""This module holds the lease, which decides which of the nodes that share a PostgreSQL database may write.

The lease is the one row of the `site` table. Its times are on the database's clock, so the nodes' clocks need not
agree. The module also keeps the list of nodes, and the doubt that stops them all when the database has lost entries.
"""

import os
import threading
import time
from contextlib import suppress
from typing import NamedTuple

from samestream.errors import LedgerError
from samestream.ledger.database import Database
from samestream.ledger.postgres import DEADLINE_CLOCK, NOW_MS_SQL, Postgres

RENEW_SHARE = 1 / 5  # This share of the lease passes between two renewals.
STOP_SHARE = 2 / 3  # A holder stops after this share of the lease without a renewal, well before another may start.
TOKEN_BYTES = 16

# A lease that seems to begin in the future is free too, or a clock that was set back would stall every node.
IS_FREE_SQL = f"(holder IS NULL OR {NOW_MS_SQL} NOT BETWEEN since - 1000 AND until)"
TAKE_SQL = f"""UPDATE site SET holder = %s, node = %s, since = {NOW_MS_SQL}, until = {NOW_MS_SQL} + %s
    WHERE ({IS_FREE_SQL} OR holder = %s) AND (doubt IS NULL OR %s)"""
RENEW_SQL = (
    f"UPDATE site SET since = {NOW_MS_SQL}, until = {NOW_MS_SQL} + %s WHERE holder = %s AND until > {NOW_MS_SQL}"
)
# Every writing transaction locks the lease's row, so these are the server processes that are in the middle of a write.
LIST_WRITERS_SQL = """SELECT array_agg(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE relation = 'site'::regclass AND mode = 'RowShareLock' AND database = datid AND datname = current_database()
    AND usename = session_user"""
EVICT_WRITERS_SQL = (
    f"SELECT pg_terminate_backend(pid) FROM site, unnest(%s::int[]) AS pid WHERE {IS_FREE_SQL} OR holder = %s"
)
ANNOUNCE_SQL = f"""INSERT INTO nodes VALUES (%s, %s, %s, %s, {NOW_MS_SQL}) ON CONFLICT (id)
    DO UPDATE SET name = excluded.name, address = excluded.address, problem = excluded.problem, seen = excluded.seen"""
# A database that has gone on to a later generation was recovered on purpose, so it is not doubted.
CAST_DOUBT_SQL = """UPDATE site SET doubt = %s, holder = NULL
    WHERE doubt IS NULL AND (SELECT generation FROM entries ORDER BY seq DESC LIMIT 1) <= %s"""
LIST_NODES_SQL = f"""SELECT nodes.id, name, address, problem, {NOW_MS_SQL} - seen,
    CASE WHEN nodes.id = node AND NOT {IS_FREE_SQL} THEN until - {NOW_MS_SQL} END
    FROM nodes, site WHERE seen > {NOW_MS_SQL} - 7 * 86400000::bigint ORDER BY seen DESC LIMIT 32"""


class NodeRecord(NamedTuple):
    """A record is what a node tells the other nodes about itself."""

    id: str
    name: str
    address: str
    problem: str = ""  # This is the code of the error that keeps the node from taking over.


class NodeSighting(NamedTuple):
    """A sighting is a node's record, with how long ago it was written and whether the node holds the lease."""

    record: NodeRecord
    silent_ms: int  # The node last announced itself this long ago.
    lease_left_ms: int | None  # It is None unless the node holds the lease.


class Doubt(NamedTuple):
    """A doubt names an entry that a node has seen and that the database has lost."""

    generation: int
    seq: int


def announce(database: Database, record: NodeRecord) -> None:
    """Tell the other nodes that this one is alive."""
    with database.reading() as connection:
        connection.exec_driver_sql(ANNOUNCE_SQL, tuple(record))


def list_nodes(database: Database) -> list[NodeSighting]:
    """Return the nodes that were seen in the last week: the holder first, and then the others by name."""
    sightings = []
    with database.reading() as connection:
        for node_id, name, address, problem, silent_ms, lease_left_ms in connection.exec_driver_sql(LIST_NODES_SQL):
            record = NodeRecord(node_id, name, address, problem)
            sightings.append(NodeSighting(record, silent_ms, lease_left_ms))
    return sorted(sightings, key=lambda sighting: (sighting.lease_left_ms is None, sighting.record.name))


def is_free(database: Database, previous_token: str) -> bool:
    """Tell whether the lease is unheld, has run out, or is held only by this home's previous token."""
    query = f"SELECT {IS_FREE_SQL} OR holder = %s FROM site"
    with database.reading() as connection:
        return bool(connection.exec_driver_sql(query, (previous_token,)).scalar())


def read_doubt(database: Database) -> Doubt | None:
    """Return the doubt that a node has cast on this database, if there is one."""
    with database.reading() as connection:
        stored = connection.exec_driver_sql("SELECT doubt FROM site").scalar()
    if not stored:
        return None
    numbers = stored.split()
    return Doubt(generation=int(numbers[0]), seq=int(numbers[1]))


def cast_doubt(database: Database, generation: int, seq: int) -> None:
    """Record that the database has lost an entry. This ends the lease, and no node takes it until a recovery."""
    with database.reading() as connection:
        connection.exec_driver_sql(CAST_DOUBT_SQL, (f"{generation} {seq}", generation))


class Lease:
    """A lease is this node's right to write.

    A thread renews it on a connection of its own, so that a long piece of work does not lose it.
    """

    def __init__(self, database: Database, record: NodeRecord, seconds: float) -> None:
        assert isinstance(database, Postgres)
        self.token = os.urandom(TOKEN_BYTES).hex()
        self._database = database
        self._record = record
        self._seconds = seconds
        self._milliseconds = round(seconds * 1000)
        self._released = threading.Event()

    def take(self, previous_token: str, despite_doubt: bool) -> bool:
        """Try to take the lease, and tell whether that succeeded.

        With its previous token, a home that has restarted need not wait for its own lease to run out.
        """
        asked_at = time.clock_gettime(DEADLINE_CLOCK)
        with self._database.reading() as connection:
            # If this node is ever paused with a transaction open, that must not keep another from taking over.
            half_lease_ms = round(self._seconds * 500)
            connection.exec_driver_sql(f"SET idle_in_transaction_session_timeout = {half_lease_ms}")

            # No time-out ends a transaction that is half-way through a batch, so the last holder's are ended here.
            # The writers are listed before the lease is looked at, so that none of a newer lease is among them.
            writers = connection.exec_driver_sql(LIST_WRITERS_SQL).scalar()
            if writers:
                connection.exec_driver_sql(EVICT_WRITERS_SQL, (writers, previous_token))

            values = (self.token, self._record.id, self._milliseconds, previous_token, despite_doubt)
            if not connection.exec_driver_sql(TAKE_SQL, values).rowcount:
                return False

        self._database.lease_token = self.token
        self._extend_deadline(asked_at)
        announce(self._database, self._record)
        self._thread = threading.Thread(target=self._keep_renewing, daemon=True)
        self._thread.start()
        return True

    def release(self) -> None:
        """Give the lease up, so that another node need not wait for it to run out."""
        self._released.set()
        # If the database cannot be reached, the lease runs out by itself.
        with suppress(LedgerError), self._database.reading() as connection:
            connection.exec_driver_sql("UPDATE site SET holder = NULL WHERE holder = %s", (self.token,))

    def _keep_renewing(self) -> None:
        """Renew the lease until it is released. If it is lost instead, cut the writer's connection."""
        writer = self._database
        # An error means that the lease cannot be renewed, which the cut below reports.
        with (
            suppress(LedgerError),
            Postgres(writer.url, writer.password, writable=False, deadline_seconds=self._seconds) as renewer,
        ):
            while not self._released.wait(self._seconds * RENEW_SHARE):
                asked_at = time.clock_gettime(DEADLINE_CLOCK)
                with renewer.reading() as connection:
                    if not connection.exec_driver_sql(RENEW_SQL, (self._milliseconds, self.token)).rowcount:
                        break
                renewer.set_deadline(self._seconds)
                if not self._released.is_set():
                    self._extend_deadline(asked_at)
                announce(renewer, self._record)
        if not self._released.is_set():
            writer.cut()

    def _extend_deadline(self, asked_at: float) -> None:
        """Let the writer go on, counting from when the lease was asked for, because the answer may have been slow."""
        deadline = asked_at + self._seconds * STOP_SHARE
        self._database.set_deadline(deadline - time.clock_gettime(DEADLINE_CLOCK))
