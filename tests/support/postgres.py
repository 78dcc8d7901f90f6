"""A real PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from glob import glob
from itertools import count
from pathlib import Path

import psutil
import psycopg

from support.life import wait_for
from support.tcp_relay import free_port

MISSING = "PostgreSQL is not installed (no initdb), so what needs it is not tested"
PLACES = [
    os.environ["PATH"],
    *sorted(glob("/usr/lib/postgresql/*/bin") + glob("/opt/homebrew/opt/postgres*/bin"))[::-1],
]
INITDB = shutil.which("initdb", path=os.pathsep.join(PLACES))


class Server:
    """A running server. Unless it is `durable` it does not sync, which loses nothing while the machine stays up."""

    def __init__(self, durable=False, env=None):
        self.folder = Path(tempfile.mkdtemp())
        self.port = free_port()
        self._names = count()
        self._env = os.environ | (env or {})
        self._settings = [] if durable else ["-c", "fsync=off", "-c", "shared_buffers=32MB"]
        # PostgreSQL refuses to run as root.
        self._as = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}
        if self._as:
            shutil.chown(self.folder, **self._as)
        self.data = self.folder / "data"
        making = [INITDB, "-D", self.data, "-U", "samestream", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(making, check=True, capture_output=True, cwd=self.folder, **self._as)
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder)

    def start(self):
        """Start the server, and wait until it answers."""
        program = Path(INITDB).resolve().with_name("postgres")
        place = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        with (self.folder / "log").open("a") as log:
            command = [program, "-D", self.data, *place, *self._settings]
            self._process = subprocess.Popen(command, stderr=log, cwd=self.folder, env=self._env, **self._as)
        wait_for(self._is_up)

    def stop(self, how=signal.SIGINT):
        """Stop the server and its children. With SIGQUIT, that is a crash."""
        children = psutil.Process(self._process.pid).children()
        self._process.send_signal(how)
        self._process.wait(60)
        psutil.wait_procs(children, 10)

    def url(self, name, port=None):
        return f"postgresql://samestream@127.0.0.1:{port or self.port}/{name}"

    def new(self, like="template0"):
        """Make an empty database, or a copy of another, and return its URL."""
        name = f"life{next(self._names)}"
        sql(self.url("postgres"), f"CREATE DATABASE {name} TEMPLATE {like}")
        return self.url(name)

    def drop(self, url):
        sql(self.url("postgres"), f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _is_up(self):
        assert self._process.poll() is None, (self.folder / "log").read_text()
        # The server refuses connections until it has started.
        with suppress(psycopg.OperationalError):
            return sql(self.url("postgres"), "SELECT 1")


def sql(url, statement, *values):
    """Run one statement, whose values are marked with `?` as in SQLite, and return its rows."""
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement.replace("?", "%s") if values else statement, values or None)
        return cursor.fetchall() if cursor.description else []


def files_of(url):
    """Bring the files of a database's tables and indexes up to date, and return them.

    The write-ahead log is not among them.
    """
    sql(url, "CHECKPOINT")
    where = "SELECT current_setting('data_directory'), oid FROM pg_database WHERE datname = current_database()"
    [(data, oid)] = sql(url, where)
    # File 2609 holds PostgreSQL's own comments, whose English words a search for erased text could match.
    return [file for file in Path(data, "base", str(oid)).iterdir() if file.name != "2609"]
