"""The API's types for a batch of changes to memory, and for the sources of a note's lines."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from samestream.core.api.history import LoggedEntry
from samestream.core.identity.handshake import Seq

ChangeKind: TypeAlias = Literal["created", "edited", "moved", "merged", "deleted"]
# A batch comes from a turn, from a side turn that has this purpose, or else from a single step such as a hand edit.
BatchCause: TypeAlias = Literal["turn", "sleep", "settle", "distill", "other"]


class BatchQuery(Struct, frozen=True):
    """This names a batch of changes."""

    number: Annotated[Seq, Meta(description="A batch's number or a version's seq. 0 means the agent's last.")] = 0


class ChangedNote(Struct, frozen=True):
    """What a batch has done to one file. `seq` is the version that it left.

    A file that was moved had the path `moved_from`. One that was merged is deleted, and its lines are in `merged_into`.
    """

    seq: int
    path: str
    kind: ChangeKind
    diff: str
    moved_from: str | None
    merged_into: str | None
    undone: bool


class ChangeBatch(Struct, frozen=True):
    """The changes of one turn, sleep or command. `POST /v1/memory/undo` takes them back by "#" and the `number`."""

    number: int
    at: str
    actor: str
    cause: BatchCause
    undone: bool
    changes: list[ChangedNote]


class TracedLine(Struct, frozen=True):
    """A line of a file that is not empty. Lines are numbered from 1, and `sources` has the entries that it rests on.

    `by_hand` says that the owner wrote it. `origin` names the page, file or guest that it comes from.
    """

    number: int
    text: str
    sources: list[int]
    by_hand: bool
    origin: str | None


class TracedNote(Struct, frozen=True):
    """The present lines of a file, and once each the entries that they rest on."""

    path: str
    seq: int
    lines: list[TracedLine]
    sources: list[LoggedEntry]
