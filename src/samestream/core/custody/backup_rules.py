"""This module decides which scheduled backups may hold erased text, and which are to be deleted."""

from collections.abc import Sequence

from samestream.core.api.custody import BackupInfo
from samestream.core.entries import Header


def last_shared_seq(generation: int, seq: int, openings: Sequence[Header]) -> int:
    """Return how far a backup has the ledger's own entries. `openings` begin generations, and an unknown one is 0.

    After a recovery from an older state, the later seqs of a backup stand for entries that the ledger has lost.
    """
    ends = [opening.seq - 1 for opening in openings if generation and opening.generation > generation]
    return min([seq, *ends])


def has_erased_entry(shared_seq: int, erases: Sequence[Header]) -> bool:
    """Return whether a backup that goes up to that seq has the body of an entry which one of these erases took."""
    return any(erase.seq > shared_seq >= min(erase.cites) for erase in erases)


def is_usable(backup: BackupInfo) -> bool:
    return backup.state in ("sound", "partial")


def surplus(backups: Sequence[BackupInfo], keep: int) -> list[BackupInfo]:
    """Return the backups to delete. They are given newest first.

    Only a sound backup takes the place of another sound one, and only one without erased text that of one with it.
    """
    doomed = []
    newer_sound = 0
    newer_usable = 0
    has_replacement = any(backup.state == "sound" and not backup.holds_erased for backup in backups)
    for backup in backups:
        is_outnumbered = (newer_usable if backup.state == "partial" else newer_sound) >= keep
        if is_outnumbered or (backup.holds_erased and has_replacement):
            doomed.append(backup)
        elif is_usable(backup):
            newer_usable += 1
            if backup.state == "sound":
                newer_sound += 1
    return doomed
