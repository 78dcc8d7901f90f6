"""This module gives commands their connection to the resident."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

from samestream.cli.terminal.output import print_notice
from samestream.cli.terminal.unlock import with_passphrase
from samestream.client.connection import Connection
from samestream.client.exchange import REQUEST_TIMEOUT_SECONDS
from samestream.client.transports import IfOutdated
from samestream.home.folder import Home

Response = TypeVar("Response")

# This is set when the command was typed in a chat, whether in the terminal or in a chat app.
chat_connection: ContextVar[Connection | None] = ContextVar("chat_connection", default=None)


def is_in_chat() -> bool:
    return chat_connection.get() is not None


def connect(*, start: bool = True, if_outdated: IfOutdated = "replace") -> AbstractContextManager[Connection]:
    """Connect to the resident for the length of a `with` block. With `start`, a stopped resident is started.

    A command that is typed in a chat borrows the chat's connection, so that it acts on the chat's visit.
    """
    connection = chat_connection.get()
    if connection:
        return nullcontext(connection)  # The end of the block leaves it open.
    return Connection(Home(), start=start, if_outdated=if_outdated)


def call_resident(
    method: str,
    path: str,
    response_type: type[Response],
    body: object = None,
    *,
    timeout: float | None = REQUEST_TIMEOUT_SECONDS,
) -> Response:
    """Connect, make one request, and return its response."""
    with connect() as connection:
        return with_passphrase(connection, lambda: connection.call(method, path, response_type, body, timeout))


@contextmanager
def interrupt_on_ctrl_c(connection: Connection) -> Iterator[None]:
    """Make Ctrl-C also stop what this connection has asked of the resident, which would otherwise carry on."""
    try:
        yield
    except KeyboardInterrupt:
        connection.interrupt(own=True)
        raise


def hang_up(connection: Connection, *, settle: bool = False) -> None:
    """Close the connection and any visit of its own, and print what the resident says of that."""
    for notice in connection.close(settle=settle):
        print_notice(notice.message)
