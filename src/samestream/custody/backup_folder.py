"""This module keeps the folder of backups that the config names: it adds, checks and deletes them."""

import fcntl
import os
import re
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from samestream.core.api.custody import BackupInfo
from samestream.core.custody import backup_rules
from samestream.core.identity import signatures
from samestream.core.timestamps import to_datetime, to_iso_time, to_milliseconds
from samestream.custody import backup_check, backup_writer, damaged_ledger, ledger_access
from samestream.custody.omissions import Omissions
from samestream.custody.progress import Report
from samestream.errors import LedgerError, SamestreamError
from samestream.home import anchor, backup_records
from samestream.home.backup_records import BackupRecord, folder_of
from samestream.home.config import BackupConfig
from samestream.home.disk import explain_file_errors, sync_folder
from samestream.home.folder import Home
from samestream.i18n import tell
from samestream.ledger.erased_in_backups import BackedUpState, may_hold_erased
from samestream.ledger.store import Ledger

# A backup in the folder is named samestream-PERSONA-TIME-SEQ.age, with the start of the persona's id and a time in UTC.
PERSONA_CHARS_IN_NAME = 8
TIME_FORMAT_IN_NAME = "%Y%m%dT%H%M%SZ"
# An unfinished backup that is this old was left by a crash, and is not still being written.
STALE_DRAFT_SECONDS = 86_400


class FoundBackup(NamedTuple):
    """This is a backup in the folder."""

    info: BackupInfo
    backed_up: BackedUpState


def add_backup_to_folder(
    home: Home, config: BackupConfig, passphrase: str, omissions: Omissions, report: Report
) -> Path:
    """Write a new backup into the folder, and return its path. Others are deleted only once it has been read back."""
    if anchor.is_copy(home):
        # It would pass for the original's newest backup, push out newer ones, and bring back what was erased since.
        raise SamestreamError("backup.copied")
    folder = folder_of(home, config)
    persona_id = persona_id_of(home)
    # The drafts have a folder of their own, so that those which a crash has left can be told from any other file.
    drafts = folder / f".{_name_start(persona_id)}drafts"
    with explain_file_errors(folder):
        # Its parents are not made, since they may be missing because a disk is not mounted.
        folder.mkdir(mode=0o700, exist_ok=True)
        with _locked(folder):
            _remove_drafts(drafts)
            drafts.mkdir(mode=0o700)
            file_erase = backup_records.last_file_erase(home)
            try:
                record = backup_writer.write_backup(home, drafts / "new.age", passphrase, omissions, report)
                time_text = to_datetime(record.at, UTC).strftime(TIME_FORMAT_IN_NAME)
                path = folder / f"{_name_start(persona_id)}{time_text}-{record.seq}.age"
                os.replace(record.path, path)
            finally:
                _remove_drafts(drafts)
            sync_folder(folder)
            record = replace(record, path=str(path), stamp=backup_records.stamp_of(path.stat()))
            backup_records.update(
                home, [replace(record, file_erase=file_erase.id, disk=backup_records.disk_of(folder))]
            )
            _delete_surplus(home, config, persona_id, newest=path)
    return path


def check_folder(
    home: Home, config: BackupConfig, passphrase: str | None, report: Report, *, upto_first_sound: bool = False
) -> list[BackupInfo]:
    """Read the backups in the folder, newest first, and record what is found. Return those that were read."""
    persona_id = persona_id_of(home)
    records = backup_records.load(home)
    checked = []
    for info, _ in find_backups(home, config, persona_id):
        path = Path(info.path)
        with explain_file_errors(path), suppress(FileNotFoundError):  # It has just been rotated out.
            record = backup_check.check(path, records.get(info.path), passphrase, report)
            backup_records.update(home, [record] if record else [])
            checked.append(_with_record(info, record) if record else info)
        if upto_first_sound and checked and checked[-1].state == "sound":
            break
    return checked


