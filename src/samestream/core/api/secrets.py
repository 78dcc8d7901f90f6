"""The types with which a pasted key is offered, and stored as a secret. None of them holds the key."""

from msgspec import Struct


class PastedKeyInfo(Struct, frozen=True):
    """A key that was kept out of a message, and that the resident holds in memory for `seconds` more."""

    name: str  # This is the name that is proposed for it.
    placeholder: str
    seconds: int


class PastedKeyRequest(Struct, frozen=True):
    """What to do with the pasted key whose proposed name is `key`. Without `key`, the newest is meant."""

    key: str = ""
    name: str = ""  # It is stored under this name, if not under the proposed one.
    discard: bool = False
