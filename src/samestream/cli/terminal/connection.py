from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

from samestream.client.connection import Connection
from samestream.client.exchange import TIMEOUT
from samestream.home.folder import Home

T = TypeVar("T")


chat_line: ContextVar[Connection | None] = ContextVar("chat_line", default=None)


def connected() -> AbstractContextManager[Connection]:
    """In the chat a command uses the chat's own line, and so its visit."""
    return nullcontext(line) if (line := chat_line.get()) else Connection(Home())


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
