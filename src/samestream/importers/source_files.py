"""Reading other programs' files: within bounds, and without changing them."""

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
from typing import IO, Any
from zipfile import BadZipFile

import ijson
import yaml
import zstandard

from samestream.errors import SamestreamError
from samestream.importers.findings import Findings

EXPANDED = 16 * 10**9  # bytes that an archive or a compressed file may give
RECORD = 100 * 10**6  # bytes of one conversation of an export, one line, or one file of settings
ZSTD = b"\x28\xb5\x2f\xfd"
# Half of an emoji, as a text that was cut short can end in, which the parser refuses. The group is what stays.
HALVES = re.compile(rb"\\(?:(\\|u[dD][89abAB]..\\u[dD][c-fC-F]..)|u[dD][89a-fA-F]..)")
# What a file in another shape than its program's leads to.
FLAWS = (
    OSError, ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError, EOFError, sqlite3.Error,
    BadZipFile, zlib.error, zstandard.ZstdError, ijson.JSONError, yaml.YAMLError,
)  # fmt: skip


@contextmanager
def explaining(path: object) -> Iterator[None]:
    try:
        yield
    except FLAWS as error:  # its own text may quote a secret
        if isinstance(error, OSError) and error.strerror:
            raise SamestreamError("import.cannot_open", path=error.filename or path, why=error.strerror) from None
        raise SamestreamError("import.damaged", path=path) from None


@contextmanager
def sparing(found: Findings, name: object) -> Iterator[None]:
    """For a part of a home that the rest can do without."""
    try:
        yield
    except FLAWS:
        found.leave("unreadable", name)


def settings(path: Path, parse: Callable[[str], Any] = json.loads) -> dict[str, Any]:
    with explaining(path):
        if not path.is_file():
            return {}
        if path.stat().st_size > RECORD:
            raise ValueError(path)
        return {**(parse(path.read_text(encoding="utf-8-sig")) or {})}


def expanded(file: IO[bytes]) -> IO[bytes]:
    packed, _ = file.read(4) == ZSTD, file.seek(0)
    if not packed:
        return file
    return io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True))


def lines(found: Findings, file: IO[bytes], name: str) -> Iterator[dict[str, Any]]:
    """JSON Lines, compressed or not. A line that a crash has torn is left out."""
    stream, size = expanded(file), 0
    while line := stream.readline(RECORD):
        if len(line) == RECORD or (size := size + len(line)) > EXPANDED:
            raise too_large(name)
        with sparing(found, name):
            record = {**json.loads(line)} if line.strip() else None
            if record:
                yield record


def records(found: Findings, path: Path) -> Iterator[dict[str, Any]]:
    if path.is_file():
        with sparing(found, path.name), path.open("rb") as file:
            yield from lines(found, file, path.name)


def items(file: IO[bytes], name: str) -> Iterator[Any]:
    """Of a JSON array, one in memory at a time."""

    class Metered:
        size = 0  # since the last item

        def read(self, size: int) -> bytes:
            block = bytearray(file.read(size))
            while b"\\" in block[-12:] and len(block) < RECORD and (more := file.read(256)):  # no escape is cut in two
                block += more
            self.size += len(block)
            if self.size > RECORD:
                raise too_large(name)
            return HALVES.sub(lambda match: match[0] if match[1] else b"?", bytes(block))

    if not (start := file.read(1024)).removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"["):
        raise ValueError(name)
    file.seek(start.index(b"["))
    for item in ijson.items(metered := Metered(), "item"):
        metered.size = 0
        yield item


@contextmanager
def database(path: Path) -> Iterator[Callable[..., Iterator[dict[str, Any]]]]:
    """Gives the rows of a table, or none if it lacks one. It reads a copy, since even a reader writes beside a WAL."""

    def rows(table: str, rest: str = "", *values: object) -> Iterator[dict[str, Any]]:
        if connection.execute("SELECT 1 FROM sqlite_master WHERE name = ? AND type = 'table'", (table,)).fetchone():
            yield from map(dict, connection.execute(f"SELECT * FROM {table} {rest}", values))

    def stamps() -> dict[Path, tuple[int, int]]:
        both = [each for each in (path, Path(f"{path}-wal"), Path(f"{path}-journal")) if each.is_file()]
        return {each: (each.stat().st_mtime_ns, each.stat().st_size) for each in both}

    with explaining(path), tempfile.TemporaryDirectory() as folder:
        for attempt in range(4):  # its program may be writing
            (copy := Path(folder, str(attempt))).mkdir()
            for each in (before := stamps()):
                shutil.copyfile(each, copy / each.name)
            if stamps() == before:
                break
            shutil.rmtree(copy)
        else:
            raise SamestreamError("import.in_use", path=path)
        with closing(sqlite3.connect(copy / path.name)) as connection:
            connection.row_factory, connection.text_factory = sqlite3.Row, lambda data: data.decode(errors="replace")
            yield rows


def too_large(name: object) -> SamestreamError:
    return SamestreamError("import.expands", path=name, total=EXPANDED // 10**9, record=RECORD // 10**6)
