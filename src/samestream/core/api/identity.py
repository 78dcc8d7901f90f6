"""The API's types for finding the resident, pairing devices and hanging up."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

from samestream.core.api.events import Notice
from samestream.core.entries import Contract, Scope
from samestream.core.identity.handshake import Hex

# This is the package's version. Its metadata would take longer to load than most commands take to run.
RELEASE = (0, 2, 0)
# This is raised when the commands come to need more of a resident, which can also be between two releases.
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
    # Version 0.1.0 wrote neither of these.
    api_level: int = 1
    release: tuple[int, ...] = (0, 1, 0)

    @property
    def is_outdated(self) -> bool:
        """This is true if the resident is of an earlier version than the program that asks."""
        return (self.release, self.api_level) < (RELEASE, API_LEVEL)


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
