"""The seven presence states. This one table gives the transitions, the permission checks and the docs' diagram."""

from typing import Literal, NamedTuple, TypeAlias

PresenceState: TypeAlias = Literal[
    "ONLINE_IDLE", "HANDSHAKING", "COOPERATIVE_ACTIVE", "COMMITTING_MEMORY", "MIGRATING", "RECOVERY_ONLY",
    "DORMANT_ARCHIVED",
]  # fmt: skip
Change: TypeAlias = Literal["call", "engage", "rest", "commit", "freeze", "fault", "recover", "archive"]
Act: TypeAlias = Literal["identify", "read", "accept", "write", "ask", "commit"]


class StateRule(NamedTuple):
    allows: set[Act]
    moves: dict[Change, PresenceState]


TABLE: dict[PresenceState, StateRule] = {
    "ONLINE_IDLE": StateRule(
        {"identify", "read", "accept", "write"},
        {
            "call": "HANDSHAKING",
            "engage": "COOPERATIVE_ACTIVE",
            "commit": "COMMITTING_MEMORY",
            "freeze": "MIGRATING",
            "fault": "RECOVERY_ONLY",
            "archive": "DORMANT_ARCHIVED",
        },
    ),
    "HANDSHAKING": StateRule({"identify"}, {"rest": "ONLINE_IDLE", "fault": "RECOVERY_ONLY"}),
    "COOPERATIVE_ACTIVE": StateRule(
        {"identify", "read", "accept", "write", "ask"},
        {"rest": "ONLINE_IDLE", "commit": "COMMITTING_MEMORY", "freeze": "MIGRATING", "fault": "RECOVERY_ONLY"},
    ),
    "COMMITTING_MEMORY": StateRule(
        {"identify", "read", "accept", "write", "commit"},
        {"rest": "ONLINE_IDLE", "engage": "COOPERATIVE_ACTIVE", "fault": "RECOVERY_ONLY"},
    ),
    "MIGRATING": StateRule(
        {"identify", "read"}, {"recover": "ONLINE_IDLE", "archive": "DORMANT_ARCHIVED", "fault": "RECOVERY_ONLY"}
    ),
    "RECOVERY_ONLY": StateRule({"identify", "read"}, {"recover": "ONLINE_IDLE", "archive": "DORMANT_ARCHIVED"}),
    "DORMANT_ARCHIVED": StateRule({"identify", "read"}, {"recover": "ONLINE_IDLE"}),
}


def after(state: PresenceState, change: Change) -> PresenceState:
    """A change that the table does not list leaves the state alone, as a handshake does during a conversation."""
    return TABLE[state].moves.get(change, state)


def allows(state: PresenceState, act: Act) -> bool:
    return act in TABLE[state].allows
