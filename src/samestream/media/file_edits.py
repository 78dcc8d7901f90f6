"""This module changes a text file that is not memory. The file keeps the form in which it was saved."""

from pathlib import Path
from typing import NamedTuple

from samestream.core.media import text_edits
from samestream.core.media.file_limits import MAX_READ_FILE_BYTES
from samestream.core.secrets.placeholders import KNOWN_PLACEHOLDER, placeholders_in
from samestream.errors import FileError
from samestream.home import disk
from samestream.home.keys import restore_keys
from samestream.media.reader_process import find_encoding

BYTE_ORDER_MARK = "\ufeff"


class Edit(NamedTuple):
    """This is a change that is ready to be saved."""

    path: Path
    content: bytes | str  # A text is saved as UTF-8.
    based_on: bytes | None = None  # The file must still have these bytes.

    def save(self) -> None:
        if self.based_on is not None and self.path.read_bytes() != self.based_on:
            raise FileError("file.edit_changed")
        if isinstance(self.content, bytes):
            disk.replace_keeping_mode(self.path, self.content)
        else:
            disk.save_keeping_format(self.path, self.content)


async def prepare(path: Path, old: str, new: str) -> Edit:
    """Work out the replacement of the passage `old`, or of the whole file if that is empty. Nothing is written."""
    if old:
        return await _replace_passage(path, old, new)
    return await _replace_whole(path, new)


async def _replace_passage(path: Path, old: str, new: str) -> Edit:
    """Replace the one place where `old` stands, and leave every other byte."""
    if path.stat().st_size > MAX_READ_FILE_BYTES:
        raise FileError("file.edit_too_large", limit=MAX_READ_FILE_BYTES)
    data = path.read_bytes()
    encoding = await find_encoding(data)
    if not encoding:
        raise FileError("file.edit_not_text")
    old_text = data.decode(encoding)
    new = _with_keys_of(old_text, new)
    spans = text_edits.find_passage(old_text, restore_keys(old, [old_text]))
    if not spans:
        raise FileError("file.edit_absent")
    if len(spans) > 1:
        raise FileError("file.edit_repeated", count=len(spans))
    try:
        edited = text_edits.replace_passage(data, encoding, spans[0], new)
    except UnicodeEncodeError as error:
        raise FileError("file.edit_encoding", encoding=encoding, character=error.object[error.start]) from error
    return Edit(path, edited, based_on=data)


async def _replace_whole(path: Path, text: str) -> Edit:
    """Give a file a new text. It keeps its encoding, if that has all the new characters. A new file is UTF-8."""
    is_replaced = path.is_file() and path.stat().st_size <= MAX_READ_FILE_BYTES
    data = path.read_bytes() if is_replaced else b""
    encoding = await find_encoding(data)
    old_text = data.decode(encoding) if encoding else ""
    if old_text and text.count(KNOWN_PLACEHOLDER) > old_text.count(KNOWN_PLACEHOLDER):
        raise FileError("file.edit_placeholder", placeholder=KNOWN_PLACEHOLDER)
    text = _with_keys_of(old_text, text)
    if encoding and encoding != "utf-8":
        start = 1 if old_text.startswith(BYTE_ORDER_MARK) else 0
        whole = text_edits.Span(start, len(old_text))
        try:
            edited = text_edits.replace_passage(data, encoding, whole, text.removeprefix(BYTE_ORDER_MARK))
        except UnicodeEncodeError:
            pass  # It is saved as UTF-8 below, which loses nothing.
        else:
            return Edit(path, edited)
    return Edit(path, text)


def _with_keys_of(old_text: str, new: str) -> str:
    """Put the file's keys in the place of their placeholders, which is all that a model has seen of them."""
    restored = restore_keys(new, [text_edits.with_line_feeds(old_text)])
    unfilled = placeholders_in(restored) - placeholders_in(old_text)
    if unfilled:
        raise FileError("file.edit_placeholder", placeholder=min(unfilled))
    return restored
