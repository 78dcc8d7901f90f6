"""This module holds the public Python API: `connect`, and the `Line` that it opens."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from typing import Self

from samestream.client.connection import Connection, open_connection
from samestream.core.api.events import DeltaEvent, DoneEvent, FailedEvent, Notice
from samestream.core.api.recall import Hit
from samestream.core.identity.handshake import Receipt
from samestream.errors import relayed_error
from samestream.home.folder import Home


@dataclass(frozen=True)
class Reply:
    """This holds the persona's answer to a message."""

    text: str
    # This is the reply's place on the ledger.
    seq: int
    # This is "end", or why the reply was cut short: "length", "refusal", "interrupted" or "step_limit".
    stop: str
    receipt: Receipt
    # The owner should be told these, such as that a sleep has changed what the model sees.
    notices: tuple[Notice, ...] = ()


class Line:
    """A line is one authenticated connection to the resident. Get one from `connect()`. Threads may share it."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def receipt(self) -> Receipt:
        """Return the newest receipt, whose signature has been verified."""
        return self._connection.receipt

    def say(self, text: str, *, on_text: Callable[[str], None] | None = None) -> Reply:
        """Send a message and wait for its reply.

        `on_text` is called with a preview of the reply, piece by piece. A retry may repeat pieces.
        """
        notices = []
        for event in self._connection.say(text):
            if isinstance(event, DeltaEvent) and on_text:
                on_text(event.text)
            elif isinstance(event, Notice):
                notices.append(event)
        # The last event of a turn says how it ended.
        if isinstance(event, FailedEvent):
            raise relayed_error(event.code, event.message)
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
        also: str | Iterable[str] = (),
    ) -> list[Hit]:
        """Search the notes and the whole history, and return the best `k` hits, best first.

        `since` and `until` are dates or texts such as "2026-10", and both are included. `around` adds that many
        neighbours on each side of a hit. `also` has other wordings, in any language, which are searched for too.
        """
        wordings = [also] if isinstance(also, str) else list(also)
        return self._connection.recall(query, k, _format_day(since), _format_day(until), around, wordings)

    def interrupt(self) -> None:
        """Stop the turn that is running, whichever line began it."""
        self._connection.interrupt()

    def close(self) -> None:
        """Hang up. A turn that is running goes on."""
        self._connection.close()


def connect(*, home: str | os.PathLike[str] | None = None, trust: str | os.PathLike[str] | None = None) -> Line:
    """Open a line to the persona in `home`, starting its resident if need be.

    `trust` is the name of a preset or the path of a contract's file. With it the line has a visit of its own, which
    closes when the line does. If the other side is not the persona that this device knows, `HandshakeError` is raised.
    """
    return Line(open_connection(Home(home), trust))


def _format_day(day: date | str | None) -> str | None:
    return f"{day:%Y-%m-%d}" if isinstance(day, date) else day
