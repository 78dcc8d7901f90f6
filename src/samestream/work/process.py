"""Running a program, with limits on its time and its output."""

import asyncio
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, Process
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from samestream.errors import RequestError
from samestream.home.secrets import Secrets
from samestream.i18n import tell
from samestream.work.supervisor import leashed

INHERITED = ("HOME", "LOGNAME", "PATH", "SHELL", "USER", "LANG", "LC_ALL", "TMPDIR", "TZ")
PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
KEPT, LARGEST = 50_000, 10_000_000  # bytes of output: at each end, and after which the program is ended


class ProcessResult(NamedTuple):
    ok: bool
    text: str


def environment(secrets: Secrets, names: Iterable[str] = ()) -> dict[str, str]:
    """No secret but those."""
    usual = {name: value for name, value in os.environ.items() if name in INHERITED or name.lower() in PROXIES}
    return usual | {name: secret(secrets, name) for name in names}


def secret(secrets: Secrets, name: str) -> str:
    if not (value := secrets.get(name)):
        raise RequestError("request.no_secret", name=name)
    return value


@asynccontextmanager
async def started(command: Sequence[str], folder: Path, env: Mapping[str, str], **pipes: Any) -> AsyncIterator[Process]:
    child = await asyncio.create_subprocess_exec(
        *leashed([*command]), cwd=folder, env=env, start_new_session=True, **pipes
    )
    try:
        yield child
    finally:
        with suppress(ProcessLookupError):
            if child.returncode is None:  # `terminate` could reap it behind asyncio's back
                os.kill(child.pid, signal.SIGTERM)
        with suppress(TimeoutError):  # pipes that nobody reads any more can keep it from being seen to end
            await asyncio.wait_for(child.wait(), 2)


async def run(command: Sequence[str], folder: Path, env: Mapping[str, str], seconds: float) -> ProcessResult:
    start, end, size = bytearray(), b"", 0
    async with started(command, folder, env, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT) as child:
        assert child.stdout
        try:
            async with asyncio.timeout(seconds):
                while size <= LARGEST and (chunk := await child.stdout.read(65_536)):
                    room, size = KEPT - len(start), size + len(chunk)
                    start += chunk[:room]
                    end = (end + chunk[room:])[-KEPT:]
                status = await child.wait() if size <= LARGEST else None
            why = tell("work.flood") if status is None else tell("work.status", status=status) if status else ""
        except TimeoutError:
            why = tell("work.timeout", seconds=seconds)
    if size > len(start) + len(end):  # at whole words, so that no half of a secret is left unscrubbed
        start, end = (
            start[: max(start.rfind(b" "), start.rfind(b"\n"), 0)],
            b"\n[...]\n" + b"".join(end.split(None, 1)[1:]),
        )
    text = (start + end).decode(errors="replace").replace("\0", "\ufffd").rstrip()
    return ProcessResult(not why, f"{text}\n{why}".strip())
