"""This module keeps the home's `undo/` folder, which is no part of the ledger or of a backup.

`current/` has a copy of each watched folder as it now is, so that a command need not wait for all of it to be copied.
`pending/` has the snapshot of the order that is under way, and becomes its record.
`orders/` has a *record* for each order that changed files: the list of its changes, and the old contents.
"""

import os
import shutil
import threading
import time
from collections.abc import Collection
from pathlib import Path

import msgspec
from msgspec import Struct

from samestream.home.disk import explain_file_errors
from samestream.home.folder import Home
from samestream.work.undo.copies import UNFINISHED_SUFFIX

CHANGES_FILE = "changes"
# A record has this empty file if the order changed more than the record lists.
GAPS_FILE = "gaps"
KEPT_SECONDS = 30 * 86_400
MAX_RECORDS = 500
MAX_RECORDS_BYTES = 2_000_000_000
# Snapshots and records are made in threads. This keeps an erase from meeting one that is half made.
LOCK = threading.RLock()


class PathChange(Struct, frozen=True, array_like=True):
    """This says how one file, link or folder has changed. Paths are bytes, since a name need not be valid text."""

    path: bytes
    after: str  # This is the digest of what the order left there.
    old_mode: int = 0  # This is 0 if nothing was there.
    old_target: bytes = b""  # A link pointed here.
    old_modified_at_ns: int = 0
    copy: str = ""  # A file's old content has this name in the record, unless it could not be kept.


def current_copies(home: Home) -> Path:
    return home.undo / "current"


def record_folder(home: Home, name: str) -> Path:
    return home.undo / "orders" / name


def name_record(order_seq: int, size: int) -> str:
    """Return a new record's name. Its end is random, because a restored ledger can give a seq out again."""
    return f"{order_seq}-{size}-{os.urandom(8).hex()}"


def write_changes(record: Path, changes: list[PathChange]) -> None:
    replace_file(record / CHANGES_FILE, msgspec.msgpack.encode(changes))


def replace_file(file: Path, content: bytes) -> None:
    """Write a file so that a crash leaves either the old content or the new."""
    unfinished = file.with_suffix(UNFINISHED_SUFFIX)
    unfinished.write_bytes(content)
    unfinished.replace(file)


def mark_gaps(record: Path) -> None:
    (record / GAPS_FILE).touch()


def read_changes(record: Path) -> list[PathChange] | None:
    """Return a record's changes, or None if the record is gone or was cut off."""
    try:
        return msgspec.msgpack.decode((record / CHANGES_FILE).read_bytes(), type=list[PathChange])
    except (FileNotFoundError, msgspec.DecodeError):
        # The caller tells the owner that the old content is not kept.
        return None


def discard_old(home: Home) -> None:
    """Delete what has grown old, and the oldest records that there is no room for. The newest is always kept."""
    oldest_kept = time.time() - KEPT_SECONDS
    total_bytes = 0
    for position, record in enumerate(records_newest_first(home)):
        total_bytes += _size_of(record)
        has_no_room = position >= MAX_RECORDS or (position > 0 and total_bytes > MAX_RECORDS_BYTES)
        if has_no_room or record.stat().st_mtime < oldest_kept:
            shutil.rmtree(record)
    for copies in current_copies(home).glob("*"):
        if copies.stat().st_mtime < oldest_kept:
            shutil.rmtree(copies)


def discard_records_of(home: Home, order_seqs: Collection[int]) -> None:
    with explain_file_errors(home.undo):
        for record in records_newest_first(home):
            if _order_of(record) in order_seqs:
                shutil.rmtree(record)


def find_record(home: Home, order_seq: int) -> Path | None:
    records = [record for record in records_newest_first(home) if _order_of(record) == order_seq]
    return max(records, key=os.path.getmtime, default=None)


def records_newest_first(home: Home) -> list[Path]:
    return sorted((home.undo / "orders").glob("[0-9]*-[0-9]*-*"), key=_order_of, reverse=True)


def _order_of(record: Path) -> int:
    return int(record.name.split("-")[0])


def _size_of(record: Path) -> int:
    return int(record.name.split("-")[1])
