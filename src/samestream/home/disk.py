"""Reading files, and writing them all or nothing."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

from samestream.errors import FileError

Stamp: TypeAlias = tuple[int, int, int]  # when a file last changed, its size and its inode

RECENT = 2 * 10**9  # nanoseconds: on some disks a file can change again this soon and keep its stamp


def stamp(found: os.stat_result) -> Stamp:
    return found.st_ctime_ns, found.st_size, found.st_ino


def is_settled(stamp: Stamp) -> bool:
    """Whether the file's next change is sure to give it another."""
    return abs(time.time_ns() - stamp[0]) > RECENT


def settled_stamps(*paths: Path) -> list[Stamp | None] | None:
    """While they stay the same, those files need not be read again. None if that cannot be told."""
    try:
        stamps = [stamp(os.stat(path)) if os.path.lexists(path) else None for path in paths]
    except OSError:
        return None
    return stamps if all(map(is_settled, filter(None, stamps))) else None


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn trouble with a file into a message for the owner."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise FileError("file.encoding", path=path) from error
    except OSError as error:
        raise FileError("file.trouble", path=path, why=error.strerror) from error


def read_text(path: Path) -> str | None:
    """None if there is no such file."""
    with explained(path):
        try:
            return path.read_text(encoding="utf-8-sig")
        except FileNotFoundError:
            return None


def write(path: Path, text: str, *, keep: bool = False, durable: bool = True) -> None:
    with writing(path, keep=keep, durable=durable) as file:
        file.write(text.encode())


@contextmanager
def writing(path: Path, *, keep: bool = False, durable: bool = True) -> Iterator[BinaryIO]:
    """All or nothing, readable by the owner alone. With `keep`, a file that is already there wins."""
    path = path.resolve()
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name[:10]}-", suffix=".tmp")
    try:
        with open(descriptor, "wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(descriptor)
        with suppress(FileExistsError):
            (os.link if keep else os.replace)(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
    if durable:
        folder = os.open(path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)


def save(path: Path, text: str) -> None:
    """Write a file of the owner's. One that is there keeps its mode and its kind of line ending."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        return write(path, text)
    mode = path.stat().st_mode
    with path.open("rb") as old:
        crlf = old.readline(1_000_000).endswith(b"\r\n")
    write(path, text.replace("\r\n", "\n").replace("\n", "\r\n") if crlf else text)
    path.chmod(mode)
