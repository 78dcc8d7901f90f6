from typing import TypeAlias

from msgspec import Struct

from samestream.core.identity.handshake import Receipt

EVENT_STREAM = "text/event-stream"


MESSAGE_HEADER = "Samestream-Message"  # on a stream of events: the seq of the message whose turn it is


class ReplyFile(Struct, frozen=True):
    """A file that came with a reply."""

    seq: int
    name: str


class LiveEvent(Struct, frozen=True, tag_field="type"):
    """Live events are never entries."""


class DeltaEvent(LiveEvent, frozen=True, tag="delta"):
    text: str


class RestartEvent(LiveEvent, frozen=True, tag="restart"):
    """The text since the last tool call is void: that step begins again."""


class ToolEvent(LiveEvent, frozen=True, tag="tool"):
    name: str
    path: str


class ProgressEvent(LiveEvent, frozen=True, tag="progress"):
    label: str
    done: int
    total: int


class Notice(LiveEvent, frozen=True, tag="notice"):
    code: str
    message: str

    def __str__(self) -> str:
        return self.message


class DoneEvent(LiveEvent, frozen=True, tag="done"):
    seq: int
    text: str
    stop: str
    answers: tuple[int, ...]  # more than one message where the owner spoke again mid-turn
    receipt: Receipt
    files: tuple[ReplyFile, ...] = ()


class FailedEvent(LiveEvent, frozen=True, tag="failed"):
    code: str
    message: str
    seq: int | None = None  # None: the turn did not end, and the message is still waiting
    answers: tuple[int, ...] = ()


TurnEvent: TypeAlias = DeltaEvent | RestartEvent | ToolEvent | ProgressEvent | Notice | DoneEvent | FailedEvent
