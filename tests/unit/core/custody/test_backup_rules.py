"""Which scheduled backups may hold erased text, and which are deleted."""

import pytest

from samestream.core.api.custody import BackupInfo
from samestream.core.custody.backup_rules import has_erased_entry, surplus
from samestream.core.entries import Erase
from support.entry_builders import entry


@pytest.mark.parametrize(("seq", "expected"), [(39, False), (40, True), (49, True), (50, False)])
def test_a_backup_holds_what_an_erase_took_only_if_it_was_made_in_between(seq, expected):
    assert has_erased_entry(seq, [entry(50, Erase(), actor="owner", cites=[40, 45])]) == expected


@pytest.mark.parametrize(
    ("states", "keep", "doomed"),
    [
        ("sound sound sound", 2, [2]),
        ("damaged damaged sound", 1, []),
        ("unchecked sound", 1, []),
        ("partial partial sound", 1, [1]),
        ("sound damaged partial sound", 1, [1, 2, 3]),
        ("sound sound! damaged!", 7, [1, 2]),
        ("partial sound!", 7, []),
        ("sound! sound!", 7, []),
        ("sound sound! sound sound", 2, [1, 3]),
    ],
)
def test_only_a_sound_backup_takes_the_place_of_a_sound_one(states, keep, doomed):
    """The states are given newest first, and one with a ! holds erased text."""
    backups = [
        BackupInfo(str(number), "", 1, 1, state.rstrip("!"), holds_erased=state.endswith("!"))
        for number, state in enumerate(states.split())
    ]
    assert [int(backup.path) for backup in surplus(backups, keep)] == doomed
