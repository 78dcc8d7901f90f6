"""Which scheduled backups may hold erased text, and which are deleted."""

import pytest

from samestream.core.api.custody import BackupInfo
from samestream.core.custody.backup_rules import may_hold_erased, surplus
from samestream.core.entries import Erase
from support.entry_builders import entry

BY_OWNER = entry(50, Erase(), actor="owner", cites=[40], generation=2)
OF_A_VISIT = entry(50, Erase(), cites=[40, 45], generation=2)


@pytest.mark.parametrize(
    ("generation", "seq", "erase", "expected"),
    [
        (2, 49, BY_OWNER, True),
        (2, 10, BY_OWNER, True),
        (2, 50, BY_OWNER, False),
        (1, 900, BY_OWNER, True),
        (0, 49, BY_OWNER, True),
        (0, 50, BY_OWNER, False),
        (2, 39, OF_A_VISIT, False),
        (2, 40, OF_A_VISIT, True),
        (2, 50, OF_A_VISIT, False),
    ],
)
def test_a_backup_may_hold_what_a_later_erase_took(generation, seq, erase, expected):
    assert may_hold_erased(generation, seq, [erase]) == expected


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
