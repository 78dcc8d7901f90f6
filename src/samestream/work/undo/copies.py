"""This module copies a file for an undo. No copy holds a known secret: it has a hole there, which an undo fills."""

import hashlib
import mmap
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

HOLES_SUFFIX = ".holes"
UNFINISHED_SUFFIX = ".part"
# A secret in UTF-16 of the other byte order is found too, one byte further on.
SECRET_ENCODINGS = ("utf-8", "utf-16-le")
DIGEST_CHARS = 32


class Hole(NamedTuple):
    """This says where a secret stood in a file, and by its digest which one it was."""

    offset: int
    digest: str


def spellings_of(secrets: Sequence[str]) -> dict[str, bytes]:
    """Return the bytes as which the secrets can stand in a file, by their digests."""
    spellings = [
        secret.encode(encoding, errors="replace").removesuffix(b"\0")
        for secret in secrets
        for encoding in SECRET_ENCODINGS
    ]
    return {hashlib.sha256(spelling).hexdigest()[:DIGEST_CHARS]: spelling for spelling in spellings}


def make_copy(path: str, copy: Path, spellings: dict[str, bytes]) -> None:
    """Copy a file. The copy has its name only once it is whole and its secrets are out."""
    unfinished = Path(f"{copy}{UNFINISHED_SUFFIX}")
    try:
        shutil.copyfile(path, unfinished)
        holes = _cut_holes(unfinished, spellings)
        if holes:
            holes_file_of(copy).write_bytes(msgspec.json.encode(holes))
        unfinished.rename(copy)
    except OSError:
        unfinished.unlink(missing_ok=True)
        raise


def holes_file_of(copy: Path) -> Path:
    return Path(f"{copy}{HOLES_SUFFIX}")


def holes_of(copy: Path) -> list[Hole]:
    holes_file = holes_file_of(copy)
    return msgspec.json.decode(holes_file.read_bytes(), type=list[Hole]) if holes_file.exists() else []


def put_back(copy: Path, path: str, spellings: dict[str, bytes]) -> None:
    """Make a new file from a copy, with its secrets in their places."""
    with copy.open("rb") as source, open(path, "xb", opener=_open_for_owner) as file:
        shutil.copyfileobj(source, file)
        for hole in holes_of(copy):
            file.seek(hole.offset)
            file.write(spellings[hole.digest])


def digest_of(path: str) -> str:
    """Return a digest of what is at a path. It is "" if nothing is there, and "other" if it has no content to read."""
    if os.path.islink(path):
        return hashlib.sha256(b"link " + os.readlink(os.fsencode(path))).hexdigest()[:DIGEST_CHARS]
    if os.path.isdir(path):
        return "folder"
    if os.path.isfile(path):
        # A file that cannot be read is treated below like a pipe or a socket.
        with suppress(OSError), open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_CHARS]
    return "other" if os.path.lexists(path) else ""


def _cut_holes(copy: Path, spellings: dict[str, bytes]) -> list[Hole]:
    if not spellings or not copy.stat().st_size:
        return []
    holes = []
    with copy.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        for digest, spelling in spellings.items():
            offset = 0
            while (offset := content.find(spelling, offset)) >= 0:
                content[offset : offset + len(spelling)] = b" " * len(spelling)
                holes.append(Hole(offset, digest))
                offset += len(spelling)
    # A later hole may overlap the blanks of an earlier one, so they are filled in the other order.
    return holes[::-1]


def _open_for_owner(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
