"""The API's types for nodes, backups and moves."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from samestream.core.custody.copy_roles import Role
from samestream.core.custody.move_codes import NodeName
from samestream.core.identity.handshake import StateVersion
from samestream.core.identity.presence import PresenceState


class NodeOrderRequest(Struct, frozen=True):
    """This asks for an order on the persona itself.

    `node` names the machine that the caller is on. A move that names none goes by file.
    """

    action: Literal["move", "archive", "rotate_key", "standby"]
    node: NodeName = ""


class UnlockRequest(Struct, frozen=True):
    """The backup passphrase, as the persona's machine has it."""

    passphrase: str


class SnapshotRequest(Struct, frozen=True):
    """The random passphrase with which to encrypt a snapshot."""

    passphrase: Annotated[str, Meta(min_length=32, max_length=200)]


class StandbyKeys(Struct, frozen=True):
    """What a node needs to stand by: the text of the persona's key file, and that of the config."""

    persona_key: str
    config: str


class NodeInfo(Struct, frozen=True):
    """A machine that holds the persona, or that stands by to.

    `this` marks the node that answers. `lease_seconds` is what is left of its lease. It is null on SQLite, where the
    lease is a lock that has no end.
    """

    name: str
    address: str | None
    this: bool
    primary: bool
    seen_at: str
    lease_seconds: float | None = None
    problem: str | None = None


class BackupInfo(Struct, frozen=True):
    """A backup in the configured folder. It holds the ledger up to `seq`.

    `state` is what reading it found at `checked_at`, and is `unchecked` if the file is new or has changed since. A
    `partial` one opens, but lacks something that could not be read in the home. One that `holds_erased` may have text
    that was erased after it was made, and is deleted as soon as a new one has been read back.
    """

    path: str
    at: str
    seq: int
    bytes: int
    state: Literal["sound", "partial", "damaged", "unchecked"] = "unchecked"
    checked_at: str | None = None
    problem: str | None = None
    holds_erased: bool = False


class NodeEvent(Struct, frozen=True):
    """A move, a recovery, an archiving or a new key."""

    seq: int
    at: str
    kind: str
    generation: int
    text: str


class NodesOverview(Struct, frozen=True):
    """Where the persona is, and how it is kept safe.

    `events` and `backups` have the newest first. `problem` says why this node does not write. `moving_here` says that
    the move which has begun is to the device that asks. `spare_seq` is the last sound entry of the spare copy in the
    home, and is null on PostgreSQL.
    """

    persona_id: str
    role: Role
    state: PresenceState
    state_version: StateVersion
    engine: Literal["sqlite", "postgresql"]
    nodes: list[NodeInfo]
    events: list[NodeEvent]
    backups: list[BackupInfo]
    backup_folder: str | None = None
    backup_problem: str | None = None
    backing_up: bool = False
    problem: str | None = None
    moving_here: bool = False
    spare_seq: int | None = None
    spare_problem: str | None = None
