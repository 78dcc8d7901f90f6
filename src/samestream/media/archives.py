"""This module reads the files in a zip archive, and writes none to the disk. It runs in the reader's process."""

import io
from collections.abc import Callable, Sequence
from zipfile import ZipFile, ZipInfo

from samestream.core.media.document_pages import heading
from samestream.core.media.file_limits import MAX_FILE_TEXT_CHARS
from samestream.media.file_contents import FileContents, RawFile
from samestream.media.plain_text import read_plain_text

MAX_UNPACKED_BYTES = 200_000_000
MAX_MEMBERS = 10_000
# These are bits of a member's flags.
ENCRYPTED = 0x1
NAME_IS_UTF8 = 0x800


def unpacks_too_large(data: bytes) -> bool:
    """Say whether a zip file is past the limits, by its table of contents alone. Most documents are zip files too."""
    members = ZipFile(io.BytesIO(data)).infolist()
    return len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES


def unpack_member(archive: ZipFile, member: ZipInfo) -> bytes:
    """Return a member's bytes. One that understates its size is not unpacked any further."""
    with archive.open(member) as file:
        return file.read(member.file_size)


def read_archive(data: bytes, read_member: Callable[[RawFile], FileContents]) -> FileContents:
    """Return a numbered list of the files, and then the text of each under its number."""
    archive = ZipFile(io.BytesIO(data))
    # macOS adds a folder of its own, which holds nothing of the owner's.
    members = [each for each in archive.infolist() if not each.is_dir() and not each.filename.startswith("__MACOSX/")]
    if members and all(member.flag_bits & ENCRYPTED for member in members):
        return FileContents(kind="document", lack="locked")

    listing = [f"A zip archive of {len(members)} files:"]
    sections = []
    room = MAX_FILE_TEXT_CHARS
    for number, (member, name) in enumerate(zip(members, _names_of(members), strict=True), start=1):
        listing.append(f"{number}. {name} ({member.file_size:,} bytes)")
        if room > 0:
            text = _text_of(archive, member, name, read_member)
            sections.append(f"{heading('File', number, name)}\n{text}")
            room -= len(text)
    return FileContents("\n\n".join(["\n".join(listing), *sections]), "document")


def _text_of(archive: ZipFile, member: ZipInfo, name: str, read_member: Callable[[RawFile], FileContents]) -> str:
    if member.flag_bits & ENCRYPTED:
        return "(It needs a password.)"
    try:
        contents = read_member(RawFile(unpack_member(archive, member), name))
    except Exception:
        # Each library has errors of its own for a broken file, and the other files are still worth reading.
        return "(It could not be opened.)"
    if contents.lack:
        return "(It could not be opened.)"
    return contents.text.removeprefix("\ufeff").strip() or "(It has no text.)"


def _names_of(members: Sequence[ZipInfo]) -> list[str]:
    """Return the members' names. Windows writes them in its own encoding, such as GBK, and does not say which."""
    unmarked = [member.filename for member in members if not member.flag_bits & NAME_IS_UTF8]
    # Python has read those as code page 437, which keeps every byte.
    guess = read_plain_text("\n".join(unmarked).encode("cp437", "replace"))
    decoded = dict(zip(unmarked, guess.text.split("\n"), strict=False)) if guess.text else {}
    return [decoded.get(member.filename, member.filename) for member in members]
