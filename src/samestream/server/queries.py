"""This module holds the query types that routes of several subjects share."""

from typing import Annotated

from msgspec import Meta, Struct

from samestream.core.identity.handshake import Seq
from samestream.ledger.store import PAGE_ENTRIES


class LedgerQuery(Struct, frozen=True):
    """Which entries of the ledger a request is about. Each route uses some of the fields, and all are checked."""

    seq: Seq = 0
    since: Annotated[Seq, Meta(description="Give the entries after this one.")] = 0
    small: Annotated[bool, Meta(description="Give a picture as the model got it.")] = False
    last: (
        Annotated[int, Meta(ge=1, le=PAGE_ENTRIES, description="Give only so many of the latest things said.")] | None
    ) = None
