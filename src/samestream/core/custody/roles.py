"""Which copy of a ledger is the persona, and what passes between copies when that changes."""

import base64
from typing import Annotated, Literal, TypeAlias, TypeVar

import msgspec
from msgspec import Meta, Struct

from samestream.core.entries import Archive, Count, Entry, Freeze, Handover, Header, Lease, Recovery
from samestream.core.identity.handshake import StateVersion
from samestream.core.identity.presence import PresenceState
from samestream.core.ledger import chain

T = TypeVar("T")
Role: TypeAlias = Literal["primary", "leaving", "arriving", "moved", "archived", "restored"]
Name = Annotated[str, Meta(pattern=r"\A[^\x00-\x20\x7f]{0,253}\Z")]

KINDS = ("lease", "recovery", "freeze", "handover", "archive")
STATES: dict[Role, PresenceState] = {
    "primary": "ONLINE_IDLE",
    "leaving": "MIGRATING",
    "arriving": "MIGRATING",
    "moved": "DORMANT_ARCHIVED",
    "archived": "DORMANT_ARCHIVED",
    "restored": "RECOVERY_ONLY",
}


def role(last: Entry | None, site: str) -> Role:
    """What the copy `site` is, given the newest entry of those kinds. Each names one copy, so two are never primary."""
    match body := last and last.body:
        case Lease() | Recovery():
            return "primary" if body.site == site else "restored"
        case Handover():
            return "primary" if body.site == site else "moved"
        case Freeze():
            return "leaving" if body.site == site else "arriving"
        case Archive():
            return "archived"
    return "restored" if last else "primary"


def version(head: Header) -> StateVersion:
    return StateVersion(head.generation, head.epoch, head.seq, chain.hash_of(head).hex())


class MoveTicket(Struct, frozen=True):
    """A copy's word that it is whole, and its request to be handed the persona."""

    site: Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]
    node: Name
    address: Name
    head: Annotated[str, Meta(min_length=16, max_length=64)]  # how the hash of its last entry begins


class HandoverSlip(Struct, frozen=True):
    """All that a copy needs to append the same hand-over."""

    at: Count
    salt: bytes
    body: Handover


def as_code(value: MoveTicket | HandoverSlip) -> str:
    """To be carried by hand. It ends in a check, so that a slip of the hand cannot pass for another node's."""
    data = msgspec.json.encode(value)
    return base64.b32encode(data + chain.digest_of(b"", data)[:5]).decode().rstrip("=").lower()


def from_code(code: str, kind: type[T]) -> T | None:
    bare = "".join(code[:4000].split()).upper()
    try:
        whole = base64.b32decode(bare + "=" * (-len(bare) % 8))
        return (
            msgspec.json.decode(whole[:-5], type=kind) if chain.digest_of(b"", whole[:-5])[:5] == whole[-5:] else None
        )
    except (ValueError, RecursionError):
        return None


def is_waking(lease: Entry | None, archive: Entry | None, recovery: Recovery, after: int) -> bool:
    """Whether a recovery from generation `after` only wakes an archive, whole and in place, and so loses nothing."""
    in_place = lease and isinstance(lease.body, Lease) and lease.body.site == recovery.site
    return bool(in_place and archive and archive.generation == after and not (recovery.lost or recovery.breaks))
