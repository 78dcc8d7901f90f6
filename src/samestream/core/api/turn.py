"""What crosses the HTTP API after the handshake."""

from datetime import date
from typing import Annotated, Any, Literal, TypeAlias

from msgspec import Meta, Struct

from samestream.core import limits
from samestream.core.entries import Contract, Permissions, Route, Scope, Tokens, VisitState
from samestream.core.identity.handshake import Hex, Receipt, Seq, StateVersion
from samestream.core.identity.presence import State

EVENTS = "text/event-stream"
MESSAGE_HEADER = "Samestream-Message"  # on a stream of events: the seq of the message whose turn it is

Standing: TypeAlias = Literal[
    "seen", "queued", "trimmed", "asleep", "dropped", "superseded", "withheld", "forgotten", "erased"
]


class Address(Struct, frozen=True):
    """Where the resident is. It lies in the home, so whoever can read it is the home's own user."""

    pid: int
    url: str
    persona_key: Hex
    pairing_code: str


class Status(Struct, frozen=True):
    persona_id: str | None = None
    node: str | None = None
    state: State | None = None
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
    trust: "Trust | None" = None
    channels: "tuple[Reached, ...]" = ()
    problem: str | None = None  # why this node does not write


class Reached(Struct, frozen=True):
    """A configured chat app."""

    name: str
    paired: bool
    problem: str | None


class Paired(Struct, frozen=True):
    seq: int
    name: str
    at: str
    widest: Scope | Literal["glance"]
    revoked: bool
    this: bool  # it is the one that asks
    revocable: bool = False  # by the one that asks


class Inviting(Struct, frozen=True):
    name: Annotated[str, Meta(pattern=r"\A[^\x00-\x1f\x7f]{1,64}\Z")]
    contract: Contract | None = None  # the widest that it may have
    tool: bool = False
    browser: bool = False  # it may be on this machine


class Proposal(Struct, frozen=True):
    note: str
    fact: str


class Token(Struct, frozen=True):
    token: str
    address: str


class Code(Struct, frozen=True):
    code: str
    seconds: int  # for which it is good
    address: str | None = None  # for another machine to dial


class Trust(Struct, frozen=True):
    """A line's visit, or if none is open, the terms that its next message would have."""

    visit: int | None
    state: VisitState
    scope: Scope
    ttl_minutes: float
    max_tokens: int
    permissions: Permissions
    token_budget: int | None
    local_only: bool
    model: str | None
    manner: str
    standing: bool  # shared by all the owner's lines that have asked for no other
    revoked: bool = False
    held: bool = False  # it waits for `trust renew`
    ends_at: str | None = None
    seconds_left: float | None = None
    tokens_left: int | None = None
    others: "tuple[Trust, ...]" = ()  # the open visits of other lines


class Trusting(Struct, frozen=True):
    contract: Contract | None = None  # None: the config's default
    to: Literal["own", "line", "standing"] = "own"  # `line` joins the standing visit if that has these terms


class Which(Struct, frozen=True):
    """By default, the line's own visit."""

    visit: Seq = 0
    everywhere: bool = False  # for a revocation


class Trusted(Struct, frozen=True):
    trust: Trust | None
    notices: "list[Notice]"
    lane: int  # for the line's next handshake
    released: tuple[int, ...] = ()  # messages that were held


class ModelInfo(Struct, frozen=True):
    """A configured model."""

    name: str
    model: str
    local: bool
    window: int
    reason: Route | None  # why it is the one that this line's next message goes to


class Checked(Struct, frozen=True):
    seq: int
    reply: int
    model: str
    text: str


class Logged(Struct, frozen=True):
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


class Passage(Struct, frozen=True):
    role: str
    text: str
    seq: int | None = None  # the entry that it tells of


class Account(Struct, frozen=True):
    """How a request went, and how it differs from the one before it on its bench."""

    request: int
    purpose: str
    reason: Route
    tokens: Tokens | None
    cost: float | None
    ms: int | None
    previous: int | None
    kept: int  # passages at the start that are the same
    added: list[int]  # the places of those that are new
    gone: list[Passage]
    exact: bool = True  # both could be made again as they were sent


class Context(Struct, frozen=True):
    seq: int  # the ledger was folded up to here
    model: str
    tokens: int
    window: int
    exact: bool
    passages: list[Passage]
    request: dict[str, Any]
    account: Account | None = None


