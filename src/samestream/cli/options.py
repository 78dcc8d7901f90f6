"""What several commands take: options, and a line to the resident."""

from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar

import click

from samestream.client.connection import Connection
from samestream.home.folder import Home

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
with_trust = click.option(
    "--trust", metavar="PRESET|FILE", help="A visit of its own: instant, session, continuity or a contract file."
)
SEQ = click.IntRange(0, 2**62 - 1)

chat_line: ContextVar[Connection | None] = ContextVar("chat_line", default=None)


def connected() -> AbstractContextManager[Connection]:
    """In the chat a command uses the chat's own line, and so its visit."""
    return nullcontext(line) if (line := chat_line.get()) else Connection(Home())
