"""What an erase says of the scheduled backups, which `BackupSchedule` replaces after it."""

from msgspec.structs import replace

from samestream.agent.settings import Settings
from samestream.core.api.erasure import ErasureResult
from samestream.home import backup_records
from samestream.ledger.erased_in_backups import BackedUpState, may_hold_erased
from samestream.ledger.store import Ledger


def with_backups(result: ErasureResult, settings: Settings, ledger: Ledger, first_seq: int) -> ErasureResult:
    """Name the folder whose backups are to be replaced. While that cannot be reached, it is among what is left.

    A backup that ends before `first_seq` has nothing of what this erase takes.
    """
    home = settings.home
    config = settings.config.backup
    if not config:
        return result
    records = backup_records.scheduled_records(home, config)
    states = [BackedUpState(record.seq, record.generation, record.file_erase) for record in records]
    is_held = any(state.seq >= first_seq for state in states) or any(may_hold_erased(home, ledger, states))
    if not (result.kinds or is_held):
        return result
    folder = backup_records.folder_of(home, config)
    unreachable = [f"{folder}/"] if is_held and backup_records.is_folder_away(home, config) else []
    return replace(result, backups=str(folder), left=[*result.left, *unreachable])
