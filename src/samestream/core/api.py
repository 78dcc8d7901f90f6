"""What crosses the HTTP API after the handshake."""

from typing import Any, Literal, TypeAlias

from msgspec import Struct

from samestream.core.handshake import Hex, Receipt
from samestream.core.presence import State

Standing: TypeAlias = Literal["seen", "queued", "dropped", "superseded", "erased"]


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


class Passage(Struct, frozen=True):
    role: str
    text: str


class Context(Struct, frozen=True):
    seq: int  # the ledger was folded up to here
    model: str
    tokens: int
    window: int
    exact: bool
    passages: list[Passage]
    request: dict[str, Any]


class Sending(Struct, frozen=True):
    text: str
    key: Hex


class Accepted(Struct, frozen=True):
    seq: int


class Interrupt(Struct, frozen=True):
    own: bool = False  # only if the turn is this line's


class Refusal(Struct, frozen=True):
    code: str
    message: str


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


class Done(Live, frozen=True, tag="done"):
    seq: int
    text: str
    stop: str
    answers: tuple[int, ...]  # more than one message where the owner spoke again mid-turn
    receipt: Receipt


class Failed(Live, frozen=True, tag="failed"):
    code: str
    message: str
    seq: int | None = None  # None: the turn did not end, and the message is still waiting
    answers: tuple[int, ...] = ()


Event: TypeAlias = Delta | Restart | ToolUse | Progress | Notice | Done | Failed
