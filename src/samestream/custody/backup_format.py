"""This module defines and writes the bundle, which is what a backup or a move holds inside its encryption.

A bundle is a gzipped tar. Its members are an opening manifest, the ledger in pages, the home's files, and last a signed
manifest with a digest of all the others. `backup_reader.py` reads one.
"""

import hashlib
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import IO, NamedTuple

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import astuple, replace

from samestream.core.entries import Count, Entry, Header
from samestream.core.identity import signatures
from samestream.core.identity.handshake import StateVersion
from samestream.ledger.audit import StoredEntry

FORMAT = 2
# A ledger that is not migrated yet is backed up in the format of its own release, which can then restore it.
FORMAT_BY_EARLIER_REVISION = {"0001": 1}

OPENING_NAME = "samestream.json"
MANIFEST_NAME = "manifest.json"
LEDGER_PREFIX = "ledger/"


BLOCK_BYTES = 1024 * 1024
PERMISSION_BITS = 0o777  # A member keeps these bits of its file's mode.
_GZIP_WBITS = 31  # This makes zlib write a gzip stream.


class Manifest(Struct, frozen=True):
    """This says whose bundle it is and of which state. In the first member it has no digest and no signature yet."""

    format: int
    persona_id: str
    state_version: StateVersion
    node: str
    at: Count
    digest: str = ""  # This covers the names, modes, sizes and bytes of all the members before it.
    signature: str = ""


class Member(NamedTuple):
    """This is one file of the tar. Its blocks may be a stream that can be read only once."""

    name: str  # The name of an empty folder ends in a slash.
    size: int
    blocks: Iterable[bytes]
    mode: int = 0o600
    mtime: int = 0  # With 0 it gets the time of the backup.


class MembersDigest:
    """This works out the manifest's digest, as the members pass through it."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def pass_through(self, member: Member) -> Iterator[bytes]:
        """Yield the member's blocks. It counts in full only once they have all been taken."""
        name = member.name.encode(errors="surrogateescape")
        self._hash.update(b"%b\0%d\0%d\0" % (name, member.mode, member.size))
        for block in member.blocks:
            self._hash.update(block)
            yield block

    def so_far(self) -> str:
        return self._hash.hexdigest()


def manifest_statement(manifest_json: bytes) -> bytes:
    """Return the bytes that a manifest's signature is of.

    They are made from its fields as they were written, so they also cover any that this release does not know.
    """
    fields = msgspec.json.decode(manifest_json)
    return signatures.statement("manifest", fields | {"signature": ""})


def bytes_member(name: str, data: bytes) -> Member:
    return Member(name, size=len(data), blocks=[data])


def page_member(entries: list[StoredEntry]) -> Member:
    """Return the member for a page of the ledger. Each line has an entry's header, salt, and body byte for byte."""
    rows = [(_header_of(entry), entry.salt, Raw(content or b"null")) for entry, content in entries]
    first_entry, _ = entries[0]
    return bytes_member(f"{LEDGER_PREFIX}{first_entry.seq:012}.jsonl", msgspec.json.Encoder().encode_lines(rows))


def read_blocks(file: IO[bytes]) -> Iterator[bytes]:
    while block := file.read(BLOCK_BYTES):
        yield block


def pack(opening: Manifest, members: Iterable[Member], sign: Callable[[bytes], str]) -> Iterator[bytes]:
    """Yield the gzipped tar of these members, between the opening manifest and the signed one."""
    digest = MembersDigest()
    compressor = zlib.compressobj(level=zlib.Z_BEST_SPEED, wbits=_GZIP_WBITS)
    for member in _with_manifests(opening, members, digest, sign):
        yield compressor.compress(_tar_header(member, default_mtime=opening.at // 1000))
        for block in digest.pass_through(member):
            yield compressor.compress(block)
        padding = bytes(-member.size % tarfile.BLOCKSIZE)
        yield compressor.compress(padding)

    end_of_tar = bytes(2 * tarfile.BLOCKSIZE)
    yield compressor.compress(end_of_tar) + compressor.flush()


def _with_manifests(
    opening: Manifest, members: Iterable[Member], digest: MembersDigest, sign: Callable[[bytes], str]
) -> Iterator[Member]:
    """Yield the opening manifest, the members and the signed manifest.

    The caller passes each member through the digest before it takes the next, so the last manifest covers all.
    """
    yield bytes_member(OPENING_NAME, msgspec.json.encode(opening))
    yield from members
    closing = replace(opening, digest=digest.so_far())
    signature = sign(manifest_statement(msgspec.json.encode(closing)))
    yield bytes_member(MANIFEST_NAME, msgspec.json.encode(replace(closing, signature=signature)))


def _tar_header(member: Member, default_mtime: int) -> bytes:
    info = tarfile.TarInfo(member.name)
    info.size = member.size
    info.mode = member.mode
    info.mtime = member.mtime or default_mtime
    info.type = tarfile.DIRTYPE if member.name.endswith("/") else tarfile.REGTYPE
    return info.tobuf()


def _header_of(entry: Entry) -> Header:
    """Return the header alone, without the salt and the body that follow it in an entry."""
    fields = astuple(entry)
    return Header(*fields[: len(Header.__struct_fields__)])
