from typing import Annotated

from msgspec import Meta, Struct

from samestream.core.api.history import LoggedEntry
from samestream.core.identity.handshake import Seq


class ErasureRequest(Struct, frozen=True):
    """What to forget or erase: entries, a text, a note, a range of days, or a symbol."""

    erase: bool = False
    seqs: Annotated[tuple[Seq, ...], Meta(max_length=100_000)] = ()
    text: str | None = None
    note: str | None = None
    since: str | None = None
    until: str | None = None
    symbol: str | None = None
    confirm: bool = False  # otherwise only the plan is given


class ErasureResult(Struct, frozen=True):
    done: bool
    kinds: dict[str, int]  # how many entries of each
    preview: list[LoggedEntry]  # the first few that were said
    files: dict[str, str]  # each file that changes, with its diff
    summary: str  # the diff of the summary on the bench
    left: list[str]  # files out of reach that hold some of the words
