from typing import Literal

from msgspec import Struct

from samestream.core.api.events import Notice
from samestream.core.entries import Contract, Permissions, Scope, VisitPhase
from samestream.core.identity.handshake import Seq


class TrustInfo(Struct, frozen=True):
    """A line's visit, or if none is open, the terms that its next message would have."""

    visit: int | None
    state: VisitPhase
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
    others: "tuple[TrustInfo, ...]" = ()  # the open visits of other lines


class TrustRequest(Struct, frozen=True):
    contract: Contract | None = None  # None: the config's default
    to: Literal["own", "line", "standing"] = "own"  # `line` joins the standing visit if that has these terms


class VisitSelector(Struct, frozen=True):
    """By default, the line's own visit."""

    visit: Seq = 0
    everywhere: bool = False  # for a revocation


class TrustResult(Struct, frozen=True):
    trust: TrustInfo | None
    notices: "list[Notice]"
    lane: int  # for the line's next handshake
    released: tuple[int, ...] = ()  # messages that were held
