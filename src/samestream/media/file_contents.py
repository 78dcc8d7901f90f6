"""This module holds the result of reading a picture, a PDF or a recording."""

from msgspec import Struct

from samestream.core.entries import FileProblem


class FileContents(Struct, frozen=True):
    """This holds what was read from a file: its text, or its picture as a JPEG, or in `lack` why it gave neither."""

    text: str = ""
    picture: bytes = b""
    lack: FileProblem | None = None
