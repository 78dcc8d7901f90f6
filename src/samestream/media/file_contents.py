"""This module holds a file as it is given to the reader, and what the reader makes of it."""

from msgspec import Struct

from samestream.core.entries import FileKind, FileProblem


class RawFile(Struct, frozen=True):
    """This holds a file's bytes, and what else is known that helps to read them."""

    data: bytes
    name: str = ""
    address: str = ""  # It was fetched from here.
    content_type: str = ""  # This is the header that its server sent.
    page: int = 0  # Its pictures begin with this page of a PDF, or this part of a long picture.
    as_source: bool = False  # A web page is read as the text that it is, with its markup.


class FileContents(Struct, frozen=True):
    """This holds what was read from a file: its text, its pictures, or in `lack` why it gave neither."""

    text: str = ""
    kind: FileKind = "other"
    encoding: str = ""  # A text file can be edited in this codec, which treats a byte order mark as a character.
    pictures: tuple[bytes, ...] = ()  # These are JPEGs, for a few pages in a row.
    picture_count: int = 0  # The whole file gives this many pictures.
    lack: FileProblem | None = None
