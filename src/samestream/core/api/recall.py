"""The API's types for searching the notes and the history."""

from typing import Annotated

from msgspec import Meta, Struct

from samestream.core.recall.search_limits import MAX_HIT_NEIGHBOURS, MAX_RECALL_HITS


class RecallRequest(Struct, frozen=True):
    """A search for the `k` best hits, each with `around` neighbours on either side.

    `also` has other wordings of the query, in any language, which are searched for together with it.
    `since` and `until` are each a day, a month or a year, such as "2026-10".
    """

    query: str
    k: Annotated[int, Meta(ge=1, le=MAX_RECALL_HITS)] = 10
    since: str | None = None
    until: str | None = None
    around: Annotated[int, Meta(ge=0, le=MAX_HIT_NEIGHBOURS)] = 0
    also: tuple[str, ...] = ()


class HitCorrection(Struct, frozen=True):
    """A hit's words were since corrected. The file at `path` says what holds now, unless it was `deleted`.

    With `by_owner`, the owner has made the change themselves, so no message has the new words.
    """

    seq: int
    at: str
    path: str
    deleted: bool
    by_owner: bool = False


class Hit(Struct, frozen=True):
    """A message, which has a `seq`, or a note, which has a `path`.

    `source_id` is the id that a message was imported with. `before` and `after` hold its neighbours.
    `corrected` is empty unless some of its words no longer hold.
    """

    text: str
    score: float
    at: str
    speaker: str | None = None
    seq: int | None = None
    path: str | None = None
    source_id: str | None = None
    before: "tuple[Hit, ...]" = ()
    after: "tuple[Hit, ...]" = ()
    corrected: tuple[HitCorrection, ...] = ()
