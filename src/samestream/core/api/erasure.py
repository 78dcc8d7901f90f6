"""The API's types for forgetting and erasing."""

from typing import Annotated

from msgspec import Meta, Struct

from samestream.core.api.history import LoggedEntry
from samestream.core.identity.handshake import Seq


class ErasureRequest(Struct, frozen=True):
    """What to forget or erase: entries, a text, a note, a range of days, or a symbol.

    Without `erase` it is only forgotten. Without `confirm` nothing changes, and the response is the plan.
    A text is matched as whole words, unless it is `partial`. With the `plan` of an earlier response, nothing changes
    unless that is still the plan. An erase `with_files` also deletes the files that the plan lists under `workspace`.
    """

    erase: bool = False
    seqs: Annotated[tuple[Seq, ...], Meta(max_length=100_000)] = ()
    text: str | None = None
    note: str | None = None
    since: str | None = None
    until: str | None = None
    symbol: str | None = None
    confirm: bool = False
    partial: bool = False
    plan: str | None = None
    with_files: bool = False


class RestorationRequest(Struct, frozen=True):
    """The forget to undo, by its number or that of an entry which it took. With 0 it is the last one."""

    seq: Seq = 0


class RestorationResult(Struct, frozen=True):
    """The forget that was undone, how many entries are in reach again, and the files whose lines have come back.

    `erased` counts the entries that stay away, because they have been erased since.
    """

    seq: int
    entries: int
    files: list[str]
    erased: int = 0


class ErasureResult(Struct, frozen=True):
    """What was removed, or what would be if `done` is false.

    `kinds` counts the entries of each kind, and `preview` holds the first few that were said, and each job that ends.
    `files` has the diff of
    each file that changes, and `summary` that of the summary on the bench. `left` lists the places that still hold the
    words or could not be searched, so an erase is complete only if it is empty. `workspace` lists the files that
    `with_files` deletes. `plan` is a digest of all that goes. `backups` is the folder whose scheduled backups an erase
    replaces by a new one, in the background.
    """

    done: bool
    kinds: dict[str, int]
    preview: list[LoggedEntry]
    files: dict[str, str]
    summary: str
    left: list[str]
    workspace: list[str] = []
    plan: str = ""
    backups: str | None = None
