"""What an import may change, and what crosses the HTTP API for it."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct

from samestream.core import limits
from samestream.core.entries import Made, Schedule
from samestream.core.identity.handshake import Seq

Fate: TypeAlias = Literal["add", "replace", "skip", "clash"]

PLAIN = "jsonl"  # the source that is no program's


class Incoming(Struct, frozen=True, omit_defaults=True):
    """A message to import. A time without a zone is the owner's."""

    id: str
    at: datetime
    speaker: str
    text: str
    own: bool = False  # it is known to be the owner's word


class Task(Struct, frozen=True):
    text: str
    schedule: Schedule


class Importing(Struct, frozen=True):
    """One step of an import. Those after the first name it by `seq`, and bring only messages."""

    messages: Annotated[tuple[Incoming, ...], Meta(max_length=limits.IMPORT_BATCH)] = ()
    seq: Seq = 0
    source: Annotated[str, Meta(pattern=r"\A[a-z0-9]{1,20}\Z")] = PLAIN
    jobs: Annotated[tuple[Task, ...], Meta(max_length=limits.IMPORT_BATCH)] = ()
    made: tuple[Made, ...] = ()


class Added(Struct, frozen=True):
    seq: int  # of the import. 0: nothing has been new so far
    added: int
    jobs: int = 0
    left: tuple[str, ...] = ()  # why each of the other jobs cannot be set


class Brought(Struct, frozen=True):
    """An import that has not been undone."""

    seq: int
    at: str
    source: str
    made: tuple[Made, ...]
    jobs: tuple[int, ...]  # those that are still as they arrived


class Cost(Struct, frozen=True):
    """Of distilling. Tokens and money are estimates."""

    model: str
    messages: int
    requests: int
    input_tokens: int
    output_tokens: int
    cost: float | None


class Distilled(Struct, frozen=True):
    messages: int  # 0: none is left
    noted: int = 0
    waiting: int = 0


def digest(content: object) -> str:
    data = content if isinstance(content, bytes) else msgspec.json.encode(content, order="sorted")
    return hashlib.sha256(data).hexdigest()[:16]


def check_of(secret: str) -> str:
    """Enough to notice that a secret has changed, and too little to confirm a guess at it."""
    return digest(secret)[:4]


def latest(imports: Iterable[Brought]) -> dict[tuple[str, str], str]:
    """The digest that each thing had when it was last imported."""
    return {(made.sort, made.name): made.digest for each in imports for made in each.made}


def fate(offered: str, here: str | None, imported: str | None, stock: bool = False) -> Fate:
    """By the digests of what is offered, what is here, and what was last imported. What the owner did since wins."""
    if offered in (here, imported):
        return "skip"
    if here is None:
        return "skip" if imported else "add"
    return "replace" if stock or here == imported else "clash"


def is_owner(channel: str, sender: str, allowed: Mapping[str, Collection[str]]) -> bool:
    """In a direct chat, whether the sender is the one account that the other program let in there."""
    return bool(sender) and set(allowed.get(channel, ())) == {sender}
