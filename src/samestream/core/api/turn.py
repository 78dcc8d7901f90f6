"""What crosses the HTTP API after the handshake."""

from typing import Annotated

from msgspec import Meta, Struct

from samestream.core.identity.handshake import Hex


class FileUpload(Struct, frozen=True):
    name: Annotated[str, Meta(max_length=1000)]
    data: bytes


class MessageRequest(Struct, frozen=True):
    text: str
    key: Hex
    files: tuple[FileUpload, ...] = ()


class MessageAccepted(Struct, frozen=True):
    seq: int


class InterruptRequest(Struct, frozen=True):
    own: bool = False  # only if the turn is this line's
