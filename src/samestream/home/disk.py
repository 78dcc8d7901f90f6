"""This module reads files, writes them atomically, and tells cheaply whether they have changed."""

import codecs
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

from samestream.errors import FileError

# A stamp holds when a file last changed, its size and its inode. It is a plain tuple, because a scan of the notes makes
# one for each file.
Stamp: TypeAlias = tuple[int, int, int]

# Some disks keep times so coarsely that a file can change again within this span and keep its stamp.
TIME_RESOLUTION_NS = 2 * 10**9

MAX_FIRST_LINE_BYTES = 1_000_000
LOW_DISK_BYTES = 200_000_000  # The owner is warned when less than this is free.


@contextmanager
def explain_file_errors(path: Path) -> Iterator[None]:
    """Turn a failure to read or write a file into an error that names the file to the owner."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise FileError("file.encoding", path=path) from error
    except OSError as error:
        raise FileError("file.trouble", path=path, why=error.strerror) from error


def read_text(path: Path) -> str | None:
    """Return the text of a UTF-8 file without its byte order mark, or None if there is no such file."""
    with explain_file_errors(path):
        try:
            return path.read_text(encoding="utf-8-sig")
        except FileNotFoundError:
            # Many of the home's files are optional, so the caller decides what a missing one means.
            return None


def write(path: Path, text: str, *, keep: bool = False, durable: bool = True) -> None:
    """Write text to a file atomically. The options are those of `atomic_writer`."""
    with atomic_writer(path, keep=keep, durable=durable) as file:
        file.write(text.encode())


@contextmanager
def atomic_writer(path: Path, *, keep: bool = False, durable: bool = True) -> Iterator[BinaryIO]:
    """Yield a temporary file that becomes `path` when the block ends, so that no reader sees half of it.

    Only the owner can read the file. With `keep`, a file that is already there stays, and what was written is dropped.
    With `durable`, the file and its name are on the disk when the block ends.
    """
    path = path.resolve()
    descriptor, temporary_path = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name[:10]}-", suffix=".tmp")
    try:
        with open(descriptor, "wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(descriptor)
        # Unlike a rename, a link fails if the file is already there, which is just what `keep` asks for.
        with suppress(FileExistsError):
            if keep:
                os.link(temporary_path, path)
            else:
                os.replace(temporary_path, path)
    finally:
        Path(temporary_path).unlink(missing_ok=True)
    if durable:
        sync_folder(path.parent)


class FileFormat(NamedTuple):
    """This is what a file keeps of the way in which the owner saved it."""

    mode: int
    uses_crlf: bool
    has_byte_order_mark: bool


def format_of(path: Path) -> FileFormat | None:
    if not path.exists():
        return None
    with path.open("rb") as file:
        first_line = file.readline(MAX_FIRST_LINE_BYTES)
    return FileFormat(
        path.stat().st_mode,
        uses_crlf=first_line.endswith(b"\r\n"),
        has_byte_order_mark=first_line.startswith(codecs.BOM_UTF8),
    )


def save_keeping_format(path: Path, text: str, file_format: FileFormat | None = None) -> None:
    """Write a file that the owner also edits. It keeps its format, or gets that of the file that it was moved from."""
    file_format = file_format or format_of(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if file_format and file_format.uses_crlf:
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    if file_format and file_format.has_byte_order_mark:
        text = "\ufeff" + text.removeprefix("\ufeff")
    write(path, text)
    if file_format:
        path.chmod(file_format.mode)


def replace_keeping_mode(path: Path, data: bytes) -> None:
    """Give a file these bytes atomically, with the mode that it has."""
    mode = path.stat().st_mode
    with atomic_writer(path) as file:
        file.write(data)
        os.fchmod(file.fileno(), mode)


def stamp_of(status: os.stat_result) -> Stamp:
    return status.st_ctime_ns, status.st_size, status.st_ino


def is_reliable_stamp(file_stamp: Stamp) -> bool:
    """Say whether the stamp is old enough that the file's next change is sure to give it another."""
    changed_at_ns, _, _ = file_stamp
    return abs(time.time_ns() - changed_at_ns) > TIME_RESOLUTION_NS


def reliable_stamps(*paths: Path) -> list[Stamp | None] | None:
    """Return the stamps of these files, which need not be read again while their stamps stay the same.

    A missing file has None for its stamp. The whole result is None if the stamps cannot be relied on.
    """
    try:
        stamps = [stamp_of(os.stat(path)) if os.path.lexists(path) else None for path in paths]
    except OSError:
        # Without stamps the caller reads the files, and meets any lasting error there.
        return None
    if all(is_reliable_stamp(file_stamp) for file_stamp in stamps if file_stamp):
        return stamps
    return None


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)
