"""This module holds the messages of the handshake, the bytes that each side signs, and the check of a receipt.

The client sends a `Hello` and gets a `Welcome`. It then sends a `Proof` and gets an `Admission`, which holds the
`Receipt`. `Hello`, `Welcome` and `Receipt` are signed as each side encodes them, so they can never gain a field.
`Proof` and `Admission` can.
"""

import hashlib
import re
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from samestream.core.entries import Contract, Rotation
from samestream.core.identity import signatures
from samestream.core.ledger import chain

Hex = Annotated[str, Meta(pattern=r"\A[0-9a-f]{32,128}\Z")]
Seq = Annotated[int, Meta(ge=0, lt=2**62)]

SESSION_ID_CHARS = 16

CHALLENGE_SECONDS = 60  # A device has this long to answer the challenge.
MAX_CHALLENGES = 1024  # This many handshakes can be under way at once.


class StateVersion(Struct, frozen=True):
    """This names one entry of a ledger, and through its hash all that came before it."""

    generation: int
    epoch: int
    seq: int
    hash: str


class Receipt(Struct, frozen=True):
    """The persona signs this to say who is in control: which node, at which state, and with which model."""

    persona_id: str
    node: str
    state_version: StateVersion
    memory_baseline: int  # This is the seq of the newest memory commit.
    session_id: str
    model_role: str
    model: str
    # The presence state and the scope are plain text, so that a client accepts values that are newer than itself.
    state: str
    scope: str | None  # The line's next message has this scope, or "revoked". None means that it would be refused.
    ends_at: str | None  # The line's visit ends then, if one is running.
    signature: str = ""


class Hello(Struct, frozen=True):
    """The client opens with its key, and a fresh challenge for the persona to sign."""

    device_key: Hex
    challenge: Hex
    seen: Seq = 0  # This is the newest seq that the client has pinned.


class Welcome(Struct, frozen=True):
    """The resident answers with the persona's signature, and a challenge of its own."""

    persona_key: Hex  # This is the persona's first key. The rotations lead from it to the present one.
    challenge: Hex
    ancestor: str  # This is the ledger's hash at `Hello.seen`, or empty if it has no such entry.
    signature: str
    rotations: Annotated[tuple[Rotation, ...], Meta(max_length=1000)] = ()

    @property
    def keys(self) -> list[str]:
        """Return the persona's keys, oldest first. One that the key before it has not signed is left out."""
        return chain.follow_rotations(self.persona_key, self.rotations)


class Proof(Struct, frozen=True):
    """The client signs the resident's challenge, and says which line it wants."""

    challenge: Hex
    signature: Hex
    pairing: Hex | None = None  # A device that is not paired yet proves with this that it knows the code.
    lane: Seq = 0  # The line had this lane of its own before its connection was lost.
    chat: Seq = 0  # The line runs a command for this chat.
    tool: bool = False  # A new device is to be paired as a coding tool.
    generation: Annotated[int, Meta(ge=0, lt=2**40)] = 0  # This is the newest that the device has seen.
    stay: bool = False  # The client means this very node, even if the persona has moved on.


class RecoveryGap(Struct, frozen=True):
    """A recovery may have lost what happened in this span, which begins at the last entry that it kept."""

    generation: int
    since: str
    until: str


class Admission(Struct, frozen=True):
    """The resident accepts the proof, and gives the line its token and the receipt."""

    token: str
    receipt: Receipt
    widest: Contract | None = None  # A limited device can have no wider contract than this.
    nodes: tuple[str, ...] = ()  # These are the addresses of all the nodes that may take over.
    gaps: tuple[RecoveryGap, ...] = ()  # These belong to the generations that the device has not seen.


def bytes_to_sign(side: Literal["persona", "device"], hello: Hello, welcome: Welcome, address: str) -> bytes:
    """Return the bytes that one side signs.

    They name the address that was dialled, so that someone who relays the handshake from another port gains nothing.
    """
    return signatures.statement(f"handshake/{side}", hello, replace(welcome, signature=""), address)


def tls_address(certificate: bytes) -> str:
    """Return the address that both sides sign over the resident's own TLS, so that the persona vouches for that key."""
    return f"tls:{hashlib.sha256(certificate).hexdigest()}"


def proxy_address(url: str) -> str:
    """Return the address that both sides sign behind a proxy. It is spelled as a browser does, without port 443."""
    return re.sub(r"^(https://[^/]*):443\b", r"\1", url.lower().rstrip("/"))


def session_id(welcome: Welcome) -> str:
    """Return the session's id. It comes from the challenge, so that a receipt from another handshake does not fit."""
    return welcome.challenge[:SESSION_ID_CHARS]


def receipt_bytes(receipt: Receipt) -> bytes:
    """Return the bytes that the persona signs for a receipt."""
    return signatures.statement("receipt", replace(receipt, signature=""))


def is_genuine(receipt: Receipt, welcome: Welcome, key: str) -> bool:
    """Return whether the receipt names the persona and the session of this handshake, and is signed with `key`."""
    if receipt.persona_id != signatures.persona_id(welcome.persona_key):
        return False
    if receipt.session_id != session_id(welcome):
        return False
    return signatures.is_valid(key, receipt.signature, receipt_bytes(receipt))
