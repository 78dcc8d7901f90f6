"""What several commands take: options, and a line to the resident."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

import click

from samestream.client.connection import Connection
from samestream.client.exchange import TIMEOUT
from samestream.home.folder import Home
from samestream.i18n import tell

T = TypeVar("T")

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
with_trust = click.option(
    "--trust", metavar="PRESET|FILE", help="A visit of its own: instant, session, continuity or a contract file."
)
SEQ = click.IntRange(0, 2**62 - 1)

chat_line: ContextVar[Connection | None] = ContextVar("chat_line", default=None)


def connected() -> AbstractContextManager[Connection]:
    """In the chat a command uses the chat's own line, and so its visit."""
    return nullcontext(line) if (line := chat_line.get()) else Connection(Home())


def group_of(name: str, summary: str, usual: str = "list") -> click.Group:
    """With no command, it runs its `usual` one."""

    @click.group(name, help=summary, invoke_without_command=True)
    @as_json
    @click.pass_context
    def group(context: click.Context, as_json: bool) -> None:
        if context.invoked_subcommand is None:
            context.invoke(group.commands[usual], as_json=as_json)
        elif as_json:
            raise click.UsageError(tell("trust.json_last"))

    return group


def call(method: str, path: str, kind: type[T], body: object = None, timeout: float | None = TIMEOUT) -> T:
    with connected() as connection:
        return connection.call(method, path, kind, body, timeout)


@contextmanager
def interruptible(connection: Connection) -> Iterator[None]:
    """Ctrl-C also stops what this line has asked of the resident."""
    try:
        yield
    except KeyboardInterrupt:
        connection.interrupt(own=True)
        raise
