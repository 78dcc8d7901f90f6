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

SERVE = [sys.executable, "-P", "-m", "samestream.server.serve"]
ADDRESS = "SAMESTREAM_TEST_WARM"
PARENTS = {  # each has these modules besides those of the one before, since a fork costs more the larger its parent is
    "command": ".cli.app encodings.utf_8_sig yaml",
    "ledger": """.cli.imports.import_command .cli.setup.doctor .custody.move .resident.offline_views
        sqlalchemy.dialects.postgresql.psycopg""",
    "resident": """.server.serve .resident.custody.standby .channels.telegram .channels.discord
        .channels.slack .channels.feishu httpcore2 uvicorn.protocols.http.httptools_impl uvicorn.lifespan.off
        cryptography.x509""",
}
AT_THE_LEDGER = {"verify", "recover", "backup", "restore", "export", "move", "nodes", "doctor", "import"}
cold = subprocess.Popen


class Process:
    """What the tests and the client use of `Popen`."""

    def __init__(self, program, arguments, env, stdin=None, stdout=None, stderr=None):
        self.stdout = self.returncode = None
        parent = "resident" if program != "command" else "ledger" if AT_THE_LEDGER & {*arguments[:1]} else "command"
        if stdout == subprocess.PIPE:
            read, write = os.pipe()
            self.stdout = open(read, "rb")  # noqa: SIM115
            stdout = open(write, "wb")  # noqa: SIM115
        with open(os.devnull, "rb") as nothing, socket.socket(socket.AF_UNIX) as line:
            line.connect(os.path.join(env[ADDRESS], parent))
            order = json.dumps([program, arguments, env, os.getcwd()]).encode() + b"\n"
            socket.send_fds(
                line, [b"."], [(stdin or nothing).fileno(), stdout.fileno(), stderr.fileno() if stderr else 2]
            )
            line.sendall(order)
            self._line = line.dup()
        self._answers = self._line.makefile()
        if self.stdout:
            stdout.close()
        self.pid = int(self._answers.readline())

    def wait(self, timeout=None):
        if self.returncode is None:
            self._line.settimeout(timeout)
            self.returncode = int(self._answers.readline())
        return self.returncode

    def send_signal(self, number):
        os.kill(self.pid, number)


def suits(env):
    return ADDRESS in env and all(env[name] == os.environ.get(name) for name in env.keys() - {"SAMESTREAM_HOME"})


class Popen(cold):
    def __new__(cls, command, *_, **options):
        if command == SERVE and suits(options["env"]):
            return Process("serve", [], options["env"], None, options["stdout"], options["stderr"])
        return super().__new__(cls)


def run(arguments, env, stdin):
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin)
        given.seek(0)
        status = Process("command", arguments, env, given, out, err).wait(280)
        out.seek(0)
        err.seek(0)
        return subprocess.CompletedProcess(arguments, status, out.read(), err.read())


@contextmanager
def begin(folder):
    """The processes to fork from end when their stdin is closed."""
    os.environ[ADDRESS], pipes = str(folder), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with ExitStack() as stack:
        commands = [[sys.executable, "-P", __file__, os.path.join(folder, name)] for name in PARENTS]
        assert all(each.stdout.readline() for each in [stack.enter_context(cold(x, **pipes)) for x in commands])
        subprocess.Popen = Popen
        yield


def _warm_up(parent):
    from samestream.home.config_file import parse_config
    from samestream.i18n import phrases

    for names in list(PARENTS.values())[: list(PARENTS).index(parent) + 1]:
        for name in names.split():
            import_module(name, "samestream")
    if parent != "command":
        import_module("samestream.ledger.sqlite").SQLite(None, writable=True).close()
    phrases("en")
    parse_config("[models.main]", Path())
    gc.collect()
    gc.freeze()


def _serve_forks(address):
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
    """Tells the caller the child's id, and then how it ended."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    streams = socket.recv_fds(line, 1, 3)[1]
    order = json.loads(line.makefile().readline())
    if not (child := os.fork()):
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
        if module := {"command": "samestream.cli.app", "serve": "samestream.server.serve"}.get(program):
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
