"""The live events that a caller gets while it follows a turn."""

from typing import TypeAlias

from msgspec import Struct

from samestream.core.api.work import OrderInfo
from samestream.core.identity.handshake import Receipt

EVENT_STREAM = "text/event-stream"
MESSAGE_HEADER = "Samestream-Message"  # On a stream of events, it holds the seq of the message whose turn it is.
KEEP_ALIVE_SECONDS = 10  # A line to another machine gets a sign of life after a silence this long.


class ReplyFile(Struct, frozen=True):
    """A file that came with a reply. `GET /v1/files/{seq}` gives its content."""

    seq: int
    name: str


class LiveEvent(Struct, frozen=True, tag_field="type"):
    """Something that a caller is told during a turn. It is never an entry on the ledger."""


class DeltaEvent(LiveEvent, frozen=True, tag="delta"):
    """The next piece of the model's text."""

    text: str


class RestartEvent(LiveEvent, frozen=True, tag="restart"):
    """The text since the last tool call is void, because that step begins again."""


class ToolEvent(LiveEvent, frozen=True, tag="tool"):
    """The agent calls a tool. `path` is the file or the query that the call is about."""

    name: str
    path: str


class ProgressEvent(LiveEvent, frozen=True, tag="progress"):
    """How far a long piece of work has come, such as the download of a model."""

    label: str
    done: int
    total: int


class Notice(LiveEvent, frozen=True, tag="notice"):
    """Something that the owner should be told, such as what a sleep has noted."""

    code: str
    message: str

    def __str__(self) -> str:
        return self.message


class QuestionEvent(LiveEvent, frozen=True, tag="question"):
    """These orders wait for the owner. It comes in the turn of an `attended` message, and again when that changes.

    With `waits`, the turn stands still until they are answered. Otherwise it goes on, and they stay as orders.
    """

    orders: tuple[OrderInfo, ...]
    waits: bool


class DoneEvent(LiveEvent, frozen=True, tag="done"):
    """The reply, which is the last event of its turn.

    `answers` holds the seqs of the messages that it answers. There are several if the owner spoke again mid-turn.
    """

    seq: int
    text: str
    stop: str
    answers: tuple[int, ...]
    receipt: Receipt
    files: tuple[ReplyFile, ...] = ()


class FailedEvent(LiveEvent, frozen=True, tag="failed"):
    """The turn has failed, and this is its last event.

    `seq` is the entry that records the failure. It is null if the turn did not end and the message is still waiting.
    """

    code: str
    message: str
    seq: int | None = None
    answers: tuple[int, ...] = ()


TurnEvent: TypeAlias = (
    DeltaEvent | RestartEvent | ToolEvent | ProgressEvent | Notice | QuestionEvent | DoneEvent | FailedEvent
)
