"""What `read` makes of a file that is not memory: a text in any encoding, a document or a picture."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from samestream.agent.tools.tool import ToolRefusal
from samestream.core.entries import Entry, File, FileProblem, Message, ToolResult
from samestream.core.media import attachments
from samestream.core.media.file_limits import MAX_READ_FILE_BYTES
from samestream.core.recall.entry_by_number import full_text
from samestream.core.text import make_encodable
from samestream.core.trust.audiences import Reach
from samestream.ledger import benches
from samestream.ledger.store import Ledger
from samestream.media.file_contents import RawFile
from samestream.media.reader_process import read_file

SOURCE_PREFIX = "view-source:"  # A path with this in front gives a web page's markup instead of its text.

UNKNOWN_KIND = "That is no text, document or picture. A command may be able to open it."
REFUSAL_BY_PROBLEM: dict[FileProblem, str] = {
    "locked": "That file needs a password. Ask for a copy that has none.",
    "no_text": "That file holds no text.",
    "slow": "That file took too long to open. A command can take a part of it.",
    "too_large": "That file is too large to show. A command can take a part of it.",
    "unpacks_large": "That file would be too large once unpacked, so it was not opened.",
}


class Readable(NamedTuple):
    """This is what `read` has found, and where it came from."""

    text: str
    source: Entry | None = None  # It is a copy of this entry.
    outside: bool = False  # It comes neither from the owner nor from memory.
    pictures: tuple[bytes, ...] = ()  # These begin with the page that was asked for.
    picture_count: int = 0  # The whole file has this many, one for each page or part.
    has_markup: bool = False  # It is the text of a web page, whose source can be read too.
    copies: Sequence[int] = ()  # A text with no one source repeats these entries.


def load_file(path: Path, page: int, as_source: bool) -> RawFile:
    """Return a file as it is on the disk, or refuse one that is too large."""
    if path.stat().st_size > MAX_READ_FILE_BYTES:
        raise ToolRefusal(f"That file is over {MAX_READ_FILE_BYTES:,} bytes. A command can take a part of it.")
    return RawFile(path.read_bytes(), make_encodable(path.name), page=page, as_source=as_source)


async def open_document(file: RawFile, source: Entry | None, is_text_outside: bool) -> Readable:
    """Read a file of any kind. Anything but plain text counts as coming from outside, wherever it lies."""
    contents = await read_file(file)
    if contents.kind == "html" and contents.lack == "no_text":
        return Readable("", source, has_markup=True)  # Its scripts make all that it shows.
    if contents.lack:
        raise ToolRefusal(REFUSAL_BY_PROBLEM.get(contents.lack, "That file could not be opened, and may be damaged."))
    if contents.kind == "binary":
        raise ToolRefusal(UNKNOWN_KIND)
    return Readable(
        attachments.as_model_reads(contents.text),
        source,
        outside=is_text_outside or contents.kind != "text",
        pictures=contents.pictures,
        picture_count=contents.picture_count,
        has_markup=contents.kind == "html",
    )


async def read_entry(ledger: Ledger, reach: Reach, seq: int, page: int, as_source: bool) -> Readable:
    """Read all of an entry, with its pictures. One that is out of reach is refused just as one that does not exist."""
    entry = benches.entry_in_reach(ledger, reach, seq)
    whole = full_text(entry) if entry else None
    if entry is None or whole is None:
        raise ToolRefusal("There is no such message or result.")
    match entry.body:
        case File(text=text) if not text or page or as_source:
            # The entry holds only the text that was read when the file came, so the file is opened again.
            stored = ledger.file(seq)
            if stored and stored.data:
                raw_file = RawFile(stored.data, stored.name, page=page, as_source=as_source)
                return await open_document(raw_file, entry, whole.outside)
        case Message(files=files) if any(file.picture for file in files):
            paths = [f"#{file.seq}" for file in files if file.picture]
            text = f"{whole.text}\n[To look at its pictures, read the paths {', '.join(paths)}.]"
            return Readable(text, entry, whole.outside)
        case ToolResult(pictures=pictures) if pictures:
            return Readable(whole.text, entry, whole.outside, pictures)
    return Readable(whole.text, entry, whole.outside)
