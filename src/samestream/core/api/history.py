"""What crosses the HTTP API for looking through the history, and beside it the bench."""

from typing import Annotated

from msgspec import Meta, Struct

from samestream.core.api.turn import Standing, Status
from samestream.core.api.work import Ordered
from samestream.core.entries import Contract, Quote
from samestream.core.identity.handshake import Receipt, Seq
from samestream.core.models.spend import Caps

ROWS = 200  # in one answer
LONGEST = 6000  # characters of a row's text, unless it is asked for alone
LONGEST_REPLY = 100_000
POINTS = 300


class Looking(Struct, frozen=True):
    """Whose bench, and when. By default the line's own, now."""

    at: Seq | None = None  # a request, or what came of one
    view: Annotated[str, Meta(max_length=40)] = ""


class Paging(Looking, frozen=True):
    """With no place, the latest rows."""

    before: Seq | None = None
    after: Seq | None = None
    around: Seq | None = None
    day: Annotated[str, Meta(max_length=100)] | None = None
    also: Seq = 0  # an entry that is given whatever its kind, and whole
    limit: Annotated[int, Meta(ge=1, le=ROWS)] = 50
    quiet: bool = True  # whether the runs that had nothing to report are given


class Enclosure(Struct, frozen=True):
    name: str
    kind: str
    seq: int | None
    problem: str | None


class HistoryRow(Struct, frozen=True):
    """A line of the history."""

    seq: int
    at: str
    kind: str
    actor: str
    audience: str
    local_only: bool
    visit: int
    cites: tuple[int, ...]  # the first few
    text: str
    more: int  # characters
    standing: Standing | None
    by: int | None  # the entry that took it off the bench
    why: str | None  # the rule, or the reason that that entry gives
    name: str | None = None  # of a guest, a tool, a file, a model, an action or a webhook
    origin: str | None = None  # the chat app or the device
    count: int | None = None  # the messages and replies that it replaces
    quotes: tuple[Quote, ...] = ()
    files: tuple[Enclosure, ...] = ()
    source: str | None = None  # of a message that the resident sent itself: job, hook or result
    brought: str = ""  # what came with that from outside
    state: str | None = None  # of an order
    order: Ordered | None = None  # while it waits


class Page(Struct, frozen=True):
    rows: list[HistoryRow]
    older: bool
    newer: bool
    found: int | None = None  # the row at the place that was asked for
    head: int = 0  # the ledger's latest entry, which need not have a row


class Viewpoint(Struct, frozen=True):
    view: str
    label: str | None = None
    contract: Contract | None = None  # of a preset


class Point(Struct, frozen=True):
    seq: int
    at: str
    tokens: int


class Sizes(Struct, frozen=True):
    requests: list[Point]
    sleeps: list[int]
    target: int


class Spending(Struct, frozen=True):
    caps: Caps
    used: Caps
    today: str


class Waiting(Struct, frozen=True):
    mark: Annotated[str, Meta(max_length=100)] = ""


class Update(Struct, frozen=True):
    mark: str
    receipt: Receipt
    status: Status
    candidates: int


class Editing(Struct, frozen=True):
    path: Annotated[str, Meta(max_length=1000)]
    text: str | None  # None: delete it
    base: Seq = 0  # the version that was edited. 0: there was no such file


class Dropping(Struct, frozen=True):
    seqs: Annotated[tuple[Seq, ...], Meta(min_length=1, max_length=1000)]
