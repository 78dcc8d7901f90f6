"""This module runs the owner's slash commands from a chat app.

They are the terminal's own commands. Each runs in a child process, on the line of that chat.
"""

import asyncio
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE, STDOUT, Process

from samestream.core.text import clip_text, split_words
from samestream.home.child_processes import end_child
from samestream.home.folder import Home
from samestream.i18n import tell

OFFERED_COMMANDS = (
    "status", "trust", "model", "crosscheck", "sleep", "recall", "memory", "symbols", "jobs", "orders", "grants",
    "receipts", "tasks", "undo", "usage", "forget", "erase", "secret",
)  # fmt: skip
# These change how the next message is treated, so that message waits for them, and they have a time limit.
BLOCKING_COMMANDS = ("trust", "model")
BLOCKING_TIMEOUT_SECONDS = 30
MAX_OUTPUT_CHARS = 12_000


def parse(text: str) -> list[str]:
    """Split a slash command into its name, in lower case, and its arguments."""
    line = text[1:]
    # Phones turn two hyphens into a dash, and straight quotes into curly ones.
    line = line.replace("\u2014", "--").replace("\u201c", '"').replace("\u201d", '"')
    name, *arguments = split_words(line)
    return [name.lower(), *arguments]


async def run(home: Home, chat_seq: int, command: list[str]) -> str:
    """Run a command for a chat, and return the text to send back."""
    name = command[0]
    if name not in OFFERED_COMMANDS:
        return _help_text(name)
    timeout = BLOCKING_TIMEOUT_SECONDS if name in BLOCKING_COMMANDS else None
    child = await _start_child(home, chat_seq, command)
    try:
        printed, _ = await asyncio.wait_for(child.communicate(), timeout)
        output = printed.decode(errors="replace").strip()
    except TimeoutError:
        # The chat is told, and the command is stopped below.
        output = tell("channel.slow")
    finally:
        end_child(child)
    return clip_text(output, MAX_OUTPUT_CHARS) or tell("channel.done")


def _help_text(typed_name: str) -> str:
    """List the commands. Unless help was asked for, first say that the text did not go to the persona."""
    lines = []
    if typed_name not in ("help", "start"):
        lines.append(tell("channel.not_sent"))
    lines.append(tell("channel.commands"))
    for name in OFFERED_COMMANDS:
        lines.append(f"/{name} {tell(f'command.{name}')}")
    lines.append(f"/stop {tell('channel.stop')}")
    return "\n".join(lines)


async def _start_child(home: Home, chat_seq: int, command: list[str]) -> Process:
    """Start `samestream` with the command. `-P` keeps files in the home from being imported as modules."""
    environment = os.environ | {"SAMESTREAM_HOME": str(home.path), "SAMESTREAM_CHAT": str(chat_seq), "NO_COLOR": "1"}
    arguments = [sys.executable, "-P", "-m", "samestream", *command]
    return await asyncio.create_subprocess_exec(
        *arguments, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, env=environment, cwd=home.path
    )