def find_backups(home: Home, config: BackupConfig, persona_id: str) -> list[FoundBackup]:
    """Return this persona's backups in the folder, newest first, each with what is known of it as it now is."""
    records = backup_records.load(home)
    found = []
    with suppress(OSError):  # A folder that is missing or cannot be read offers no backups.
        for path in folder_of(home, config).iterdir():
            backup = _describe_backup(path, persona_id, records.get(str(path)))
            if backup:
                found.append(backup)
    return sorted(found, key=lambda backup: (backup.info.at, backup.info.seq), reverse=True)


def with_erases(home: Home, found: Sequence[FoundBackup], ledger: Ledger) -> list[BackupInfo]:
    """Say of each backup whether it may hold something that has since been erased."""
    verdicts = may_hold_erased(home, ledger, [backup.backed_up for backup in found])
    return [replace(backup.info, holds_erased=verdict) for backup, verdict in zip(found, verdicts, strict=True)]


def persona_id_of(home: Home) -> str:
    try:
        with ledger_access.open_for_reading(home) as ledger:
            return signatures.persona_id(ledger.keys()[0])
    except LedgerError:
        # A damaged home can be backed up too.
        return signatures.persona_id(damaged_ledger.first_key_of(home))


def _delete_surplus(home: Home, config: BackupConfig, persona_id: str, newest: Path) -> None:
    # The backup that was just made counts as the newest even if the clock has been put back.
    found = sorted(find_backups(home, config, persona_id), key=lambda backup: backup.info.path != str(newest))
    try:
        with ledger_access.open_for_reading(home) as ledger:
            backups = with_erases(home, found, ledger)
    except LedgerError:
        # While the ledger is damaged, every backup may be needed.
        return
    doomed = [backup.path for backup in backup_rules.surplus(backups, config.keep)]
    for path in doomed:
        Path(path).unlink(missing_ok=True)
    # An earlier release left its unfinished backups under these names.
    for draft in newest.parent.glob(".samestream-*.tmp"):
        if time.time() - draft.stat().st_mtime > STALE_DRAFT_SECONDS:
            draft.unlink()
    recorded = [path for path in backup_records.load(home) if Path(path).parent == newest.parent]
    backup_records.update(home, removed=[path for path in recorded if not os.path.exists(path)])


def _describe_backup(path: Path, persona_id: str, record: BackupRecord | None) -> FoundBackup | None:
    """Return what is known of a file, or None if it is not a backup of this persona."""
    match = re.fullmatch(rf"{_name_start(persona_id)}(?P<time>\w+)-(?P<seq>\d{{1,18}})\.age", path.name)
    if not match:
        return None
    try:
        made_at = datetime.strptime(match["time"], TIME_FORMAT_IN_NAME).replace(tzinfo=UTC)
        status = path.stat()
    except (OSError, ValueError):
        # The file has just been deleted, or its name only looks like that of a backup.
        return None
    info = BackupInfo(str(path), to_iso_time(to_milliseconds(made_at)), int(match["seq"]), status.st_size)
    if not status.st_size:
        info = replace(info, state="damaged", problem=tell("backup.is_cut_short"))
    elif record and record.stamp == backup_records.stamp_of(status):
        info = _with_record(info, record)
    if not record:
        return FoundBackup(info, BackedUpState(info.seq))
    return FoundBackup(info, BackedUpState(info.seq, record.generation, record.file_erase))


def _with_record(info: BackupInfo, record: BackupRecord) -> BackupInfo:
    return replace(
        info,
        seq=record.seq or info.seq,
        state=record.state,
        checked_at=to_iso_time(record.checked_at),
        problem=record.problem or None,
    )


def _name_start(persona_id: str) -> str:
    return f"{backup_records.NAME_START}{persona_id[:PERSONA_CHARS_IN_NAME]}-"


def _remove_drafts(drafts: Path) -> None:
    if drafts.exists():
        shutil.rmtree(drafts)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Wait until no other backup is being written into the folder."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network disks have no locks. Of two backups at once, one then fails.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
