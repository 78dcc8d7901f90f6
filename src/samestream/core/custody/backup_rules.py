"""This module decides which scheduled backups may hold erased text, and which are to be deleted."""

from collections.abc import Sequence

from samestream.core.api.custody import BackupInfo
from samestream.core.entries import Header


def may_hold_erased(generation: int, seq: int, erases: Sequence[Header]) -> bool:
    """Return whether a backup of this state may hold what one of these erases took. An unknown generation is 0.

    The owner's erase also changes files, so it concerns every earlier backup. The erase that closes a visit concerns
    only those that were made while the visit was open.
    """
    for erase in erases:
        is_later = (erase.generation, erase.seq) > (generation or erase.generation, seq)
        if is_later and (erase.actor == "owner" or any(cite <= seq for cite in erase.cites)):
            return True
    return False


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
