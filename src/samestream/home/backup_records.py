"""This module remembers what was found when each backup was last read, since reading one again takes long."""

import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import msgspec
from msgspec import Struct

from samestream.home.config import BackupConfig
from samestream.home.disk import explain_file_errors, write
from samestream.home.folder import Home

FileStamp: TypeAlias = tuple[int, int, int]

NAME_START = "samestream-"  # The name of each scheduled backup begins with this.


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
    file_erase: str = ""  # This is the id of the last erase of files before the backup was begun.
    disk: str = ""  # This is where the disk that it was written to was mounted.


class FileErase(NamedTuple):
    """An erase at this seq took something from files. A backup may have had that before any entry did."""

    id: str = ""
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


def record_file_erase(home: Home, seq: int) -> None:
    with explain_file_errors(home.file_erase_record):
        write(home.file_erase_record, msgspec.json.encode(FileErase(secrets.token_hex(8), seq)).decode())


def last_file_erase(home: Home) -> FileErase:
    try:
        return msgspec.json.decode(home.file_erase_record.read_bytes(), type=FileErase)
    except (OSError, ValueError):
        # There has been none, or nothing says which backups it concerns.
        return FileErase()


def scheduled_records(home: Home, config: BackupConfig) -> list[BackupRecord]:
    """Return the records of the folder's backups, without those of single ones that the owner has put there."""
    name_start = str(folder_of(home, config) / NAME_START)
    return [record for record in load(home).values() if record.path.startswith(name_start)]


def disk_of(folder: Path) -> str:
    """Return where the disk that holds the folder is mounted."""
    folder = folder.resolve()
    return str(next((place for place in (folder, *folder.parents) if os.path.ismount(place)), folder.root))


def is_disk_unmounted(home: Home, config: BackupConfig) -> bool:
    """Return whether the folder's disk is gone. Its mount point may still be there, as a folder of another disk."""
    disks = {record.disk for record in scheduled_records(home, config) if record.disk}
    return bool(disks) and not any(map(os.path.ismount, disks)) and is_folder_away(home, config)


def is_folder_away(home: Home, config: BackupConfig) -> bool:
    """Return whether the folder had backups and now cannot be read or is empty, as when its disk is unplugged."""
    if not scheduled_records(home, config):
        return False
    try:
        return not os.listdir(folder_of(home, config))
    except OSError:
        # This is the usual sign of it.
        return True
