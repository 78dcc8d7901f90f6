"""The API's types for visits and their contracts."""

from typing import Literal

from msgspec import Struct

from samestream.core.api.events import Notice
from samestream.core.entries import Contract, Permissions, Scope, VisitPhase
from samestream.core.identity.handshake import Seq


class TrustInfo(Struct, frozen=True):
    """A line's visit, or if none is open, the terms that its next message would have.

    The `standing` visit is shared by all the owner's lines that have asked for no other. A visit that is `held` waits
    to be renewed. `others` holds the open visits of other lines. One that is `off_record` is `instant` until the
    owner goes back to the terms from before, which are in `returns_to`.
    """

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
    standing: bool
    revoked: bool = False
    held: bool = False
    ends_at: str | None = None
    seconds_left: float | None = None
    tokens_left: int | None = None
    others: "tuple[TrustInfo, ...]" = ()
    off_record: bool = False
    returns_to: Contract | None = None


class TrustRequest(Struct, frozen=True):
    """This asks for a contract. With none, it asks for the config's default.

    `to` says whom it is for. With `own` the line gets a visit of its own. So it does with `line`, unless the standing
    visit has these terms, which it then joins. With `standing` the standing visit gets the contract.
    """

    contract: Contract | None = None
    to: Literal["own", "line", "standing"] = "own"


class VisitSelector(Struct, frozen=True):
    """This selects a visit, by default the line's own.

    `everywhere` selects all the owner's visits, for a revocation.
    """

    visit: Seq = 0
    everywhere: bool = False


class TrustResult(Struct, frozen=True):
    """What came of a change of trust.

    The line gives `lane` in its next handshake, to come back to its visit. `released` holds the messages that were held
    and are now let through. `trust` is null if the default contract cannot be read.
    """

    trust: TrustInfo | None
    notices: list[Notice]
    lane: int
    released: tuple[int, ...] = ()
