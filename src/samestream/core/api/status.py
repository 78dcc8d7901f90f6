"""The API's types for the resident's status."""

from typing import Annotated

from msgspec import Meta, Struct

from samestream.core.api.trust import TrustInfo
from samestream.core.identity.handshake import Receipt
from samestream.core.identity.presence import PresenceState


class ChangesQuery(Struct, frozen=True):
    """This says what the caller has already seen."""

    mark: Annotated[str, Meta(max_length=100, description="The `mark` of the last response.")] = ""


class ChannelStatus(Struct, frozen=True):
    """A configured chat app. It is `paired` once it knows the owner."""

    name: str
    paired: bool
    problem: str | None


class Status(Struct, frozen=True):
    """The state of the resident, as one line sees it.

    - `waiting` holds the messages that are not yet answered, and `answering` is the one whose turn runs.
    - `steerable` says that a message from this line would join that turn.
    - `orders` counts the orders that wait for the owner.
    - `indexing` counts the notes that have been found and are not yet indexed. It is null once there are no more.
    - `problem` says why this node does not write.
    """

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
    waiting: tuple[int, ...] = ()
    sleeping: bool = False
    answering: int | None = None
    steerable: bool = False
    orders: int = 0
    trust: TrustInfo | None = None
    channels: tuple[ChannelStatus, ...] = ()
    problem: str | None = None
    indexing: int | None = None


class ChangesUpdate(Struct, frozen=True):
    """The state after a wait. The next wait gives back its `mark`. `candidates` counts the changes that wait."""

    mark: str
    receipt: Receipt
    status: Status
    candidates: int
