"""What crosses the HTTP API for looking through the history, and beside it the bench."""

from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta, Struct

from samestream.core.api.bench import BenchQuery
from samestream.core.api.work import OrderInfo
from samestream.core.entries import Quote
from samestream.core.identity.handshake import Seq

ROWS = 200  # in one answer
LONGEST = 6000  # characters of a row's text, unless it is asked for alone
LONGEST_REPLY = 100_000


Standing: TypeAlias = Literal[
    "seen", "queued", "trimmed", "asleep", "dropped", "superseded", "withheld", "forgotten", "erased"
]


class HistoryQuery(BenchQuery, frozen=True):
    """With no place, the latest rows."""

    before: Seq | None = None
    after: Seq | None = None
    around: Seq | None = None
    day: Annotated[str, Meta(max_length=100)] | None = None
    also: Seq = 0  # an entry that is given whatever its kind, and whole
    limit: Annotated[int, Meta(ge=1, le=ROWS)] = 50
    quiet: bool = True  # whether the runs that had nothing to report are given


class HistoryFile(Struct, frozen=True):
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
    files: tuple[HistoryFile, ...] = ()
    source: str | None = None  # of a message that the resident sent itself: job, hook or result
    brought: str = ""  # what came with that from outside
    state: str | None = None  # of an order
    order: OrderInfo | None = None  # while it waits


class HistoryPage(Struct, frozen=True):
    rows: list[HistoryRow]
    older: bool
    newer: bool
    found: int | None = None  # the row at the place that was asked for
    head: int = 0  # the ledger's latest entry, which need not have a row


class LoggedEntry(Struct, frozen=True):
    seq: int
    at: str
    kind: str
    actor: str
    audience: str
    visit: int
    cites: tuple[int, ...]
    text: str
    standing: Standing | None  # None: not a thing that a model is ever shown
    body: dict[str, Any] | None
    local_only: bool = False
