"""This module changes a text file that is not memory. The file keeps the form in which it was saved."""

from pathlib import Path

from samestream.core.media import text_edits
from samestream.core.media.file_limits import MAX_READ_FILE_BYTES
from samestream.errors import FileError
from samestream.home import disk
from samestream.media.reader_process import find_encoding

BYTE_ORDER_MARK = "\ufeff"


async def replace_passage(path: Path, old: str, new: str) -> None:
    """Replace the one place where `old` stands, and leave every other byte."""
    if path.stat().st_size > MAX_READ_FILE_BYTES:
        raise FileError("file.edit_too_large", limit=MAX_READ_FILE_BYTES)
    data = path.read_bytes()
    encoding = await find_encoding(data)
    if not encoding:
        raise FileError("file.edit_not_text")
    spans = text_edits.find_passage(data.decode(encoding), old)
    if not spans:
        raise FileError("file.edit_absent")
    if len(spans) > 1:
        raise FileError("file.edit_repeated", count=len(spans))
    try:
        edited = text_edits.replace_passage(data, encoding, spans[0], new)
    except UnicodeEncodeError as error:
        raise FileError("file.edit_encoding", encoding=encoding, character=error.object[error.start]) from error
    if path.read_bytes() != data:
        raise FileError("file.edit_changed")
    disk.replace_keeping_mode(path, edited)


async def replace_whole(path: Path, text: str) -> None:
    """Write a file. One that is there keeps its encoding, if that has all the new characters. Any other is UTF-8."""
    is_replaced = path.is_file() and path.stat().st_size <= MAX_READ_FILE_BYTES
    data = path.read_bytes() if is_replaced else b""
    encoding = await find_encoding(data)
    if encoding and encoding != "utf-8":
        old_text = data.decode(encoding)
        start = 1 if old_text.startswith(BYTE_ORDER_MARK) else 0
        whole = text_edits.Span(start, len(old_text))
        try:
            edited = text_edits.replace_passage(data, encoding, whole, text.removeprefix(BYTE_ORDER_MARK))
        except UnicodeEncodeError:
            pass  # It is saved as UTF-8 below, which loses nothing.
        else:
            disk.replace_keeping_mode(path, edited)
            return
    disk.save_keeping_format(path, text)
