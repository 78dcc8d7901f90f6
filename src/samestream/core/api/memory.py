"""The API's types for notes, their versions, and the changes that wait for the owner."""

from typing import Annotated

from msgspec import Meta, Struct

from samestream.core.api.history import LoggedEntry
from samestream.core.identity.handshake import Seq, StateVersion


class NoteEditRequest(Struct, frozen=True):
    """The owner's edit of a note or a persona file.

    A `text` of null deletes the file. `base` is the version that was edited, or 0 if there was no such file.
    """

    path: Annotated[str, Meta(max_length=1000)]
    text: str | None
    base: Seq = 0


class FactProposal(Struct, frozen=True):
    """A fact that a limited device proposes, and the name of the note that it belongs in."""

    note: str
    fact: str


class NoteInfo(Struct, frozen=True):
    """The current version of a note or a persona file. `text` is null once the file is deleted."""

    path: str
    seq: int
    at: str
    actor: str
    audience: str
    text: str | None


class NoteVersion(Struct, frozen=True):
    """One version of a file, and the entries that it rests on. `undoes` is the change that it takes back, if any."""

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
    sources: list[LoggedEntry]


class PendingCandidate(Struct, frozen=True):
    """A change to a file that waits for the owner. `why` names the rule that made it wait."""

    seq: int
    path: str
    diff: str
    quote: str
    why: str | None
    sources: tuple[int, ...]


class CandidateQuery(Struct, frozen=True):
    """This names a change that waits."""

    seq: Seq = 0


class CandidateDecision(Struct, frozen=True):
    """The owner's decision on a change that waits."""

    accept: bool
