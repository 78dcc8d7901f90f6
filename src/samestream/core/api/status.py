from typing import Annotated

from msgspec import Meta, Struct

from samestream.core.api.trust import TrustInfo
from samestream.core.identity.handshake import Receipt
from samestream.core.identity.presence import PresenceState


class ChangesQuery(Struct, frozen=True):
    mark: Annotated[str, Meta(max_length=100)] = ""


class Status(Struct, frozen=True):
    persona_id: str | None = None
    node: str | None = None
    state: PresenceState | None = None
    pid: int | None = None
    url: str | None = None
    epoch: int | None = None
    seq: int | None = None
    model: str | None = None
    bench_tokens: int | None = None
    window: int | None = None
    waiting: tuple[int, ...] = ()  # messages that are not yet answered
    sleeping: bool = False
    answering: int | None = None  # the message whose turn runs
    steerable: bool = False  # by this line
    orders: int = 0  # that wait for the owner
    trust: "TrustInfo | None" = None
    channels: "tuple[ChannelStatus, ...]" = ()
    problem: str | None = None  # why this node does not write


class ChannelStatus(Struct, frozen=True):
    """A configured chat app."""

    name: str
    paired: bool
    problem: str | None


class ChangesUpdate(Struct, frozen=True):
    mark: str
    receipt: Receipt
    status: Status
    candidates: int
