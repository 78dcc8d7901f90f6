"""The public Python API."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Self

from samestream.client.connection import Connection, dial
from samestream.core.api.events import DeltaEvent, DoneEvent, FailedEvent, Notice
from samestream.core.api.recall import Hit
from samestream.core.identity.handshake import Receipt
from samestream.errors import relayed
from samestream.home.folder import Home


@dataclass(frozen=True)
class Reply:
    text: str
    seq: int
    stop: str  # "end", or why it was cut short: "length", "refusal" or "interrupted"
    receipt: Receipt
    notices: tuple[Notice, ...] = ()  # for the owner, such as that a sleep has changed what the model sees


class Line:
    """One authenticated connection to the resident. Get one from `connect()`. Threads may share it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def receipt(self) -> Receipt:
        """The newest receipt, verified."""
        return self._connection.receipt

    def say(self, text: str, *, on_text: Callable[[str], None] | None = None) -> Reply:
        """Send a message and wait for its reply. `on_text` gets a preview piece by piece; a retry may repeat it."""
        notices = []
        for event in self._connection.say(text):
            if isinstance(event, DeltaEvent) and on_text:
                on_text(event.text)
            elif isinstance(event, Notice):
                notices.append(event)
        if isinstance(event, FailedEvent):
            raise relayed(event.code, event.message)
        assert isinstance(event, DoneEvent)
        return Reply(event.text, event.seq, event.stop, event.receipt, tuple(notices))

    def recall(
        self,
        query: str,
        k: int = 10,
        *,
        since: date | str | None = None,
        until: date | str | None = None,
        around: int = 0,
    ) -> list[Hit]:
        """Search the notes and the whole history, best first. The days are included; `around` adds neighbours."""
        days = [f"{day:%Y-%m-%d}" if isinstance(day, date) else day for day in (since, until)]
        return self._connection.recall(query, k, days[0], days[1], around)

    def interrupt(self) -> None:
        """Stop the turn that is running, whichever line began it."""
        self._connection.interrupt()

    def close(self) -> None:
        """Hang up. A turn that is running goes on."""
        self._connection.close()


def connect(*, home: str | os.PathLike[str] | None = None, trust: str | os.PathLike[str] | None = None) -> Line:
    """Open a line to the persona in `home`, starting its resident if need be. Raises `HandshakeError`.

    With `trust`, a preset or a contract file, the line has a visit of its own, which closes with it.
    """
    return Line(dial(Home(home), trust))
