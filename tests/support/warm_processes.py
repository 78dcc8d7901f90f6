"""Real processes, forked from one that has already done the imports, which are most of a start's time.

They run the product's own entry points. Terminals, `Life.spawn`, installed copies and homes with variables of their
own start from cold, and so does everything if SAMESTREAM_TEST_COLD is set.
"""

import gc
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import traceback
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path

SERVE = [sys.executable, "-P", "-m", "samestream.server"]
ADDRESS = "SAMESTREAM_TEST_WARM"
# Each parent has these modules besides those of the one before, since a fork costs more the larger its parent is.
PARENTS = {
    "command": ".cli.app .cli.chat.say .cli.history.log .cli.resident.status encodings.utf_8_sig yaml",
    "ledger": """.cli.imports.import_steps .cli.setup.doctor_checks .custody.move .resident.offline_views
        sqlalchemy.dialects.postgresql.psycopg""",
    "resident": """.server.serve .resident.custody.standby .channels.telegram.bot .channels.discord.bot
        .channels.slack.bot .channels.feishu.bot httpcore2 uvicorn.protocols.http.httptools_impl uvicorn.lifespan.off
        cryptography.x509""",
}
AT_THE_LEDGER = {"verify", "recover", "backup", "restore", "export", "move", "nodes", "doctor", "import"}
cold = subprocess.Popen


class Process:
    """A process that is forked from a warm parent. It has what the tests and the client use of `Popen`."""

    def __init__(self, program, arguments, env, stdin=None, stdout=None, stderr=None):
        self.stdout = None
        self.returncode = None
        parent = _parent_for(program, arguments)
        if stdout == subprocess.PIPE:
            read, write = os.pipe()
            self.stdout = open(read, "rb")  # noqa: SIM115
            stdout = open(write, "wb")  # noqa: SIM115
        with open(os.devnull, "rb") as nothing, socket.socket(socket.AF_UNIX) as line:
            line.connect(os.path.join(env[ADDRESS], parent))
            order = json.dumps([program, arguments, env, os.getcwd()]).encode() + b"\n"
            streams = [(stdin or nothing).fileno(), stdout.fileno(), stderr.fileno() if stderr else 2]
            socket.send_fds(line, [b"."], streams)
            line.sendall(order)
            self._line = line.dup()
        self._answers = self._line.makefile()
        if self.stdout:
            stdout.close()
        self.pid = int(self._answers.readline())

    def wait(self, timeout=None):
        """Wait for the process to end, and return its status."""
        if self.returncode is None:
            self._line.settimeout(timeout)
            self.returncode = int(self._answers.readline())
        return self.returncode

    def send_signal(self, number):
        os.kill(self.pid, number)


def _parent_for(program, arguments):
    """Choose the smallest parent that has the program's imports."""
    if program != "command":
        return "resident"
    if arguments and arguments[0] in AT_THE_LEDGER:
        return "ledger"
    return "command"


def suits(env):
    """Tell whether a process with this environment may be forked, which it may if only the home differs."""
    return ADDRESS in env and all(env[name] == os.environ.get(name) for name in env.keys() - {"SAMESTREAM_HOME"})


class Popen(cold):
    """This takes the place of `subprocess.Popen`, so that a resident which the client starts is forked too."""

    def __new__(cls, command, *_, **options):
        if command == SERVE and suits(options["env"]):
            return Process("serve", [], options["env"], None, options["stdout"], options["stderr"])
        return super().__new__(cls)


def run(arguments, env, stdin):
    """Run a command to its end, as `subprocess.run` would."""
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin)
        given.seek(0)
        status = Process("command", arguments, env, given, out, err).wait(280)
        out.seek(0)
        err.seek(0)
        return subprocess.CompletedProcess(arguments, status, out.read(), err.read())


@contextmanager
def begin(folder):
    """Start the parents, whose sockets go in the folder. They end when their standard input is closed."""
    os.environ[ADDRESS] = str(folder)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with ExitStack() as stack:
        commands = [[sys.executable, "-P", __file__, os.path.join(folder, name)] for name in PARENTS]
        parents = [stack.enter_context(cold(command, **pipes)) for command in commands]
        for name, parent in zip(PARENTS, parents, strict=True):
            assert parent.stdout.readline(), f"The warm parent {name!r} ended before it was ready. See its traceback."
        subprocess.Popen = Popen
        yield


def _warm_up(parent):
    """Do the imports and fill the caches that the parent's children will need."""
    from samestream.home.config_file import parse_config
    from samestream.i18n import load_phrases

    for names in list(PARENTS.values())[: list(PARENTS).index(parent) + 1]:
        for name in names.split():
            import_module(name, "samestream")
    if parent != "command":
        import_module("samestream.ledger.sqlite").SQLite(None, writable=True).close()
    load_phrases("en")
    parse_config("[models.main]", Path())
    gc.collect()
    gc.freeze()


def _serve_forks(address):
    """Fork once for each caller, until standard input is closed."""
    _warm_up(os.path.basename(address))
    subprocess.Popen = Popen
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        print("ready", flush=True)
        while listener in select.select([listener, 0], [], [])[0]:
            with listener.accept()[0] as line:
                if not os.fork():
                    listener.close()
                    _mind(line)


def _mind(line):
    """Start the child, and tell the caller its id and then how it ended."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    streams = socket.recv_fds(line, 1, 3)[1]
    order = json.loads(line.makefile().readline())
    child = os.fork()
    if not child:
        os.close(line.detach())
        _become(streams, *order)
    try:
        for stream in (*streams, 0, 1, 2):
            os.close(stream)
        line.sendall(b"%d\n" % child)
        line.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    finally:
        os._exit(0)


def _become(streams, program, arguments, env, folder):
    """Take the caller's streams, environment and folder, run the program, and exit with its status."""
    status = 0
    try:
        os.setsid()
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        sys.stdin = open(0, closefd=False)  # noqa: SIM115
        sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
        os.environ.clear()
        os.environ.update(env)
        os.chdir(folder)
        sys.argv = [program, *arguments]
        module = {"command": "samestream.cli.app", "serve": "samestream.server.serve"}.get(program)
        if module:
            import_module(module).main()
        else:
            runpy.run_path(program, run_name="__main__")
    except SystemExit as ending:
        status = ending.code or 0
    except BaseException:
        status = 1
        traceback.print_exc()
    finally:
        sys.stderr.flush()
        os._exit(status)


if __name__ == "__main__":
    _serve_forks(sys.argv[1])
