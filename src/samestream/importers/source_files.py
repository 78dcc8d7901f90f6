"""This module reads other programs' files, within limits on their size and without changing them."""

import io
import json
import re
import shutil
import sqlite3
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import BadZipFile

import ijson
import yaml
import zstandard

from samestream.core.imports.size_limits import MAX_EXPANDED_BYTES, MAX_RECORD_BYTES
from samestream.core.text import JsonObject
from samestream.errors import SamestreamError
from samestream.importers.findings import Findings

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
UTF8_BOM = b"\xef\xbb\xbf"
# A JSON array must begin within this many bytes of its file's start.
ARRAY_START_BYTES = 1024
# A text that was cut short can end in the escape for half of an emoji, which the streaming parser refuses. This matches
# such a half. To step over them, it also matches an escaped backslash and a whole pair, and only those fill its group.
LONE_SURROGATE = re.compile(rb"\\(?:(\\|u[dD][89abAB]..\\u[dD][c-fC-F]..)|u[dD][89a-fA-F]..)")
SURROGATE_PAIR_BYTES = len(rb"\ud83d\ude00")
EXTRA_READ_BYTES = 256  # A block that may end inside an escape is lengthened by this much at a time.
DATABASE_COPY_ATTEMPTS = 4
# The readers do not check a file's shape first. One that is damaged, or not as its program writes it, raises these.
SOURCE_ERRORS = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    RuntimeError,
    EOFError,
    sqlite3.Error,
    BadZipFile,
    zlib.error,
    zstandard.ZstdError,
    ijson.JSONError,
    yaml.YAMLError,
)


