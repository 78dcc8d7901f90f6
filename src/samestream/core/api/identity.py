"""The API's types for finding the resident, pairing devices and hanging up."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

from samestream.core.api.events import Notice
from samestream.core.entries import Contract, Scope
from samestream.core.identity.handshake import Hex

# A release raises this if its commands need more of a resident than the release before has.
API_LEVEL = 2


class StartReport(Struct, frozen=True):
    """This is the one line that a starting resident prints for the program that started it.

    It holds `READY_CODE` and the resident's URL, or else the code and the text of the error that stopped it.
    """

    READY_CODE: ClassVar[str] = "ready"

    code: str
    message: str


class ResidentAddress(Struct, frozen=True):
    """Where the resident listens, and how to pair with it.

    It is kept in a file in the home, so whoever can read the `pairing_code` is the home's own user.
    """

    pid: int
    url: str
    persona_key: Hex
    pairing_code: str
    api_level: int = 1


class DeviceInfo(Struct, frozen=True):
    """A device that has been paired.

    `widest` is the widest scope that it may have. `this` marks the device that asks, and `revocable` says whether that
    device may revoke this one.
    """

    seq: int
    name: str
    at: str
    widest: Scope | Literal["glance"]
    revoked: bool
    this: bool
    revocable: bool = False


class InviteRequest(Struct, frozen=True):
    """The terms on which a new device may pair.

    With a `contract` the device is limited, and may have none wider. `tool` pairs it as a coding tool. A `browser` may
    be on this machine, so the resident need not listen for other machines.
    """

    name: Annotated[str, Meta(pattern=r"\A[^\x00-\x1f\x7f]{1,64}\Z")]
    contract: Contract | None = None
    tool: bool = False
    browser: bool = False


class PairingCode(Struct, frozen=True):
    """A code that is good once, and for so many `seconds`. `address` is what another machine dials."""

    code: str
    seconds: int
    address: str | None = None


class HangUpRequest(Struct, frozen=True):
    """How a line ends. `settle` says that it was a chat and not a one-shot call, so its turns are settled now."""

    settle: bool = False


class HangUpResult(Struct, frozen=True):
    """What the owner is told of the closing of the line's visit."""

    notices: list[Notice] = []
