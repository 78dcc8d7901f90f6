"""This module reads and writes the segments of the spare copy, each of which holds a short run of entries.

A segment is named after the seq at which it begins. It has a line of JSON for each entry: the header's fields, the
start of the header's hash, the salt, and the body byte for byte. So each line can be checked by itself.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Raw

from samestream.core.entries import Header
from samestream.core.ledger import chain
from samestream.home.disk import atomic_writer

# An erase rewrites each segment that it touches, so a segment is kept this small unless it is one large entry.
MAX_SEGMENT_BYTES = 256_000
HEADER_BYTES = 200  # A line takes about this much besides its body.
CHECK_BYTES = 6

_NAME = re.compile(r"(\d{12})\.jsonl")
_DRAFT_NAME = re.compile(r"\.\d{10}-\w+\.tmp")
_line_decoder = msgspec.json.Decoder(tuple[list[object], bytes, bytes, Raw])


class SpareEntry(NamedTuple):
    """This is an entry as it is stored. Its body is not decoded, and is None once it has been erased."""

    header: Header
    salt: bytes
    content: bytes | None


class Segment(NamedTuple):
    """These are the sound entries of a segment."""

    entries: list[SpareEntry]
    is_damaged: bool  # The file is missing or unreadable, or has lines that are not as they were written.


def list_starts(folder: Path) -> list[int]:
    """Return the seq at which each segment begins, in order."""
    try:
        names = os.listdir(folder)
    except FileNotFoundError:
        # The spare copy has not been begun.
        return []
    return sorted(int(match[1]) for match in map(_NAME.fullmatch, names) if match)


def path_of(folder: Path, start: int) -> Path:
    return folder / f"{start:012}.jsonl"


def read(folder: Path, start: int) -> Segment:
    lines = _read_lines(folder, start)
    entries = [entry for entry in map(_decode_line, lines) if entry]
    return Segment(entries, is_damaged=not entries or len(entries) < len(lines))


def read_last(folder: Path, start: int) -> SpareEntry | None:
    """Return the last sound entry of a segment, without decoding the others."""
    return next(filter(None, map(_decode_line, reversed(_read_lines(folder, start)))), None)


def write(folder: Path, start: int, entries: Iterable[SpareEntry]) -> None:
    """Replace a segment. It is on the disk, whole, when this returns."""
    with atomic_writer(path_of(folder, start)) as file:
        for header, salt, content in entries:
            fields = [getattr(header, name) for name in Header.__struct_fields__]
            check = chain.hash_of(header)[:CHECK_BYTES]
            file.write(msgspec.json.encode((fields, check, salt, Raw(content or b"null"))))
            file.write(b"\n")


def remove_drafts(folder: Path) -> None:
    """Delete the half-written segments that a crash has left, since no erase would rewrite them."""
    for name in os.listdir(folder):
        if _DRAFT_NAME.fullmatch(name):
            (folder / name).unlink()


def _read_lines(folder: Path, start: int) -> list[bytes]:
    try:
        return path_of(folder, start).read_bytes().splitlines()
    except OSError:
        # The segment then counts as damaged, and is copied again or reported.
        return []


def _decode_line(line: bytes) -> SpareEntry | None:
    """Return the entry in a line, or None if the line is not as it was written."""
    try:
        fields, check, salt, raw_body = _line_decoder.decode(line)
        header = msgspec.convert(dict(zip(Header.__struct_fields__, fields, strict=True)), Header)
    except ValueError:
        # None is how the caller learns of the damage.
        return None
    if chain.hash_of(header)[:CHECK_BYTES] != check:
        return None
    content = bytes(raw_body)
    if content == b"null":
        return SpareEntry(header, b"", None)
    if chain.digest_of(salt, content) != header.digest:
        return None
    return SpareEntry(header, salt, content)
