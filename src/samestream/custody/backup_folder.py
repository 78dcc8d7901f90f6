"""This module keeps the folder of backups that the config names: it adds new ones, and deletes the oldest."""

import os
import re
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from samestream.core.api.custody import BackupInfo
from samestream.core.identity import signatures
from samestream.core.timestamps import to_datetime, to_iso_time, to_milliseconds
from samestream.custody import backup_writer, ledger_access
from samestream.custody.progress import Report
from samestream.home import clock
from samestream.home.config import BackupConfig
from samestream.home.disk import explain_file_errors
from samestream.home.folder import Home

# A backup in the folder is named samestream-PERSONA-TIME-SEQ.age, with the start of the persona's id and a time in UTC.
PERSONA_CHARS_IN_NAME = 8
TIME_FORMAT_IN_NAME = "%Y%m%dT%H%M%SZ"

# An unfinished backup that is this old was left by a crash, and is not still being written.
STALE_DRAFT_SECONDS = 86_400


def add_backup_to_folder(home: Home, config: BackupConfig, passphrase: str, report: Report) -> Path:
    """Write a new backup into the folder, and return its path. The oldest are deleted only once it is whole."""
    with ledger_access.open_for_reading(home) as ledger:
        persona_id = signatures.persona_id(ledger.keys()[0])
        seq = ledger.head.seq

    folder = backup_folder_of(home, config)
    with explain_file_errors(folder):
        # Its parents are not made, since they may be missing because a disk is not mounted.
        folder.mkdir(mode=0o700, exist_ok=True)
        time_text = to_datetime(clock.now(), UTC).strftime(TIME_FORMAT_IN_NAME)
        name = f"samestream-{persona_id[:PERSONA_CHARS_IN_NAME]}-{time_text}-{seq}.age"
        backup_writer.write(home, folder / name, passphrase, report)

        older = [Path(info.path) for info in list_backups(home, config, persona_id) if not info.path.endswith(name)]
        surplus = older[config.keep - 1 :]
        for path in surplus + _stale_drafts(folder):
            path.unlink(missing_ok=True)
    return folder / name


def backup_folder_of(home: Home, config: BackupConfig) -> Path:
    """Return the folder of backups. A relative path in the config starts at the home."""
    return home.path / os.path.expanduser(config.folder)


def list_backups(home: Home, config: BackupConfig, persona_id: str) -> list[BackupInfo]:
    """Return this persona's backups in the folder, newest first."""
    backups = []
    with suppress(OSError):  # A folder that is missing or cannot be read offers no backups.
        for path in backup_folder_of(home, config).iterdir():
            info = _describe_backup(path, persona_id)
            if info:
                backups.append(info)
    return sorted(backups, key=lambda info: (info.at, info.seq), reverse=True)


def _describe_backup(path: Path, persona_id: str) -> BackupInfo | None:
    """Return what a file's name says of it, or None if it is not a backup of this persona."""
    pattern = rf"samestream-{persona_id[:PERSONA_CHARS_IN_NAME]}-(?P<time>\w+)-(?P<seq>\d+)\.age"
    match = re.fullmatch(pattern, path.name)
    if not match:
        return None
    try:
        made_at = datetime.strptime(match["time"], TIME_FORMAT_IN_NAME).replace(tzinfo=UTC)
        at = to_iso_time(to_milliseconds(made_at))
        return BackupInfo(path=str(path), at=at, seq=int(match["seq"]), bytes=path.stat().st_size)
    except (OSError, ValueError):
        # The file has just been deleted, or its name only looks like that of a backup.
        return None


def _stale_drafts(folder: Path) -> list[Path]:
    drafts = folder.glob(".samestream-*.tmp")
    return [path for path in drafts if time.time() - path.stat().st_mtime > STALE_DRAFT_SECONDS]
