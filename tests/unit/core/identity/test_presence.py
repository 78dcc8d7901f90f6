"""The seven presence states: what each allows, and what changes it."""

import pytest

from samestream.core.identity import presence

ACTS = ["identify", "read", "accept", "write", "ask", "commit"]
CHANGES = ["call", "engage", "rest", "commit", "freeze", "fault", "recover", "archive"]


@pytest.mark.parametrize(
    ("state", "allowed"),
    [
        ("ONLINE_IDLE", ["identify", "read", "accept", "write"]),
        ("HANDSHAKING", ["identify"]),
        ("COOPERATIVE_ACTIVE", ["identify", "read", "accept", "write", "ask"]),
        ("COMMITTING_MEMORY", ["identify", "read", "accept", "write", "commit"]),
        ("MIGRATING", ["identify", "read"]),
        ("RECOVERY_ONLY", ["identify", "read"]),
        ("DORMANT_ARCHIVED", ["identify", "read"]),
    ],
)
def test_each_state_allows_only_its_own_acts(state, allowed):
    assert [act for act in ACTS if presence.allows(state, act)] == allowed


@pytest.mark.parametrize(
    ("state", "moves"),
    [
        (
            "ONLINE_IDLE",
            {
                "call": "HANDSHAKING",
                "engage": "COOPERATIVE_ACTIVE",
                "commit": "COMMITTING_MEMORY",
                "freeze": "MIGRATING",
                "fault": "RECOVERY_ONLY",
                "archive": "DORMANT_ARCHIVED",
            },
        ),
        ("HANDSHAKING", {"rest": "ONLINE_IDLE", "fault": "RECOVERY_ONLY"}),
        (
            "COOPERATIVE_ACTIVE",
            {"rest": "ONLINE_IDLE", "commit": "COMMITTING_MEMORY", "freeze": "MIGRATING", "fault": "RECOVERY_ONLY"},
        ),
        ("COMMITTING_MEMORY", {"rest": "ONLINE_IDLE", "engage": "COOPERATIVE_ACTIVE", "fault": "RECOVERY_ONLY"}),
        ("MIGRATING", {"recover": "ONLINE_IDLE", "archive": "DORMANT_ARCHIVED", "fault": "RECOVERY_ONLY"}),
        ("RECOVERY_ONLY", {"recover": "ONLINE_IDLE", "archive": "DORMANT_ARCHIVED"}),
        ("DORMANT_ARCHIVED", {"recover": "ONLINE_IDLE"}),
    ],
)
def test_the_documented_changes_move_a_state_and_all_others_leave_it_alone(state, moves):
    unchanged = dict.fromkeys(CHANGES, state)
    assert {change: presence.state_after(state, change) for change in CHANGES} == unchanged | moves
