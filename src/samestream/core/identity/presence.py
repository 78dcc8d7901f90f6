"""This module holds the seven presence states of the resident, and what each allows.

One table gives the transitions, the permission checks and the diagram in the docs, so that they cannot drift apart.
"""

from typing import Literal, NamedTuple, TypeAlias

PresenceState: TypeAlias = Literal[
    "ONLINE_IDLE", "HANDSHAKING", "COOPERATIVE_ACTIVE", "COMMITTING_MEMORY", "MIGRATING", "RECOVERY_ONLY",
    "DORMANT_ARCHIVED",
]  # fmt: skip
Change: TypeAlias = Literal["call", "engage", "rest", "commit", "freeze", "fault", "recover", "archive"]
# To "identify" is to answer a handshake. To "accept" is to store a message, to "ask" to send a request to a model, and
# to "commit" to change memory. To "write" is to append any other entry.
Act: TypeAlias = Literal["identify", "read", "accept", "write", "ask", "commit"]


class StateRule(NamedTuple):
    """This says what one state allows, and to which state each change leads from it."""

    allows: set[Act]
    moves: dict[Change, PresenceState]


TABLE: dict[PresenceState, StateRule] = {
    "ONLINE_IDLE": StateRule(
        allows={"identify", "read", "accept", "write"},
        moves={
            "call": "HANDSHAKING",
            "engage": "COOPERATIVE_ACTIVE",
            "commit": "COMMITTING_MEMORY",
            "freeze": "MIGRATING",
            "fault": "RECOVERY_ONLY",
            "archive": "DORMANT_ARCHIVED",
        },
    ),
    "HANDSHAKING": StateRule(allows={"identify"}, moves={"rest": "ONLINE_IDLE", "fault": "RECOVERY_ONLY"}),
    "COOPERATIVE_ACTIVE": StateRule(
        allows={"identify", "read", "accept", "write", "ask"},
        moves={"rest": "ONLINE_IDLE", "commit": "COMMITTING_MEMORY", "freeze": "MIGRATING", "fault": "RECOVERY_ONLY"},
    ),
    "COMMITTING_MEMORY": StateRule(
        allows={"identify", "read", "accept", "write", "commit"},
        moves={"rest": "ONLINE_IDLE", "engage": "COOPERATIVE_ACTIVE", "fault": "RECOVERY_ONLY"},
    ),
    "MIGRATING": StateRule(
        allows={"identify", "read"},
        moves={"recover": "ONLINE_IDLE", "archive": "DORMANT_ARCHIVED", "fault": "RECOVERY_ONLY"},
    ),
    "RECOVERY_ONLY": StateRule(
        allows={"identify", "read"}, moves={"recover": "ONLINE_IDLE", "archive": "DORMANT_ARCHIVED"}
    ),
    "DORMANT_ARCHIVED": StateRule(allows={"identify", "read"}, moves={"recover": "ONLINE_IDLE"}),
}


def state_after(state: PresenceState, change: Change) -> PresenceState:
    """Return the state after a change.

    A change that the table does not list leaves the state alone. So a handshake does not disturb a conversation.
    """
    return TABLE[state].moves.get(change, state)


def allows(state: PresenceState, act: Act) -> bool:
    return act in TABLE[state].allows
