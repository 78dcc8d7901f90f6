"""This module keeps the home's `undo/` folder, which is no part of the ledger or of a backup.

`current/` has a copy of each watched folder as it now is, so that a command need not wait for all of it to be copied.
`orders/` has a *record* for each order that changed files: the list of its changes, and the old contents.
"""

import os
import shutil
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from samestream.home.disk import explain_file_errors
from samestream.home.folder import Home

CHANGES_FILE = "changes"
KEPT_SECONDS = 30 * 86_400
MAX_RECORDS = 500
MAX_RECORDS_BYTES = 2_000_000_000
# An erase reads this much of the records, the newest first. It deletes those that it has not read.
MAX_SEARCHED_BYTES = 20_000_000


class PathChange(Struct, frozen=True, array_like=True):
    """This says how one file, link or folder has changed. Paths are bytes, since a name need not be valid text."""

    path: bytes
    after: str  # This is the digest of what the order left there.
    old_mode: int = 0  # This is 0 if nothing was there.
    old_target: bytes = b""  # A link pointed here.
    old_modified_at_ns: int = 0
    copy: str = ""  # A file's old content has this name in the record.


def current_copies(home: Home) -> Path:
    return home.undo / "current"


def record_folder(home: Home, name: str) -> Path:
    return home.undo / "orders" / name


def name_record(order_seq: int, size: int) -> str:
    """Return a new record's name. Its end is random, because a restored ledger can give a seq out again."""
    return f"{order_seq}-{size}-{os.urandom(8).hex()}"


def write_changes(record: Path, changes: list[PathChange]) -> None:
    (record / CHANGES_FILE).write_bytes(msgspec.msgpack.encode(changes))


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
    for position, record in enumerate(_records_newest_first(home)):
        total_bytes += _size_of(record)
        has_no_room = position >= MAX_RECORDS or (position > 0 and total_bytes > MAX_RECORDS_BYTES)
        if has_no_room or record.stat().st_mtime < oldest_kept:
            shutil.rmtree(record)
    for copies in current_copies(home).glob("*"):
        if copies.stat().st_mtime < oldest_kept:
            shutil.rmtree(copies)


def discard_records_of(home: Home, order_seqs: Collection[int]) -> None:
    with explain_file_errors(home.undo):
        for record in _records_newest_first(home):
            if _order_of(record) in order_seqs:
                shutil.rmtree(record)


def erase_from(home: Home, gone_seqs: Collection[int], holds: Callable[[str], bool]) -> None:
    """Carry an erase to the copies. A record stays only if its order does, and it is all text without the words."""
    discard_records_of(home, gone_seqs)
    with explain_file_errors(home.undo):
        # A command may be copying files just now. Once the folder has another name, it can add none.
        doomed = home.undo / "erased"
        for leftover in (doomed, current_copies(home)):
            if leftover.exists():
                shutil.rmtree(leftover.rename(doomed))
        searched_bytes = 0
        for record in _records_newest_first(home):
            can_be_searched = searched_bytes + _size_of(record) <= MAX_SEARCHED_BYTES
            if can_be_searched:
                searched_bytes += _size_of(record)
            if not (can_be_searched and _is_clean(record, holds)):
                shutil.rmtree(record.rename(doomed))


def _is_clean(record: Path, holds: Callable[[str], bool]) -> bool:
    changes = read_changes(record)
    if changes is None:
        return False
    names = b"\n".join(change.path + b" " + change.old_target for change in changes)
    contents = [(record / change.copy).read_bytes() for change in changes if change.copy]
    # What is not plain text may hold the words in a form that cannot be seen.
    with suppress(UnicodeDecodeError):
        return not any(b"\0" in content or holds(content.decode()) for content in (names, *contents))
    return False


def _records_newest_first(home: Home) -> list[Path]:
    return sorted((home.undo / "orders").glob("[0-9]*-[0-9]*-*"), key=_order_of, reverse=True)


def _order_of(record: Path) -> int:
    return int(record.name.split("-")[0])


def _size_of(record: Path) -> int:
    return int(record.name.split("-")[1])
