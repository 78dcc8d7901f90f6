"""The API's types for sending a message and stopping its turn."""

from typing import Annotated

from msgspec import Meta, Struct

from samestream.core.identity.handshake import Hex


class FileUpload(Struct, frozen=True):
    """A file's name and content."""

    name: Annotated[str, Meta(max_length=1000)]
    data: bytes


class MessageRequest(Struct, frozen=True):
    """A message. The caller makes up its `key`, so that a message which is sent twice is stored once.

    With `attended`, the caller follows the turn's events and puts each `question` to the owner, so the turn may wait.
    """

    text: str
    key: Hex
    files: tuple[FileUpload, ...] = ()
    attended: bool = False


class MessageAccepted(Struct, frozen=True):
    """The number of the entry that was stored."""

    seq: int


class InterruptRequest(Struct, frozen=True):
    """This asks to stop what is running. With `own`, it is stopped only if this line began it."""

    own: bool = False
