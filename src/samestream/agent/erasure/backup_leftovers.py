"""What an erase says of the scheduled backups, which `BackupSchedule` replaces after it."""

from pathlib import Path

from msgspec.structs import replace

from samestream.agent.settings import Settings
from samestream.core.api.erasure import ErasureResult
from samestream.core.custody.backup_rules import may_hold_erased
from samestream.home import backup_records
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger


def with_backups(result: ErasureResult, settings: Settings, ledger: Ledger) -> ErasureResult:
    """Name the folder whose backups are to be replaced. While that cannot be reached, it is among what is left."""
    home = settings.home
    config = settings.config.backup
    if not config:
        return result
    folder = backup_records.folder_of(home, config)
    records = [record for record in backup_records.load(home).values() if Path(record.path).parent == folder]
    last_erase = ledger.where(entries.c.kind == "erase", entries.c.actor == "owner", newest=1)
    is_unfinished = any(may_hold_erased(record.generation, record.seq, last_erase) for record in records)
    if not (result.kinds or is_unfinished):
        return result
    unreachable = [f"{folder}/"] if backup_records.is_folder_away(home, config) else []
    return replace(result, backups=str(folder), left=[*result.left, *unreachable])
