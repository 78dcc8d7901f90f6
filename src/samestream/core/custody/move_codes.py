"""This module holds the two messages that pass between the nodes in a move, and spells them as codes to carry."""

import base64
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from samestream.core.entries import Count, Handover
from samestream.core.ledger import chain

# A node's name or address has no blanks or control characters.
NodeName = Annotated[str, Meta(pattern=r"\A[^\x00-\x20\x7f]{0,253}\Z")]
Decoded = TypeVar("Decoded")

CHECKSUM_BYTES = 5
MAX_CODE_CHARS = 4000


class MoveTicket(Struct, frozen=True):
    """With this the new node says that its copy is whole, and asks to be handed the persona."""

    site: Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]
    node: NodeName
    address: NodeName
    head: Annotated[str, Meta(min_length=16, max_length=64)]  # The hash of its last entry begins with this.


class HandoverSlip(Struct, frozen=True):
    """The old node answers with this: all that the new one needs to append the very same `handover` entry."""

    at: Count
    salt: bytes
    body: Handover


def format_move_code(value: MoveTicket | HandoverSlip) -> str:
    """Spell a ticket or a slip as a code to carry by hand.

    It ends in a checksum, so that a mistyped code cannot pass for another node's.
    """
    data = msgspec.json.encode(value)
    return base64.b32encode(data + _checksum(data)).decode().rstrip("=").lower()


def parse_move_code(code: str, kind: type[Decoded]) -> Decoded | None:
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
