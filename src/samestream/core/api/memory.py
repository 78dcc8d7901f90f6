from typing import Annotated

from msgspec import Meta, Struct

from samestream.core.api.history import LoggedEntry
from samestream.core.identity.handshake import Seq, StateVersion


class NoteEditRequest(Struct, frozen=True):
    path: Annotated[str, Meta(max_length=1000)]
    text: str | None  # None: delete it
    base: Seq = 0  # the version that was edited. 0: there was no such file


class FactProposal(Struct, frozen=True):
    note: str
    fact: str


class NoteInfo(Struct, frozen=True):
    path: str
    seq: int
    at: str
    actor: str
    audience: str
    text: str | None


class NoteVersion(Struct, frozen=True):
    """One version of a file, and what it rests on."""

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
    seq: int
    path: str
    diff: str
    quote: str
    why: str | None
    sources: tuple[int, ...]


class CandidateDecision(Struct, frozen=True):
    accept: bool