class Database:
    """This reads the tables of another program's SQLite database."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        connection.row_factory = sqlite3.Row
        connection.text_factory = lambda data: data.decode(errors="replace")
        self._connection = connection

    def rows(self, table: str, clause: str = "", *values: object) -> Iterator[JsonObject]:
        """Yield the rows that an SQL clause selects. A table that this version of the program lacks has no rows."""
        exists = self._connection.execute("SELECT 1 FROM sqlite_master WHERE name = ? AND type = 'table'", (table,))
        if exists.fetchone():
            yield from map(dict, self._connection.execute(f"SELECT * FROM {table} {clause}", values))


@contextmanager
def fail_if_unreadable(path: object) -> Iterator[None]:
    """End the import with an error that names the path, if the block cannot read it."""
    try:
        yield
    except SOURCE_ERRORS as error:
        # The original error is dropped, because its text may quote a secret.
        if isinstance(error, OSError) and error.strerror:
            raise SamestreamError("import.cannot_open", path=error.filename or path, why=error.strerror) from None
        raise SamestreamError("import.damaged", path=path) from None


@contextmanager
def skip_if_unreadable(findings: Findings, name: object) -> Iterator[None]:
    """List a part of the source as unreadable if the block cannot read it, and let the import go on without it."""
    try:
        yield
    except SOURCE_ERRORS:
        # The owner sees the part among those that were left out.
        findings.leave_out("unreadable", name)


def too_large_error(name: object) -> SamestreamError:
    total_gb = MAX_EXPANDED_BYTES // 10**9
    record_mb = MAX_RECORD_BYTES // 10**6
    return SamestreamError("import.expands", path=name, total=total_gb, record=record_mb)


def has_any(folder: Path, *patterns: str) -> bool:
    """Tell whether anything in the folder matches one of the glob patterns."""
    return any(any(folder.glob(pattern)) for pattern in patterns)


def read_settings(path: Path, parse: Callable[[str], Any] = json.loads) -> JsonObject:
    """Return the table in a file of settings. A missing file is an empty table, and a damaged one ends the import."""
    with fail_if_unreadable(path):
        if not path.is_file():
            return {}
        if path.stat().st_size > MAX_RECORD_BYTES:
            raise ValueError(path)
        settings = parse(path.read_text(encoding="utf-8-sig")) or {}
        return {**settings}  # This fails on anything but a table.


def read_records(findings: Findings, path: Path) -> Iterator[JsonObject]:
    """Yield the objects in a file of JSON Lines. The file may be missing or unreadable."""
    if path.is_file():
        with skip_if_unreadable(findings, path.name), path.open("rb") as file:
            yield from parse_records(findings, file, path.name)


def parse_records(findings: Findings, file: IO[bytes], name: str) -> Iterator[JsonObject]:
    """Yield the objects in JSON Lines, which may be compressed. A line that a crash has torn is left out."""
    stream = _decompress(file)
    total_bytes = 0
    while line := stream.readline(MAX_RECORD_BYTES):
        total_bytes += len(line)
        if len(line) == MAX_RECORD_BYTES or total_bytes > MAX_EXPANDED_BYTES:
            raise too_large_error(name)
        if not line.strip():
            continue
        with skip_if_unreadable(findings, name):
            record = {**json.loads(line)}  # This fails on anything but an object.
            if record:
                yield record


def parse_array(file: IO[bytes], name: str) -> Iterator[Any]:
    """Yield the items of a JSON array, with only one in memory at a time."""
    start = file.read(ARRAY_START_BYTES)
    if not start.removeprefix(UTF8_BOM).lstrip().startswith(b"["):
        raise ValueError(name)
    file.seek(start.index(b"["))
    reader = _ArrayReader(file, name)
    for item in ijson.items(reader, "item"):
        reader.item_bytes = 0
        yield item


@contextmanager
def open_database(path: Path) -> Iterator[Database]:
    """Open a copy of a database, since even a reader writes beside one in WAL mode. A missing one has no tables."""
    with fail_if_unreadable(path), tempfile.TemporaryDirectory() as folder:
        copy = _copy_database(path, Path(folder))
        with closing(sqlite3.connect(copy)) as connection:
            yield Database(connection)


class _ArrayReader:
    """This feeds a file to the streaming parser.

    It limits the size of one item, and replaces halves of emoji by "?".
    """

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file = file
        self._name = name
        self.item_bytes = 0  # This much has been read since the last item ended.

    def read(self, size: int) -> bytes:
        """Return the next block, which is longer than `size` where it would otherwise end inside an escape."""
        block = bytearray(self._file.read(size))
        while b"\\" in block[-SURROGATE_PAIR_BYTES:] and len(block) < MAX_RECORD_BYTES:
            more = self._file.read(EXTRA_READ_BYTES)
            if not more:
                break
            block += more
        self.item_bytes += len(block)
        if self.item_bytes > MAX_RECORD_BYTES:
            raise too_large_error(self._name)
        return LONE_SURROGATE.sub(lambda match: match[0] if match[1] else b"?", bytes(block))


class _FileStamp(NamedTuple):
    """This holds enough about a file to notice that it was written to."""

    modified_ns: int
    size: int


def _decompress(file: IO[bytes]) -> IO[bytes]:
    """Return a stream of the file's content, which is the file itself unless it is compressed with Zstandard."""
    is_compressed = file.read(len(ZSTD_MAGIC)) == ZSTD_MAGIC
    file.seek(0)
    if not is_compressed:
        return file
    return io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True))


def _copy_database(path: Path, scratch: Path) -> Path:
    """Copy a database with its journals. Its program may be writing, so copy again if they changed meanwhile."""
    for attempt in range(DATABASE_COPY_ATTEMPTS):
        folder = scratch / str(attempt)
        folder.mkdir()
        stamps = _database_stamps(path)
        for file in stamps:
            shutil.copyfile(file, folder / file.name)
        if _database_stamps(path) == stamps:
            return folder / path.name
        shutil.rmtree(folder)
    raise SamestreamError("import.in_use", path=path)


def _database_stamps(path: Path) -> dict[Path, _FileStamp]:
    stamps = {}
    for file in (path, Path(f"{path}-wal"), Path(f"{path}-journal")):
        if file.is_file():
            status = file.stat()
            stamps[file] = _FileStamp(status.st_mtime_ns, status.st_size)
    return stamps
