from typing import Annotated, Literal

from msgspec import Meta, Struct

from samestream.core.custody.roles import Name, Role
from samestream.core.identity.handshake import StateVersion
from samestream.core.identity.presence import PresenceState


class NodeOrderRequest(Struct, frozen=True):
    """For an order on the persona itself."""

    action: Literal["move", "archive", "rotate_key", "standby"]
    node: Name = ""  # that the asker is on. A move with none goes by file


class SnapshotRequest(Struct, frozen=True):
    passphrase: Annotated[str, Meta(min_length=32, max_length=200)]


class StandbyKeys(Struct, frozen=True):
    """What a standby is given."""

    persona_key: str
    config: str


class NodeInfo(Struct, frozen=True):
    name: str
    address: str | None
    this: bool  # it is the one that answers
    primary: bool
    seen_at: str
    lease_seconds: float | None = None  # that are left. On SQLite the lease is a lock, and has no end
    problem: str | None = None


class BackupInfo(Struct, frozen=True):
    path: str
    at: str
    seq: int
    bytes: int


class NodeEvent(Struct, frozen=True):
    """A move, a recovery, an archiving or a new key."""

    seq: int
    at: str
    kind: str
    generation: int
    text: str


class NodesOverview(Struct, frozen=True):
    persona_id: str
    role: Role
    state: PresenceState
    state_version: StateVersion
    engine: Literal["sqlite", "postgresql"]
    nodes: list[NodeInfo]
    events: list[NodeEvent]  # newest first
    backups: list[BackupInfo]  # newest first
    backup_folder: str | None = None
    backup_problem: str | None = None
    backing_up: bool = False
    problem: str | None = None  # why it does not write
    moving_here: bool = False  # the move that has begun is to the device that asks
