"""This module says how safe the persona's copies are. Each verdict comes from reading them."""

import os
from pathlib import Path
from typing import NamedTuple

from samestream.core.timestamps import to_iso_time
from samestream.custody import backup_check, backup_folder, ledger_access
from samestream.errors import SamestreamError
from samestream.home import backup_records
from samestream.home.config import BackupConfig
from samestream.home.disk import explain_file_errors
from samestream.home.folder import Home
from samestream.i18n import format_local_time, tell
from samestream.ledger.spare import Spare


class Verdict(NamedTuple):
    """Nothing is broken, or an error would have been raised. But the owner may still have something to do."""

    text: str
    needs_owner: bool = False


def check_spare(home: Home, *, mend: bool = False) -> Verdict:
    """Read the whole spare copy. With `mend`, copy again what is damaged, and otherwise raise for it."""
    spare = Spare(home)
    with ledger_access.open_for_reading(home) as ledger:
        if ledger.database.is_shared:
            return Verdict(tell("spare.not_kept"))
        ledger_access.require_spare_continued(home, ledger)
        for span in spare.spans():
            if not spare.is_sound(ledger, *span):
                if not mend:
                    raise SamestreamError("spare.damaged", path=home.spare)
                spare.mend(ledger, *span)
        copied_seq = spare.head().seq
        ledger.catch_up()
        if copied_seq < ledger.head.seq:
            spare.require_room()
        return Verdict(tell("spare.sound", copied=copied_seq, entries=ledger.head.seq))


def check_backups(home: Home, config: BackupConfig | None, passphrase: str | None) -> Verdict:
    """Read the newest backup. Raise if a schedule is set and has left nothing to count on."""
    if not config:
        return _check_last_single_backup(home)
    folder = backup_records.folder_of(home, config)
    if backup_records.is_folder_away(home, config):
        raise SamestreamError("backup.folder_away", folder=folder)
    if not passphrase:
        raise SamestreamError("backup.none_possible", folder=folder)
    checked = backup_folder.check_folder(home, config, passphrase, lambda _: None, upto_first_sound=True)
    if not checked:
        return Verdict(tell("backup.none_yet", folder=folder), needs_owner=True)
    newest = checked[0]
    if newest.state != "sound":
        raise SamestreamError("backup.newest_bad", path=newest.path, why=newest.problem)

    with ledger_access.open_for_reading(home) as ledger:
        backups = backup_folder.with_erases(
            home, backup_folder.find_backups(home, config, backup_folder.persona_id_of(home)), ledger
        )
        newer_count = max(ledger.head.seq - newest.seq, 0)
    text = tell("backup.newest_sound", path=newest.path, at=format_local_time(newest.at), count=newer_count)
    if any(backup.holds_erased for backup in backups):
        return Verdict(f"{text} {tell('backup.hold_erased')}", needs_owner=True)
    if is_on_same_disk(home, folder):
        return Verdict(f"{text} {tell('backup.same_disk')}", needs_owner=True)
    return Verdict(text)


def is_on_same_disk(home: Home, folder: Path) -> bool:
    with explain_file_errors(folder):
        return folder.stat().st_dev == home.path.stat().st_dev


def _check_last_single_backup(home: Home) -> Verdict:
    """Say that backups need a schedule, and what has become of the last one that the owner made by hand."""
    advice = tell("backup.needed")
    last = max(backup_records.load(home).values(), key=lambda record: record.at, default=None)
    if not last or not os.path.isfile(last.path):
        return Verdict(advice, needs_owner=True)
    path = Path(last.path)
    with explain_file_errors(path):
        record = backup_check.check(path, last, None, lambda _: None) or last
    code = "backup.single_sound" if record.state == "sound" else "backup.single_bad"
    finding = tell(code, path=path, at=format_local_time(to_iso_time(record.at)), why=record.problem)
    return Verdict(f"{advice} {finding}", needs_owner=True)