class Upload(Struct, frozen=True):
    name: Annotated[str, Meta(max_length=1000)]
    data: bytes


class Sending(Struct, frozen=True):
    text: str
    key: Hex
    files: tuple[Upload, ...] = ()


class Enclosed(Struct, frozen=True):
    """A file that came with a reply."""

    seq: int
    name: str


class Accepted(Struct, frozen=True):
    seq: int


class Interrupt(Struct, frozen=True):
    own: bool = False  # only if the turn is this line's


class Leaving(Struct, frozen=True):
    settle: bool = False  # a chat ends, rather than a one-shot call


class Parted(Struct, frozen=True):
    notices: "list[Notice]" = []


class Search(Struct, frozen=True):
    query: str
    k: Annotated[int, Meta(ge=1, le=limits.HITS)] = 10
    since: str | None = None
    until: str | None = None
    around: Annotated[int, Meta(ge=0, le=limits.NEIGHBOURS)] = 0


class Hit(Struct, frozen=True):
    """A message, with its `seq`, or a note, with its `path`."""

    text: str
    score: float
    at: str
    speaker: str | None = None
    seq: int | None = None
    path: str | None = None
    source_id: str | None = None
    before: "tuple[Hit, ...]" = ()
    after: "tuple[Hit, ...]" = ()


class Note(Struct, frozen=True):
    path: str
    seq: int
    at: str
    actor: str
    audience: str
    text: str | None


class Change(Struct, frozen=True):
    """One version of a file, and what it rests on."""

    seq: int
    at: str
    actor: str
    node: str | None
    state_version: StateVersion
    path: str
    audience: str
    diff: str
    undoes: int | None
    quote: str | None
    sources: list[Logged]


class Pending(Struct, frozen=True):
    seq: int
    path: str
    diff: str
    quote: str
    why: str | None
    sources: tuple[int, ...]


class Used(Struct, frozen=True):
    day: date
    model: str
    purpose: str
    requests: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    cache_hit_rate: float
    cost: float
    held: float  # the most that the requests whose cost was never reported can have cost


class Removal(Struct, frozen=True):
    """What to forget or erase: entries, a text, a note, a range of days, or a symbol."""

    erase: bool = False
    seqs: Annotated[tuple[Seq, ...], Meta(max_length=100_000)] = ()
    text: str | None = None
    note: str | None = None
    since: str | None = None
    until: str | None = None
    symbol: str | None = None
    confirm: bool = False  # otherwise only the plan is given


class Removed(Struct, frozen=True):
    done: bool
    kinds: dict[str, int]  # how many entries of each
    preview: list[Logged]  # the first few that were said
    files: dict[str, str]  # each file that changes, with its diff
    summary: str  # the diff of the summary on the bench
    left: list[str]  # files out of reach that hold some of the words


class Named(Struct, frozen=True):
    name: str = ""  # of a note, or the number of a change


class Deciding(Struct, frozen=True):
    accept: bool


class Refusal(Struct, frozen=True, omit_defaults=True):
    code: str
    message: str
    elsewhere: Annotated[tuple[str, ...], Meta(max_length=32)] = ()  # addresses to try instead


class Live(Struct, frozen=True, tag_field="type"):
    """Live events are never entries."""


class Delta(Live, frozen=True, tag="delta"):
    text: str


class Restart(Live, frozen=True, tag="restart"):
    """The text since the last tool call is void: that step begins again."""


class ToolUse(Live, frozen=True, tag="tool"):
    name: str
    path: str


class Progress(Live, frozen=True, tag="progress"):
    label: str
    done: int
    total: int


class Notice(Live, frozen=True, tag="notice"):
    code: str
    message: str

    def __str__(self) -> str:
        return self.message


class Done(Live, frozen=True, tag="done"):
    seq: int
    text: str
    stop: str
    answers: tuple[int, ...]  # more than one message where the owner spoke again mid-turn
    receipt: Receipt
    files: tuple[Enclosed, ...] = ()


class Failed(Live, frozen=True, tag="failed"):
    code: str
    message: str
    seq: int | None = None  # None: the turn did not end, and the message is still waiting
    answers: tuple[int, ...] = ()


Event: TypeAlias = Delta | Restart | ToolUse | Progress | Notice | Done | Failed
