"""This module remembers what was found when each backup was last read, since reading one again takes long."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeAlias

import msgspec
from msgspec import Struct

from samestream.home.config import BackupConfig
from samestream.home.disk import write
from samestream.home.folder import Home

FileStamp: TypeAlias = tuple[int, int, int]


class BackupRecord(Struct, frozen=True):
    """This is the result of reading a backup. It holds for as long as the file has this stamp."""

    path: str
    stamp: FileStamp
    sha256: str
    checked_at: int
    state: Literal["sound", "partial", "damaged"]
    problem: str = ""
    at: int = 0  # This and the next two are from its manifest, if that could be read.
    generation: int = 0
    seq: int = 0


def stamp_of(status: os.stat_result) -> FileStamp:
    """Return what changes whenever a file does. The inode is left out, as some disks give a new one at each mount."""
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def load(home: Home) -> dict[str, BackupRecord]:
    """Return the records by path."""
    try:
        records = msgspec.json.decode(home.backup_records.read_bytes(), type=list[BackupRecord])
    except (OSError, ValueError):
        # Without records, the backups count as unchecked and are read again.
        return {}
    return {record.path: record for record in records}


def update(home: Home, added: Iterable[BackupRecord] = (), removed: Iterable[str] = ()) -> None:
    records = load(home) | {record.path: record for record in added}
    for path in removed:
        records.pop(path, None)
    # A home that cannot be written can still be backed up, as can one to a path that is not UTF-8.
    with suppress(OSError, UnicodeEncodeError):
        write(home.backup_records, msgspec.json.encode(list(records.values())).decode())


def folder_of(home: Home, config: BackupConfig) -> Path:
    """Return the folder of scheduled backups. A relative path in the config starts at the home."""
    return home.path / os.path.expanduser(config.folder)


def is_folder_away(home: Home, config: BackupConfig) -> bool:
    """Return whether the folder had backups and now cannot be read or is empty, as when its disk is unplugged."""
    folder = folder_of(home, config)
    if not any(Path(path).parent == folder for path in load(home)):
        return False
    try:
        return not os.listdir(folder)
    except OSError:
        # This is the usual sign of it.
        return True
