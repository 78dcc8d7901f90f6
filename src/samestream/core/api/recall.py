from typing import Annotated

from msgspec import Meta, Struct

from samestream.core import limits


class RecallRequest(Struct, frozen=True):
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
