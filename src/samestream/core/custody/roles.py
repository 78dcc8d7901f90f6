"""This module decides which copy of a ledger is the persona.

Each copy has a random id of its own, its *site*, which no backup or move carries. The newest entry of custody names
one site, so two copies of the same ledger are never both primary.
"""

import base64
from typing import Annotated, Literal, TypeAlias, TypeVar

import msgspec
from msgspec import Meta, Struct

from samestream.core.entries import Archive, Count, Entry, Freeze, Handover, Header, Lease, Recovery
from samestream.core.identity.handshake import StateVersion
from samestream.core.identity.presence import PresenceState
from samestream.core.ledger import chain

# Only a "primary" copy is written. During a move the old copy is "leaving" and the new one "arriving", and afterwards
# the old one is "moved". A "restored" copy came from a backup, and waits for the owner to recover it.
Role: TypeAlias = Literal["primary", "leaving", "arriving", "moved", "archived", "restored"]

KINDS = ("lease", "recovery", "freeze", "handover", "archive")  # These are the entries of custody.
STATES: dict[Role, PresenceState] = {
    "primary": "ONLINE_IDLE",
    "leaving": "MIGRATING",
    "arriving": "MIGRATING",
    "moved": "DORMANT_ARCHIVED",
    "archived": "DORMANT_ARCHIVED",
    "restored": "RECOVERY_ONLY",
}


def role_of_site(last_custody_entry: Entry | None, site: str) -> Role:
    """Return the role of the copy that has this site, given the newest entry of custody in its ledger."""
    if last_custody_entry is None:
        return "primary"  # The ledger is new.
    body = last_custody_entry.body
    match body:
        case Lease() | Recovery():
            return "primary" if body.site == site else "restored"
        case Handover():
            return "primary" if body.site == site else "moved"
        case Freeze():
            return "leaving" if body.site == site else "arriving"
        case Archive():
            return "archived"
    # The entry has lost its body. In doubt, nothing is written until the owner decides.
    return "restored"


def version(head: Header) -> StateVersion:
    """Return the state version of a ledger whose newest entry this is."""
    return StateVersion(head.generation, head.epoch, head.seq, chain.hash_of(head).hex())


def is_waking(lease: Entry | None, archive: Entry | None, recovery: Recovery, after: int) -> bool:
    """Return whether a recovery from generation `after` only wakes an archive, and so can have lost nothing.

    That is so if the archive is whole, and is the very copy that was last written. `lease` and `archive` are the
    newest entries of their kinds before the recovery.
    """
    if archive is None or archive.generation != after:
        return False
    if recovery.lost or recovery.breaks:
        return False
    return lease is not None and isinstance(lease.body, Lease) and lease.body.site == recovery.site


# A node's name or address has no blanks or control characters.
Name = Annotated[str, Meta(pattern=r"\A[^\x00-\x20\x7f]{0,253}\Z")]

CHECKSUM_BYTES = 5

MAX_CODE_CHARS = 4000

Decoded = TypeVar("Decoded")


class MoveTicket(Struct, frozen=True):
    """With this the new node says that its copy is whole, and asks to be handed the persona."""

    site: Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]
    node: Name
    address: Name
    head: Annotated[str, Meta(min_length=16, max_length=64)]  # The hash of its last entry begins with this.


class HandoverSlip(Struct, frozen=True):
    """The old node answers with this: all that the new one needs to append the very same `handover` entry."""

    at: Count
    salt: bytes
    body: Handover


def as_code(value: MoveTicket | HandoverSlip) -> str:
    """Spell a ticket or a slip as a code to carry by hand.

    It ends in a checksum, so that a mistyped code cannot pass for another node's.
    """
    data = msgspec.json.encode(value)
    return base64.b32encode(data + _checksum(data)).decode().rstrip("=").lower()


def from_code(code: str, kind: type[Decoded]) -> Decoded | None:
    """Read a code of that kind, or return None if it is not one. Blanks and letter case do not matter."""
    characters = "".join(code[:MAX_CODE_CHARS].split()).upper()
    padding = "=" * (-len(characters) % 8)
    try:
        decoded = base64.b32decode(characters + padding)
        data = decoded[:-CHECKSUM_BYTES]
        if decoded[-CHECKSUM_BYTES:] != _checksum(data):
            return None
        return msgspec.json.decode(data, type=kind)
    except (ValueError, RecursionError):
        # It is not base32, or not JSON of that kind.
        return None


def _checksum(data: bytes) -> bytes:
    return chain.digest_of(b"", data)[:CHECKSUM_BYTES]
