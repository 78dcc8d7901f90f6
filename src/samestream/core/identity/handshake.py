"""The handshake's messages, and the judgement that a client passes on a receipt.

Hello, Welcome and Receipt are signed as each side encodes them, so they can gain no field. Proof and Admission can.
"""

import hashlib
import hmac
import re
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from samestream.core.entries import Contract, Rotation
from samestream.core.identity import signatures
from samestream.core.ledger import chain

Hex = Annotated[str, Meta(pattern=r"\A[0-9a-f]{32,128}\Z")]
Seq = Annotated[int, Meta(ge=0, lt=2**62)]


class StateVersion(Struct, frozen=True):
    generation: int
    epoch: int
    seq: int
    hash: str


class Receipt(Struct, frozen=True):
    """The persona's signed word on who is in control."""

    persona_id: str
    node: str
    state_version: StateVersion
    memory_baseline: int  # the seq of the newest memory commit
    session_id: str
    model_role: str
    model: str
    state: str  # of presence. This and the next are text, so that a client takes values that are newer than itself
    scope: str | None  # of the line's next message, or "revoked". None: it would not be taken
    ends_at: str | None  # when its visit does, if one is running
    signature: str = ""


class Hello(Struct, frozen=True):
    device_key: Hex
    challenge: Hex
    seen: Seq = 0  # the newest seq that the client has pinned


class Welcome(Struct, frozen=True):
    persona_key: Hex  # its first
    challenge: Hex
    ancestor: str  # this ledger's hash at `seen`; empty if it has no such entry
    signature: str
    rotations: Annotated[tuple[Rotation, ...], Meta(max_length=1000)] = ()

    @property
    def keys(self) -> list[str]:
        return chain.keys(self.persona_key, self.rotations)


class Proof(Struct, frozen=True):
    challenge: Hex
    signature: Hex
    pairing: Hex | None = None
    lane: Seq = 0  # one of its own that the line had before it was lost
    chat: Seq = 0  # the chat that it runs a command for
    tool: bool = False  # a new device is paired as a coding tool
    generation: Annotated[int, Meta(ge=0, lt=2**40)] = 0  # the newest that the device has seen
    stay: bool = False  # it means this very node, even if the persona has moved on


class RecoveryGap(Struct, frozen=True):
    """What a recovery may have lost: all that came after the last entry kept."""

    generation: int
    since: str
    until: str


class Admission(Struct, frozen=True):
    token: str
    receipt: Receipt
    widest: Contract | None = None  # of a limited device
    nodes: tuple[str, ...] = ()  # the addresses of all that may take over
    gaps: tuple[RecoveryGap, ...] = ()  # of the generations that the device has not seen


class Pin(Struct, frozen=True):
    persona_key: Hex
    state: StateVersion
    key: str = ""  # the newest, if it has been rotated


def pin_of(keys: list[str], state: StateVersion) -> Pin:
    return Pin(keys[0], state, keys[-1] if len(keys) > 1 else "")


def is_pinned(pin: Pin, keys: list[str]) -> bool:
    """A key that has been replaced no longer speaks for the persona."""
    return pin.persona_key == keys[0] and (pin.key or keys[0]) in keys


def terms(side: Literal["persona", "device"], hello: Hello, welcome: Welcome, address: str) -> bytes:
    """What each side signs. It names the address that was dialled, so a relay on another port gains nothing."""
    return signatures.statement(f"handshake/{side}", hello, replace(welcome, signature=""), address)


def channel_name(certificate: bytes) -> str:
    """Over the resident's own TLS this is the address that both sides sign, so the persona vouches for that key."""
    return f"tls:{hashlib.sha256(certificate).hexdigest()}"


def proxy_name(url: str) -> str:
    """As a browser spells it."""
    return re.sub(r"^(https://[^/]*):443\b", r"\1", url.lower().rstrip("/"))


def invitation(persona_key: str, secret: str) -> str:
    """It names the persona too, so that a new device cannot be led to another."""
    return "-".join(re.findall("....", signatures.persona_id(persona_key)[:16] + secret))


def halves(code: str) -> tuple[str, str] | None:
    """How the persona's id begins, and the secret."""
    bare = re.sub(r"[\s-]", "", code).lower()
    return (bare[:16], bare[16:]) if re.fullmatch("[a-z2-7]{32}", bare) else None


def pairing_proof(code: str, signed: bytes) -> str:
    return hmac.digest(code.encode(), signed, "sha256").hex()


def session_id(welcome: Welcome) -> str:
    """It comes from the challenge, so a receipt from another handshake does not fit."""
    return welcome.challenge[:16]


def receipt_text(receipt: Receipt) -> bytes:
    return signatures.statement("receipt", replace(receipt, signature=""))


def is_genuine(receipt: Receipt, welcome: Welcome, key: str) -> bool:
    named = (receipt.persona_id, receipt.session_id) == (
        signatures.persona_id(welcome.persona_key),
        session_id(welcome),
    )
    return named and signatures.holds(key, receipt.signature, receipt_text(receipt))


def discontinuity(
    seen: StateVersion, now: StateVersion, ancestor: str
) -> Literal["outdone", "rollback", "fork"] | None:
    """Why `now` does not go on from `seen`. A newer generation is a signed move, or a recovery, which may lose some."""
    if now.generation != seen.generation:
        return "outdone" if now.generation < seen.generation else None
    if now.seq < seen.seq:
        return "rollback"
    return None if ancestor == seen.hash else "fork"
