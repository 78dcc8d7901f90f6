"""A throwaway home, driven through the installed command and the Python client."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil

import samestream
from support import warm_processes
from support.paths import PROGRAMS

COMMAND = str(Path(sys.executable).with_name("samestream"))
KEY = "sk-test-0451-abcdef"


def wait_for(condition, seconds=60):
    """Poll until the condition gives something true, and return that."""
    began = time.monotonic()
    while not (found := condition()):
        waited = time.monotonic() - began
        assert waited < seconds, "gave up waiting"
        # The pauses grow, because most conditions cost a process.
        time.sleep(min(0.02 + waited / 4, 0.4))
    return found


def is_gone(pid):
    """Tell whether a process has ended, even if nobody has collected its status yet."""
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def dumped(value):
    return json.dumps(value, ensure_ascii=False)


def toml(value):
    """Write a value as TOML. The values inside a table are taken to be TOML already, or numbers."""
    if not isinstance(value, dict):
        return json.dumps(value)
    return "{" + ", ".join(f"{key} = {inner}" for key, inner in value.items()) + "}"


def extends(later, earlier):
    """Tell whether a request begins with the one before it. Cache markers may stand anywhere."""

    def unmarked(body):
        return json.loads(dumped(body).replace(', "cache_control": {"type": "ephemeral"}', ""))

    later = unmarked(later)
    earlier = unmarked(earlier)
    key = "input" if "input" in later else "messages"
    return {**later, key: later[key][: len(earlier[key])]} == earlier


class Life:
    """A home and its resident, used from outside as their owner would use them."""

    def __init__(self, path, url=None):
        """With a `url`, every config that is written puts the ledger there."""
        self.path = path
        self.url = url
        self.env = {"SAMESTREAM_HOME": str(path)}
        path.mkdir(exist_ok=True)
        if url:
            self.write("config.toml", "")

    def configure(self, standin=None, api="openai", top="", **settings):
        """Write a config with one model. `top` is TOML that goes before the model's table."""
        given = {"api": api}
        if standin:
            url = standin.origin if api in ("anthropic", "ollama") else standin.url
            given |= {"base_url": url, "model": "stand-in", "window": standin.window}
        lines = [f"{name} = {json.dumps(value)}" for name, value in (given | settings).items()]
        self.write("config.toml", "\n".join([top, "[models.main]", *lines, ""]))
        return self

    def configure_several(self, top="", **models):
        """Write a config with several models, each given as a stand-in and its settings.

        A model has the name of its table.
        """
        lines = [top]
        for name, (standin, settings) in models.items():
            given = {"base_url": standin.url, "model": name, "window": standin.window} | settings
            lines += [f"[models.{name}]", *(f"{key} = {toml(value)}" for key, value in given.items())]
        self.write("config.toml", "\n".join(lines))
        return self

    def contract(self, name="contract.yaml", **terms):
        """Write a contract file with these terms, and return its path."""
        self.write(name, json.dumps({"trust_contract": terms}))
        return str(self.path / name)

    def write(self, name, content):
        """Write a file in the home. A config is given the table that names the test's database."""
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, bytes) else content.encode()
        if name == "config.toml" and self.url and b"\n[ledger]" not in content:
            content += self._table().encode()
        path.write_bytes(content)

    def read(self, name):
        """Read a file in the home, without the table that `write` adds to a config."""
        return (self.path / name).read_text().replace(self._table(), "")

    def _table(self):
        return f'\n[ledger]\nurl = "{self.url}"\n'

    def attempt(self, *args, stdin=b""):
        """Run a command and return its result, whatever its status. A traceback fails the test."""
        env = os.environ | self.env
        if warm_processes.suits(env):
            done = warm_processes.run(args, env, stdin)
        else:
            done = subprocess.run([COMMAND, *args], env=env, input=stdin, capture_output=True, timeout=280)
        done.stdout = done.stdout.decode()
        done.stderr = done.stderr.decode()
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def run(self, *args, **options):
        """Run a command that must succeed, and return its standard output."""
        done = self.attempt(*args, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def fails(self, *args, status=1, **options):
        """Run a command that must end with this status, and return its standard error."""
        done = self.attempt(*args, **options)
        assert done.returncode == status, (done.stdout, done.stderr)
        return done.stderr

    def spawn(self, *args):
        """Start a command from cold, and do not wait for it."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen([COMMAND, *args], env=os.environ | self.env, text=True, **pipes)

    def json(self, *args):
        return json.loads(self.run(*args, "--json"))

    def entries(self, kind=None):
        """Return the ledger's entries as `log --json` gives them, or those of one kind."""
        found = [json.loads(line) for line in self.run("log", "--json").split("\n") if line]
        return [entry for entry in found if kind in (None, entry["kind"])]

    def texts(self, kind):
        return [entry["text"] for entry in self.entries(kind)]

    def connect(self, trust=None):
        """Open a line with the Python client."""
        if len(self.env) > 1:
            # The command starts the resident with this home's own variables, which the client would not.
            self.run("start")
        return samestream.connect(home=self.path, trust=trust)

    def say(self, *texts, trust=None):
        """Say each text on one line, and return the last reply."""
        with self.connect(trust) as line:
            return [line.say(text) for text in texts][-1]

    @property
    def address(self):
        return json.loads(self.read("run/resident.json"))

    def pass_for_release(self, *release):
        """Have the running resident say that it is of that release, and return its process id."""
        self.write("run/resident.json", json.dumps(self.address | {"release": release}))
        return self.address["pid"]

    def kill(self):
        pid = self.address["pid"]
        os.kill(pid, signal.SIGKILL)
        wait_for(lambda: is_gone(pid))

    def roll_back_to(self, copy):
        """Give the home the files of an earlier copy, as a disk's snapshot would: its anchor stays the same folder."""
        anchor = self.path / "keys/anchor"
        for path in [*self.path.iterdir(), *anchor.parent.iterdir()]:
            if path.is_dir() and path not in (anchor, anchor.parent):
                shutil.rmtree(path)
            elif not path.is_dir():
                path.unlink()
        shutil.copytree(copy, self.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(anchor.name))

    def serve_until(self, point):
        """Start a resident that is killed at a named point: see programs/killed_resident.py."""
        return self.serve_with(str(PROGRAMS / "killed_resident.py"), point)

    def run_until(self, point, *args):
        """Run a command that is killed at a named point: see programs/killed_command.py."""
        script = str(PROGRAMS / "killed_command.py")
        env = os.environ | self.env
        with open(os.devnull, "wb") as nowhere:
            if warm_processes.suits(env):
                process = warm_processes.Process(script, [point, *args], env, stdout=nowhere, stderr=nowhere)
            else:
                process = subprocess.Popen([sys.executable, script, point, *args], env=env, stderr=nowhere)
        assert process.wait(120) == -signal.SIGKILL

    def serve_with(self, script, *arguments):
        """Stop the resident, run a script that serves in its place, and return that process once it is ready."""
        self.run("stop")
        env = os.environ | self.env
        if warm_processes.suits(env):
            process = warm_processes.Process(script, arguments, env, stdout=subprocess.PIPE)
        else:
            process = subprocess.Popen([sys.executable, script, *arguments], env=env, stdout=subprocess.PIPE)
        with process.stdout:
            process.stdout.readline()
        return process

    def sql(self, statement, *values):
        """Run a statement on the ledger's database, past the product, and return its rows."""
        if self.url:
            from support import postgres

            return postgres.sql(self.url, statement, *values)
        with closing(sqlite3.connect(self.path / "ledger.db")) as database, database:
            return database.execute(statement, values).fetchall()

    def stored(self):
        """Return the bytes of each file of the home, the database's among them."""
        from support import postgres

        found = {}
        # A running resident may delete a folder before it is listed, or a file before it is read.
        own_files = [Path(folder, name) for folder, _, names in os.walk(self.path) for name in names]
        for path in [*own_files, *(postgres.files_of(self.url) if self.url else ())]:
            with suppress(FileNotFoundError):
                if path.is_file():
                    found[path] = path.read_bytes()
        # PostgreSQL compresses long bodies on the disk, so they are also read through it.
        if self.url and self.sql("SELECT to_regclass('bodies')")[0][0]:
            found[Path("bodies")] = b"".join(content for (content,) in self.sql("SELECT content FROM bodies"))
        return found

    def files_holding(self, text):
        return [path.name for path, data in self.stored().items() if text.encode() in data]

    @contextmanager
    def being_read(self):
        """Hold on to the ledger as it is now, as another program that reads it would."""
        import psycopg

        with closing(psycopg.connect(self.url) if self.url else sqlite3.connect(self.path / "ledger.db")) as reader:
            reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ" if self.url else "BEGIN")
            reader.execute("SELECT * FROM entries").fetchone()
            yield

    def end(self):
        """Kill the resident, if one is running."""
        from samestream.home.folder import Home

        if Home(self.path).is_running():
            # The resident may be ending by itself.
            with suppress(ProcessLookupError, FileNotFoundError):
                self.kill()

    def lines(self, *args):
        """Run a command that prints JSON Lines, and return its records."""
        return [json.loads(line) for line in self.run(*args, "--json").split("\n") if line]

    def rested(self):
        """Wait for the sleep that a turn may have left behind it."""
        wait_for(lambda: not self.json("status")["sleeping"])

    def notes(self):
        """Return the text of each note, by its path within silt."""
        found = sorted((self.path / "silt").rglob("*.md"))
        return {str(path.relative_to(self.path / "silt")): path.read_text() for path in found}


def tree(path):
    """Return the bytes of every file under a folder, to compare before and after."""
    return {each: each.read_bytes() for each in path.rglob("*") if each.is_file()}
