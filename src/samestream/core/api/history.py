"""The API's types for reading the history."""

from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta, Struct

from samestream.core.api.bench import BenchQuery
from samestream.core.api.work import OrderInfo
from samestream.core.entries import Quote
from samestream.core.identity.handshake import Seq

MAX_PAGE_ROWS = 200
# A row's text is cut off after so many characters, unless the query names the row as `also`.
MAX_ROW_CHARS = 6000
MAX_REPLY_ROW_CHARS = 100_000

# This says whether a model still sees an entry, and if not, why. "aside" is for the steps of a side turn.
Standing: TypeAlias = Literal[
    "seen", "queued", "trimmed", "asleep", "dropped", "superseded", "withheld", "aside", "forgotten", "erased"
]


class HistoryQuery(BenchQuery, frozen=True):
    """This selects a page of the history, and the bench on which to judge each row's standing."""

    before: Annotated[Seq | None, Meta(description="Give the rows before this entry.")] = None
    after: Annotated[Seq | None, Meta(description="Give the rows after this entry.")] = None
    around: Annotated[Seq | None, Meta(description="Give the rows around this entry.")] = None
    day: Annotated[str, Meta(max_length=100, description="Give the rows around this day's first.")] | None = None
    also: Annotated[Seq, Meta(description="Give this entry whatever its kind, and whole.")] = 0
    limit: Annotated[int, Meta(ge=1, le=MAX_PAGE_ROWS)] = 50
    quiet: Annotated[bool, Meta(description="Give also the runs that had nothing to report, and each new file.")] = True


class HistoryFile(Struct, frozen=True):
    """A file that came with a message or a reply. `problem` says why it could not be read or sent."""

    name: str
    kind: str
    seq: int | None
    problem: str | None


class HistoryRow(Struct, frozen=True):
    """One row of the history.

    - `cites` holds only the first few of the entries that it cites.
    - `more` counts the characters that were cut off its `text`.
    - `by` is the entry that took it off the bench, and `why` the rule, or the reason that that entry gives.
    - `name` is that of a guest, a tool, a file, a model, an action or a webhook.
    - `origin` is the chat app or the device that it came from.
    - `count` is the number of messages and replies that it replaces, or of new files that it stands for.
    - `source` is job, hook or result, for a message that the resident sent itself, or brief or steering in a task.
    - `brought` is the text that came with such a message from outside.
    - `state` is that of an order, and `order` is the whole of it for as long as it waits.
    - `batch` is the number that the versions of one turn or sleep share, and a sleep's steps and summary with them.
    - A version may be one that `undoes` another, or that `deletes` its file, perhaps since that has `moved_to` a path.
    """

    seq: int
    at: str
    kind: str
    actor: str
    audience: str
    local_only: bool
    visit: int
    cites: tuple[int, ...]
    text: str
    more: int
    standing: Standing | None
    by: int | None
    why: str | None
    name: str | None = None
    origin: str | None = None
    count: int | None = None
    quotes: tuple[Quote, ...] = ()
    files: tuple[HistoryFile, ...] = ()
    source: str | None = None
    brought: str = ""
    state: str | None = None
    order: OrderInfo | None = None
    batch: int | None = None
    undoes: bool = False
    deletes: bool = False
    moved_to: str | None = None


class HistoryPage(Struct, frozen=True):
    """Some rows of the history, oldest first, and whether there are `older` and `newer` ones.

    `found` is the row at the place that was asked for. `head` is the ledger's latest entry, which need not have a row.
    """

    rows: list[HistoryRow]
    older: bool
    newer: bool
    found: int | None = None
    head: int = 0


class LoggedEntry(Struct, frozen=True):
    """An entry of the ledger, as `log --json` prints it.

    `standing` is null for a kind that no model is ever shown. `body` follows the storage format of its `kind`, and is
    null once it has been erased.
    """

    seq: int
    at: str
    kind: str
    actor: str
    audience: str
    visit: int
    cites: tuple[int, ...]
    text: str
    standing: Standing | None
    body: dict[str, Any] | None
    local_only: bool = False
