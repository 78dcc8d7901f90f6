"""This module tells which backups may still hold something that has been erased."""

from collections.abc import Sequence
from typing import NamedTuple

from samestream.core.custody import backup_rules
from samestream.core.entries import Handover, Recovery
from samestream.home import backup_records
from samestream.home.folder import Home
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger


class BackedUpState(NamedTuple):
    """This is how far a backup goes. Of one that has not been read, only the seq is known."""

    seq: int
    generation: int = 0
    file_erase: str = ""  # This is the id of the last erase of files before it was made.


def may_hold_erased(home: Home, ledger: Ledger, backups: Sequence[BackedUpState]) -> list[bool]:
    """Say of each backup whether it has an entry that was erased later, or was made before an erase of files."""
    if not backups:
        return []
    openings = [*ledger.all_of_kind(Recovery), *ledger.all_of_kind(Handover)]
    shared_seqs = [backup_rules.last_shared_seq(backup.generation, backup.seq, openings) for backup in backups]
    erases = ledger.where(entries.c.kind == "erase", entries.c.seq > min(shared_seqs))
    file_erase = backup_records.last_file_erase(home)
    return [
        backup_rules.has_erased_entry(seq, erases) or (seq <= file_erase.seq and backup.file_erase != file_erase.id)
        for backup, seq in zip(backups, shared_seqs, strict=True)
    ]
