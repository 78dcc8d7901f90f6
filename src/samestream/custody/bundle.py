"""What a backup or a move holds, inside its encryption: a gzipped tar whose last member is a signed manifest."""

import gzip
import hashlib
import io
import tarfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import IO, Any, NamedTuple

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import astuple, replace

from samestream.core.entries import Count, Header
from samestream.core.identity import signatures
from samestream.core.identity.handshake import StateVersion
from samestream.core.memory import notes
from samestream.errors import LedgerError, SamestreamError
from samestream.ledger.audit import Stored
from samestream.ledger.rows import entry_of

FORMAT = 1
OPENING, MANIFEST, KEY, CONFIG = "samestream.json", "manifest.json", "keys/persona.key", "config.toml"
FOLDERS = ("silt", "snapshots", "workspace", "skills")
SINGLES = (KEY, CONFIG, "device/written", "device/revoking")
AT_THE_TOP = (*notes.SUFFIXES, ".yaml", ".yml")  # the persona files, and contracts
BLOCK, LARGEST_PAGE = 1 << 20, 100_000_000  # bytes


class Manifest(Struct, frozen=True):
    """As the first member it has no digest and no signature yet."""

    format: int
    persona_id: str
    state_version: StateVersion
    node: str
    at: Count
    digest: str = ""  # of the names, modes and bytes of all the members before it
    signature: str = ""


def statement(manifest: bytes) -> bytes:
    """Of its fields as they were written, whichever of them this release knows."""
    return signatures.statement("manifest", msgspec.json.decode(manifest) | {"signature": ""})


class Member(NamedTuple):
    name: str  # that of an empty folder ends in a slash
    size: int
    blocks: Iterable[bytes]
    mode: int = 0o600
    mtime: int = 0


class _Format(Struct):
    format: int


_rows = msgspec.json.Decoder(tuple[Header, bytes, Raw])


def whole(name: str, data: bytes) -> Member:
    return Member(name, len(data), [data])


def blocks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(BLOCK), b"")


def belongs(name: str) -> bool:
    """Whether a file of the home goes into one. No such name leads out of the home.

    Old backups are checked by this, so it may only grow, and FORMAT with it.
    """
    top, *inner = name.split("/")
    if "\0" in name or {"", ".", ".."}.intersection(name.removesuffix("/").split("/")):
        return False
    return name in SINGLES or (top in FOLDERS if inner else name.lower().endswith(AT_THE_TOP))


def page(entries: list[Stored]) -> Member:
    """A line for each: its header, its salt, and its body byte for byte."""
    rows = [(Header(*astuple(entry)[:-2]), entry.salt, Raw(content or b"null")) for entry, content in entries]
    return whole(f"ledger/{entries[0][0].seq:012}.jsonl", msgspec.json.Encoder().encode_lines(rows))


def entries_of(member: Member) -> list[Stored]:
    found = []
    for header, salt, body in _rows.decode_lines(_small(member)):
        entry, content, sound = entry_of(header, salt, None if (text := bytes(body)) == b"null" else text)
        if not sound:
            raise SamestreamError("backup.altered")
        found.append((entry, content))
    return found


def packed(opening: Manifest, members: Iterable[Member], sign: Callable[[bytes], str]) -> Iterator[bytes]:
    digest, gz = hashlib.sha256(), zlib.compressobj(1, wbits=31)

    def with_manifests() -> Iterator[Member]:
        yield whole(OPENING, msgspec.json.encode(opening))
        yield from members
        closing = replace(opening, digest=digest.hexdigest())
        signature = sign(statement(msgspec.json.encode(closing)))
        yield whole(MANIFEST, msgspec.json.encode(replace(closing, signature=signature)))

    for member in with_manifests():
        info = tarfile.TarInfo(member.name)
        info.size, info.mode, info.mtime = member.size, member.mode, member.mtime or opening.at // 1000
        info.type = tarfile.DIRTYPE if member.name.endswith("/") else tarfile.REGTYPE
        yield gz.compress(info.tobuf())
        yield from map(gz.compress, _digested(member, digest))
        yield gz.compress(bytes(-member.size % tarfile.BLOCKSIZE))
    yield gz.compress(bytes(2 * tarfile.BLOCKSIZE)) + gz.flush()


class BundleReader:
    """Its members, each to be used before the next. `manifest` is the closing one once they have all been read."""

    manifest: Manifest
    statement: bytes  # what its signature is of

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._file = gzip.GzipFile(fileobj=io.BufferedReader(_Pieces(pieces)))

    def __iter__(self) -> Iterator[Member]:
        digest, closed = hashlib.sha256(), False
        with tarfile.open(fileobj=self._file, mode="r|") as tar:
            for number, info in enumerate(tar):
                if closed or not (info.isreg() or info.isdir()):
                    raise SamestreamError("backup.altered")
                if (info.name == OPENING) != (number == 0):
                    raise SamestreamError("backup.foreign")
                before, file = digest.hexdigest(), tar.extractfile(info) or io.BytesIO()
                given = Member(info.name + "/" * info.isdir(), info.size, blocks(file), info.mode, int(info.mtime))
                member = given._replace(blocks=_digested(given, digest))
                if info.name in (OPENING, MANIFEST):
                    if msgspec.json.decode(data := _small(member), type=_Format).format > FORMAT:
                        raise LedgerError("ledger.newer")
                    self.manifest, closed = msgspec.json.decode(data, type=Manifest), info.name == MANIFEST
                    self.statement = statement(data)
                else:
                    yield member
                    for _ in member.blocks:  # what was not used still counts
                        pass
        for _ in blocks(self._file):  # type: ignore[arg-type]  # only the last chunk says that the file is whole
            pass
        if not closed or self.manifest.digest != before:
            raise SamestreamError("backup.altered")


def _digested(member: Member, digest: Any) -> Iterator[bytes]:
    digest.update(b"%b\0%d\0%d\0" % (member.name.encode(errors="surrogateescape"), member.mode, member.size))
    for block in member.blocks:
        digest.update(block)
        yield block


def _small(member: Member) -> bytes:
    if member.size > LARGEST_PAGE:
        raise SamestreamError("backup.altered")
    return b"".join(member.blocks)


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._left = pieces, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._left = self._left or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        return size
