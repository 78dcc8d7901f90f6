"""The owner's commands in a chat app. They are the terminal's own, run on that chat's line."""

import asyncio
import os
import shlex
import sys
from asyncio.subprocess import DEVNULL, PIPE, STDOUT

from samestream.core.text import clipped
from samestream.home.folder import Home
from samestream.i18n import tell

OFFERED = (
    "status", "trust", "model", "crosscheck", "sleep", "recall", "memory", "symbols", "jobs", "orders", "grants",
    "receipts", "tasks", "undo", "usage", "forget", "erase",
)  # fmt: skip
STEERING = ("trust", "model")  # the next message waits for these
PATIENCE = 30  # seconds
LONGEST = 12_000  # characters of output


def parsed(text: str) -> list[str]:
    text = text[1:].replace("\u2014", "--").replace("\u201c", '"').replace("\u201d", '"')  # as phones correct them
    try:
        name, *arguments = shlex.split(text)
    except ValueError:  # an open quote
        name, *arguments = text.split()
    return [name.lower(), *arguments]


async def run(home: Home, chat: int, command: list[str]) -> str:
    if command[0] not in OFFERED:
        listed = [f"/{name} {tell(f'command.{name}')}" for name in OFFERED]
        unknown = [] if command[0] in ("help", "start") else [tell("channel.not_sent")]
        return "\n".join([*unknown, tell("channel.commands"), *listed, f"/stop {tell('channel.stop')}"])
    env = os.environ | {"SAMESTREAM_HOME": str(home.path), "SAMESTREAM_CHAT": str(chat), "NO_COLOR": "1"}
    child = await asyncio.create_subprocess_exec(
        sys.executable,
        "-P",
        "-m",
        "samestream",
        *command,
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=STDOUT,
        env=env,
        cwd=home.path,
    )
    try:
        done = await asyncio.wait_for(child.communicate(), PATIENCE if command[0] in STEERING else None)
        output = done[0].decode(errors="replace").strip()
    except TimeoutError:
        output = tell("channel.slow")
    finally:
        if child.returncode is None:
            child.kill()
    return clipped(output, LONGEST) or tell("channel.done")
