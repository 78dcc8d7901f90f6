from typing import Annotated, Literal

from msgspec import Meta, Struct

from samestream.core.api.events import Notice
from samestream.core.entries import Contract, Scope
from samestream.core.identity.handshake import Hex


class ResidentAddress(Struct, frozen=True):
    """Where the resident is. It lies in the home, so whoever can read it is the home's own user."""

    pid: int
    url: str
    persona_key: Hex
    pairing_code: str


class DeviceInfo(Struct, frozen=True):
    seq: int
    name: str
    at: str
    widest: Scope | Literal["glance"]
    revoked: bool
    this: bool  # it is the one that asks
    revocable: bool = False  # by the one that asks


class InviteRequest(Struct, frozen=True):
    name: Annotated[str, Meta(pattern=r"\A[^\x00-\x1f\x7f]{1,64}\Z")]
    contract: Contract | None = None  # the widest that it may have
    tool: bool = False
    browser: bool = False  # it may be on this machine


class PairingCode(Struct, frozen=True):
    code: str
    seconds: int  # for which it is good
    address: str | None = None  # for another machine to dial


class HangUpRequest(Struct, frozen=True):
    settle: bool = False  # a chat ends, rather than a one-shot call


class HangUpResult(Struct, frozen=True):
    notices: "list[Notice]" = []
