"""This module runs real nodes on one PostgreSQL, each behind its own cable, and records who wrote when."""

import os
import signal
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from glob import glob
from pathlib import Path
from typing import Any

import psycopg

import homes
from cable import Cable
from support import postgres
from support.life import Life, is_gone
from support.tcp_relay import free_port

FAKETIME = next(iter(glob("/usr/lib/*/faketime/libfaketime.so.1")), "")
# These triggers record each change of holder (as seq 0) and each entry. They take no lock on the lease, and their
# timestamps come from a clock that no fault moves. The trigger for entries runs at the commit.
WATCH_SQL = """
    CREATE TABLE watched (n bigserial PRIMARY KEY, at float, node text, session int, seq bigint, lapsed bool);
    CREATE INDEX ON watched (n) WHERE seq = 0;
    CREATE FUNCTION watch() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        INSERT INTO watched (at, node, session, seq, lapsed)
        SELECT split_part(pg_read_file('/proc/uptime'), ' ', 1)::float, current_setting('application_name'),
            pg_backend_pid(), coalesce(to_jsonb(NEW)->>'seq', '0')::bigint,
            holder IS NULL OR extract(epoch FROM least(now(), clock_timestamp())) * 1000 > until + 1 FROM site;
        RETURN NULL;
    END $$;
    CREATE TRIGGER taken AFTER UPDATE OF holder ON site FOR EACH ROW WHEN (NEW.holder IS NOT NULL)
        EXECUTE FUNCTION watch();
    CREATE CONSTRAINT TRIGGER written AFTER INSERT ON entries INITIALLY DEFERRED FOR EACH ROW
        EXECUTE FUNCTION watch()"""


def now() -> float:
    """Return the seconds on the boot clock, which all processes share and no fault moves."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


class Node:
    """A node is one resident, with its home, its cable to the database and a clock that can be set."""

    process: Any

    def __init__(self, path: Path, cable: Cable, flags: list[str]) -> None:
        self.name = path.name
        self.life = Life(path)
        self.cable = cable
        self._flags = flags
        self.port = free_port()
        self._clock = path.with_suffix(".clock")

    def start(self) -> None:
        self.process = self.life.serve_with(str(Path(__file__).with_name("node.py")), str(self._clock), *self._flags)

    def signal(self, number: int) -> None:
        if not is_gone(self.process.pid):
            self.process.send_signal(number)

    def set_clock(self, ahead: int) -> None:
        self._clock.write_text(str(ahead))
        self.signal(signal.SIGUSR1)


class Cluster:
    """A cluster is the database and the nodes that share it."""

    def __init__(self, server: postgres.Server, lease: float, clock: str) -> None:
        self.server = server
        self.url = server.new()
        self.lease = lease
        self.nodes = list[Node]()
        self._clock = clock
        self._connection: psycopg.Connection | None = None
        server.stop()
        self.start_database()

    def ask(self, query: str, *values: object) -> Any:
        """Return the query's first value, or None if it has no row or the database is down."""
        # Some faults stop the database, and callers ask again.
        with suppress(psycopg.OperationalError):
            if not self._connection or self._connection.closed:
                self._connection = psycopg.connect(self.url, autocommit=True)
            row = self._connection.execute(query, values).fetchone()
            return row[0] if row else None
        return None

    def holder(self) -> Node:
        """Return the node that took the lease last, waiting until there is one."""
        while not (name := self.ask("SELECT node FROM watched WHERE seq = 0 ORDER BY n DESC LIMIT 1")):
            time.sleep(0.02)
        return next(node for node in self.nodes if node.name == name)

    def leases(self) -> int:
        """Return how often the lease has been taken."""
        return self.ask("SELECT count(*) FROM watched WHERE seq = 0") or 0

    def set_clock(self, ahead: int) -> None:
        faked_time = self._began + ahead
        os.utime(self._clock, (faked_time, faked_time))

    def start_database(self) -> None:
        """Start the database with its clock set right.

        Its signal handlers see the real clock, so its time-outs come early by as much as its own clock is behind.
        """
        self._began = round(time.time())
        self.set_clock(0)
        self.server.start()

    def pair(self, life: Life) -> None:
        """Pair a home with the first node."""
        invitation = self.nodes[0].life.json("pair")
        life.run("join", invitation["address"], invitation["code"])


def _faketime_environment(clock: str) -> dict[str, str]:
    """Return the variables that make the database start at this file's modification time, and jump with it.

    Reading a file's text instead would allocate memory in PostgreSQL's signal handlers, which now and then hangs or
    aborts a session.
    """
    if not FAKETIME:
        return {}
    variables = {"LD_PRELOAD": FAKETIME, "FAKETIME": "%", "FAKETIME_FOLLOW_FILE": clock, "NO_FAKE_STAT": "1"}
    for option in ("NO_CACHE", "DONT_RESET", "DONT_FAKE_MONOTONIC", "DISABLE_SHM"):
        variables[f"FAKETIME_{option}"] = "1"
    return variables


@contextmanager
def running(folder: Path, count: int, lease: float, model: str, fenced: bool, durable: bool) -> Iterator[Cluster]:
    """Yield a running cluster. The first node makes the ledger, and the standbys join as an owner's would."""
    with ExitStack() as stack:
        clock = stack.enter_context(tempfile.NamedTemporaryFile()).name
        server = stack.enter_context(postgres.Server(durable, _faketime_environment(clock)))
        cluster = Cluster(server, lease, clock)
        for n in range(count):
            node = Node(folder / f"node{n}", Cable(server.port), [] if fenced else ["unfenced"])
            stack.callback(node.cable.close)
            stack.callback(node.life.end)
            url = f"{server.url(os.path.basename(cluster.url), node.cable.port)}?application_name={node.name}"
            tables = f'[server]\nname = "{node.name}"\nport = {node.port}\ntls = true\n'
            tables += f'[ledger]\nurl = "{url}"\nlease = {lease}\n'
            node.life.write("config.toml", tables + homes.standing_in(model, 8000))
            cluster.nodes.append(node)
            if n:
                cluster.pair(node.life)
                node.life.run("nodes", "join", "--yes")
            else:
                node.life.run("start")
                node.life.run("stop")
                postgres.sql(cluster.url, WATCH_SQL)
            node.start()
        yield cluster
