from typing import Annotated, Any

from msgspec import Meta, Struct

from samestream.core.entries import Contract, RouteReason, Tokens
from samestream.core.identity.handshake import Seq

MOST_POINTS = 300


class BenchQuery(Struct, frozen=True):
    """Whose bench, and when. By default the line's own, now."""

    at: Seq | None = None  # a request, or what came of one
    view: Annotated[str, Meta(max_length=40)] = ""


class BenchChoice(Struct, frozen=True):
    view: str
    label: str | None = None
    contract: Contract | None = None  # of a preset


class BenchSizePoint(Struct, frozen=True):
    seq: int
    at: str
    tokens: int


class BenchSizes(Struct, frozen=True):
    requests: list[BenchSizePoint]
    sleeps: list[int]
    target: int


class DropRequest(Struct, frozen=True):
    seqs: Annotated[tuple[Seq, ...], Meta(min_length=1, max_length=1000)]


class BenchPassage(Struct, frozen=True):
    role: str
    text: str
    seq: int | None = None  # the entry that it tells of


class RequestAccount(Struct, frozen=True):
    """How a request went, and how it differs from the one before it on its bench."""

    request: int
    purpose: str
    reason: RouteReason
    tokens: Tokens | None
    cost: float | None
    ms: int | None
    previous: int | None
    kept: int  # passages at the start that are the same
    added: list[int]  # the places of those that are new
    gone: list[BenchPassage]
    exact: bool = True  # both could be made again as they were sent


class BenchReport(Struct, frozen=True):
    seq: int  # the ledger was folded up to here
    model: str
    tokens: int
    window: int
    exact: bool
    passages: list[BenchPassage]
    request: dict[str, Any]
    account: RequestAccount | None = None
