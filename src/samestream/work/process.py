"""This module runs another program, with limits on its time, its output and the secrets that it gets."""

import asyncio
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, Process
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from samestream.errors import RequestError
from samestream.home.child_processes import end_child
from samestream.home.secrets import Secrets
from samestream.i18n import tell
from samestream.work.supervisor import with_supervisor

# A program inherits only these variables of the resident's, since any other may hold a secret.
INHERITED_VARIABLES = ("HOME", "LOGNAME", "PATH", "SHELL", "USER", "LANG", "LC_ALL", "TMPDIR", "TZ")
PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")

# This much of a program's output is kept at each end.
KEPT_OUTPUT_BYTES = 50_000
# A program that writes more than this is ended.
MAX_OUTPUT_BYTES = 10_000_000
READ_BYTES = 65_536
EXIT_WAIT_SECONDS = 2


class ProcessResult(NamedTuple):
    """This holds whether a program succeeded, and its output. After a failure, the last line says what went wrong."""

    ok: bool
    text: str
    is_cut: bool = False  # A part of the output is missing.


async def run(
    command: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    seconds: float,
    watch: Callable[[int], Coroutine[None, None, str]] | None = None,
    stdin: int = DEVNULL,
    kept_bytes: int = KEPT_OUTPUT_BYTES,
) -> ProcessResult:
    """Run a program for at most this many seconds, and return its output and its errors as one text.

    `watch` is given the id of the process. If it returns, the program is stopped for the reason that it gives.
    `kept_bytes` of the output are kept at each end.
    """
    output = _Output(kept_bytes)
    async with supervised(command, folder, env, stdin=stdin, stdout=PIPE, stderr=STDOUT) as child:
        tasks = [asyncio.create_task(_read_until_exit(child, output))]
        if watch:
            tasks.append(asyncio.create_task(watch(child.pid)))
        try:
            await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            endings = [task.result() for task in tasks if task.done()]
        finally:
            for task in tasks:
                task.cancel()
    failure = endings[0] if endings else tell("work.timeout", seconds=seconds)
    return ProcessResult(ok=not failure, text=f"{output.text()}\n{failure}".strip(), is_cut=output.is_cut)


@asynccontextmanager
async def supervised(
    command: Sequence[str], folder: Path, env: Mapping[str, str], **pipes: Any
) -> AsyncIterator[Process]:
    """Start a program under the supervisor. When the block ends, end it and every process that it has started."""
    child = await asyncio.create_subprocess_exec(
        *with_supervisor(list(command)), cwd=folder, env=env, start_new_session=True, **pipes
    )
    try:
        yield child
    finally:
        end_child(child, signal.SIGTERM)
        # asyncio also waits for the pipes to close, which may never happen once nobody reads them.
        with suppress(TimeoutError):
            await asyncio.wait_for(child.wait(), EXIT_WAIT_SECONDS)


def make_environment(secrets: Secrets, secret_names: Iterable[str] = ()) -> dict[str, str]:
    """Return the environment for a program: the usual variables, and no secrets but the named ones."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if name in INHERITED_VARIABLES or name.lower() in PROXY_VARIABLES
    }
    for name in secret_names:
        environment[name] = require_secret(secrets, name)
    return environment


def require_secret(secrets: Secrets, name: str) -> str:
    """Return a secret's value, or raise an error that tells the owner to set it."""
    value = secrets.get(name)
    if not value:
        raise RequestError("request.no_secret", name=name)
    return value


class _Output:
    """This keeps the start and the end of a program's output, and counts all of it."""

    def __init__(self, kept_bytes: int) -> None:
        self.size = 0
        self._kept_bytes = kept_bytes
        self._start = b""
        self._end = b""

    @property
    def is_cut(self) -> bool:
        return self.size > len(self._start) + len(self._end)

    def add(self, chunk: bytes) -> None:
        """Fill the start first, and let the rest pass through the end."""
        room_at_start = self._kept_bytes - len(self._start)
        self.size += len(chunk)
        self._start += chunk[:room_at_start]
        self._end = (self._end + chunk[room_at_start:])[-self._kept_bytes :]

    def text(self) -> str:
        """Return what was kept, with a mark where the middle is missing."""
        kept = self._start + self._end
        if self.is_cut:
            # The words at the cut are dropped too, because half of a secret would not be recognised and redacted.
            last_space = max(self._start.rfind(b" "), self._start.rfind(b"\n"), 0)
            after_first_word = b"".join(self._end.split(maxsplit=1)[1:])
            kept = self._start[:last_space] + b"\n[...]\n" + after_first_word
        return kept.decode(errors="replace").replace("\0", "\ufffd").rstrip()


async def _read_until_exit(child: Process, output: _Output) -> str:
    """Collect a program's output, and say how it failed if it did. Return as soon as it has written too much."""
    assert child.stdout
    while chunk := await child.stdout.read(READ_BYTES):
        output.add(chunk)
        if output.size > MAX_OUTPUT_BYTES:
            return tell("work.flood")
    status = await child.wait()
    return tell("work.status", status=status) if status else ""
