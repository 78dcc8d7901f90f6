"""This module reads a bundle as a stream, and checks its form and its digest. The caller checks its signature."""

import gzip
import io
import tarfile
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw, Struct

from samestream.core.entries import Header
from samestream.custody import backup_format
from samestream.custody.backup_format import Manifest, Member, MembersDigest
from samestream.errors import LedgerError, SamestreamError
from samestream.ledger.audit import StoredEntry
from samestream.ledger.rows import decode_entry

# A manifest or a page of the ledger is read into memory whole. None of ours is nearly this large.
MAX_IN_MEMORY_BYTES = 100_000_000

_page_decoder = msgspec.json.Decoder(tuple[Header, bytes, Raw])


class _FormatOnly(Struct):
    """This is the one field that the manifest of every release has."""

    format: int


class BundleReader:
    """Iterating over this yields a bundle's members, without the two manifests. Use each before taking the next."""

    manifest: Manifest  # This is the opening one at first, and the signed one once all members have been read.
    signed_bytes: bytes  # The manifest's signature is of these.

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._file = gzip.GzipFile(fileobj=io.BufferedReader(_IteratorStream(pieces)))

    @property
    def has_manifest(self) -> bool:
        return hasattr(self, "manifest")

    def __iter__(self) -> Iterator[Member]:
        """Yield the members. Only once they have all been taken is the bundle known to be whole."""
        digest = MembersDigest()
        digest_before_signed_manifest = None
        with tarfile.open(fileobj=self._file, mode="r|") as tar:
            for index, info in enumerate(tar):
                if digest_before_signed_manifest is not None:
                    raise SamestreamError("backup.altered")  # Nothing may follow the signed manifest.
                _check_tar_entry(info, is_first=index == 0)
                if info.name == backup_format.MANIFEST_NAME:
                    digest_before_signed_manifest = digest.so_far()

                member = _member_of(tar, info, digest)
                if info.name in (backup_format.OPENING_NAME, backup_format.MANIFEST_NAME):
                    self._read_manifest(member)
                else:
                    yield member
                    for _ in member.blocks:
                        pass  # What the caller has not read must still pass through the digest.

        while self._file.read(backup_format.BLOCK_BYTES):
            pass  # Only the last chunk of the encryption says that the file is whole.
        if digest_before_signed_manifest is None or self.manifest.digest != digest_before_signed_manifest:
            raise SamestreamError("backup.altered")

    def _read_manifest(self, member: Member) -> None:
        """Decode a manifest. Its format is read first, since a newer release's manifest may not decode as ours."""
        data = _read_whole(member)
        if msgspec.json.decode(data, type=_FormatOnly).format > backup_format.FORMAT:
            raise LedgerError("ledger.newer")
        self.manifest = msgspec.json.decode(data, type=Manifest)
        self.signed_bytes = backup_format.manifest_statement(data)


def read_page(member: Member) -> list[StoredEntry]:
    """Return the entries in a page of the ledger. Each body is checked against the digest in its header."""
    entries = []
    for header, salt, raw_body in _page_decoder.decode_lines(_read_whole(member)):
        body_json = bytes(raw_body)
        entry, content, is_sound = decode_entry(header, salt, None if body_json == b"null" else body_json)
        if not is_sound:
            raise SamestreamError("backup.altered")
        entries.append((entry, content))
    return entries


def _check_tar_entry(info: tarfile.TarInfo, is_first: bool) -> None:
    """Refuse links and devices, and require that the opening manifest comes first and only there."""
    if not (info.isreg() or info.isdir()):
        raise SamestreamError("backup.altered")
    is_opening = info.name == backup_format.OPENING_NAME
    if is_opening != is_first:
        raise SamestreamError("backup.foreign")


def _member_of(tar: tarfile.TarFile, info: tarfile.TarInfo, digest: MembersDigest) -> Member:
    """Return the member for an entry of the tar. Its blocks pass through the digest as they are read."""
    file = tar.extractfile(info) or io.BytesIO()
    # The tar module takes the slash off a folder's name.
    name = f"{info.name}/" if info.isdir() else info.name
    member = Member(name, info.size, backup_format.read_blocks(file), mode=info.mode, mtime=int(info.mtime))
    return member._replace(blocks=digest.pass_through(member))


def _read_whole(member: Member) -> bytes:
    if member.size > MAX_IN_MEMORY_BYTES:
        raise SamestreamError("backup.altered")
    return b"".join(member.blocks)


class _IteratorStream(io.RawIOBase):
    """This makes a file to read from an iterator of bytes."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._unread = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        """Fill the buffer from the piece in hand, or from the next if that is used up."""
        if not self._unread:
            self._unread = memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(self._unread))
        buffer[:size] = self._unread[:size]
        self._unread = self._unread[size:]
        return size
