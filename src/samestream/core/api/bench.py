"""The API's types for looking at a bench, which is what a model sees."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from samestream.core.entries import Contract, RouteReason, Tokens
from samestream.core.identity.handshake import Seq

MAX_SIZE_POINTS = 300  # `BenchSizes` holds at most so many requests.


class BenchQuery(Struct, frozen=True):
    """This selects a bench, and a time. By default it is the line's own bench, as it is now."""

    at: Annotated[Seq | None, Meta(description="A past request, or an entry that came of one.")] = None
    view: Annotated[str, Meta(max_length=40, description="A preset's name, `room`, or an open visit's number.")] = ""


class BenchChoice(Struct, frozen=True):
    """A bench that the owner can look at. Its `view` selects it in a query, and only a preset has a `contract`."""

    view: str
    label: str | None = None
    contract: Contract | None = None


class BenchSizePoint(Struct, frozen=True):
    """The size of one request to a model."""

    seq: int
    at: str
    tokens: int


class BenchSizes(Struct, frozen=True):
    """How a bench has grown and shrunk.

    `sleeps` holds the seqs of the sleeps among the `requests`. The agent sleeps when the bench passes `target` tokens.
    """

    requests: list[BenchSizePoint]
    sleeps: list[int]
    target: int


class DropRequest(Struct, frozen=True):
    """The entries to take off the bench."""

    seqs: Annotated[tuple[Seq, ...], Meta(min_length=1, max_length=1000)]


class BenchPassage(Struct, frozen=True):
    """One part of a request, such as a message or a tool's result. `seq` is the entry that it tells of."""

    role: str
    text: str
    seq: int | None = None


class RequestAccount(Struct, frozen=True):
    """How a request went, and how it differs from the `previous` one on its bench.

    The first `kept` passages of the two are the same. `added` holds the places of the passages that are new, and `gone`
    those passages that only the previous request had. `exact` says that both could be rebuilt just as they were sent.
    """

    request: int
    purpose: str
    reason: RouteReason
    tokens: Tokens | None
    cost: float | None
    ms: int | None
    previous: int | None
    kept: int
    added: list[int]
    gone: list[BenchPassage]
    exact: bool = True


class BenchReport(Struct, frozen=True):
    """A request to a model, as it was sent or as it would be sent next.

    The ledger was folded up to `seq`. `request` is the body in the provider's own format, and `exact` is false if a
    past one cannot be rebuilt just as it was sent. Only a past request has an `account`.
    """

    seq: int
    model: str
    tokens: int
    window: int
    exact: bool
    passages: list[BenchPassage]
    request: dict[str, Any]
    account: RequestAccount | None = None
