"""What `write` does to a file that is not memory. The file keeps the form in which it was saved."""

from pathlib import Path

from samestream.agent.tools import notes
from samestream.agent.tools.documents import load_file
from samestream.agent.tools.tool import ToolRefusal
from samestream.core.media import text_edits
from samestream.core.media.file_limits import MAX_READ_FILE_BYTES
from samestream.home import disk
from samestream.media.reader_process import find_encoding

BYTE_ORDER_MARK = "\ufeff"


async def replace_passage(path: Path, old: str, new: str) -> None:
    """Replace the one place where `old` stands, and leave every other byte."""
    data = load_file(path)
    encoding = await find_encoding(data)
    if not encoding:
        raise ToolRefusal(
            "That is no text file, or a damaged one, so `write` cannot change a part of it. A command may."
        )
    text = data.decode(encoding)
    notes.require_once(text_edits.with_line_feeds(old), text_edits.with_line_feeds(text))
    [span] = text_edits.find_passage(text, old)
    try:
        edited = text_edits.replace_passage(data, encoding, span, new)
    except UnicodeEncodeError as error:
        missing = error.object[error.start]
        raise ToolRefusal(f"That file is in {encoding}, which has no {missing!r}. Nothing was changed.") from error
    if load_file(path) != data:
        raise ToolRefusal("That file has just been changed. Read it again.")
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
