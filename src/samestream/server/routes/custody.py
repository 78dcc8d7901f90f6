"""This module holds the routes for nodes, backups and moves."""

from collections.abc import Iterator

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.settings import Settings
from samestream.core.api.common import Empty
from samestream.core.api.custody import (
    NodeEvent,
    NodeInfo,
    NodeOrderRequest,
    NodesOverview,
    SnapshotRequest,
    StandbyKeys,
    UnlockRequest,
)
from samestream.core.api.work import OrderInfo
from samestream.core.custody import copy_roles
from samestream.core.custody.move_codes import HandoverSlip, MoveTicket
from samestream.core.entries import Origin
from samestream.core.history import entry_text
from samestream.core.text import make_encodable
from samestream.core.timestamps import to_iso_time
from samestream.core.trust import contracts
from samestream.custody import backup_writer
from samestream.errors import SamestreamError, UnapprovedError
from samestream.home import backup_records
from samestream.home.clock import now
from samestream.home.config import Config
from samestream.i18n import tell
from samestream.ledger.store import Ledger
from samestream.resident.custody.backup_schedule import BackupSchedule
from samestream.resident.custody.key_guard import KeyGuard
from samestream.resident.custody.role_keeper import RoleKeeper
from samestream.resident.custody.spare_keeper import SpareKeeper
from samestream.resident.identity.node_identity import NodeIdentity
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.work import work_views
from samestream.resident.work.order_manager import OrderManager
from samestream.server.parts import Reloader
from samestream.server.responses import Download
from samestream.server.route_table import RouteTable

EVENT_KINDS = ("freeze", "handover", "recovery", "archive", "rotation")
MAX_EVENTS = 50
# A snapshot's passphrase is random and cannot be guessed, so little work need go into deriving its key.
SNAPSHOT_WORK_FACTOR = 10

routes = RouteTable("custody")


@routes.add("GET", "/v1/nodes")
async def get_nodes(
    line: OpenLine,
    role_keeper: RoleKeeper,
    backups: BackupSchedule,
    spare_keeper: SpareKeeper,
    identity: NodeIdentity,
    ledger: Ledger,
    writer: LedgerWriter,
    settings: Settings,
    reloader: Reloader,
) -> NodesOverview:
    """Get the nodes that hold the persona, the moves and recoveries that it has been through, and its backups."""
    reloader.reload_config()
    config = settings.config
    events = _list_events(ledger)
    is_primary = role_keeper.role == "primary"
    if ledger.database.is_shared:
        nodes = _list_shared_nodes(ledger, config, is_primary=is_primary)
    else:
        address = config.server.address or None
        nodes = [NodeInfo(identity.node, address, this=True, primary=is_primary, seen_at=to_iso_time(now()))]
    return NodesOverview(
        persona_id=identity.persona_id,
        role=role_keeper.role,
        state=writer.presence_state,
        state_version=copy_roles.state_version_of(ledger.head),
        engine="postgresql" if ledger.database.is_shared else "sqlite",
        nodes=nodes,
        events=events,
        backups=await backups.list_backups(),
        backup_folder=str(backup_records.folder_of(settings.home, config.backup)) if config.backup else None,
        backup_problem=await backups.describe_problem(),
        backing_up=backups.busy,
        problem=str(writer.pause_reason) if writer.pause_reason else None,
        moving_here=role_keeper.is_moving_to(line.device),
        spare_seq=await spare_keeper.copied_seq(),
        spare_problem=spare_keeper.problem or None,
    )


@routes.add("POST", "/v1/backups")
async def start_backup(
    line: OpenLine,
    role_keeper: RoleKeeper,
    backups: BackupSchedule,
    spare_keeper: SpareKeeper,
    identity: NodeIdentity,
    ledger: Ledger,
    writer: LedgerWriter,
    settings: Settings,
    reloader: Reloader,
) -> NodesOverview:
    """Begin a backup into the configured folder. The response does not wait for it."""
    reloader.sync_from_disk()
    backups.start_now()
    return await get_nodes(line, role_keeper, backups, spare_keeper, identity, ledger, writer, settings, reloader)


@routes.add("POST", "/v1/nodes/orders")
async def raise_node_order(
    body: NodeOrderRequest, line: OpenLine, order_manager: OrderManager, settings: Settings, reloader: Reloader
) -> OrderInfo:
    """Raise an order on the persona itself. It waits for the owner's approval, as any order does."""
    reloader.sync_from_disk()
    arguments = {"node": body.node, "device": line.device} if body.node else {}
    origin = Origin("owner", contracts.PRESETS["continuity"])
    order = await order_manager.propose_for_owner(origin, f"persona:{body.action}", arguments)
    return work_views.order_info(order, settings.config)


@routes.add("POST", "/v1/unlock")
async def unlock_line(body: UnlockRequest, line: OpenLine, key_guard: KeyGuard, reloader: Reloader) -> Empty:
    """Give the backup passphrase. For five minutes, this line may then approve what could reach the persona's key."""
    reloader.reload_config()
    key_guard.unlock(line, body.passphrase)
    return Empty()


@routes.add("POST", "/v1/nodes/key", is_public=False)
async def fetch_standby_keys(line: OpenLine, role_keeper: RoleKeeper) -> StandbyKeys:
    """Fetch what this device needs to stand by, once the owner has approved that."""
    return role_keeper.standby_keys_for(line.device)


@routes.add("POST", "/v1/move/snapshot", is_public=False)
async def download_snapshot(
    body: SnapshotRequest, line: OpenLine, role_keeper: RoleKeeper, backups: BackupSchedule, settings: Settings
) -> Download:
    """Download the whole persona as an encrypted backup, once the owner has approved a move to this device."""
    if role_keeper.role != "leaving" or not role_keeper.is_moving_to(line.device):
        raise UnapprovedError("request.unapproved")
    pieces = backup_writer.stream(settings.home, body.passphrase, lambda _: None, SNAPSHOT_WORK_FACTOR)
    return Download(_record_failure(pieces, backups))


@routes.add("POST", "/v1/move/handover", is_public=False)
async def hand_over(body: MoveTicket, line: OpenLine, role_keeper: RoleKeeper, key_guard: KeyGuard) -> HandoverSlip:
    """Hand the persona over to the copy that shows this ticket."""
    if not role_keeper.is_moving_to(line.device):
        key_guard.require_owner(line, "move hand-over")
    return role_keeper.hand_over(body)


@routes.add("DELETE", "/v1/move", is_public=False)
async def cancel_move(role_keeper: RoleKeeper) -> Empty:
    """Call off a move that has begun and has not yet been handed over."""
    role_keeper.cancel_move()
    return Empty()


def _record_failure(pieces: Iterator[bytes], backups: BackupSchedule) -> Iterator[bytes]:
    """Yield the pieces of a snapshot. After a failure, the receiver finds it cut short and asks for the reason."""
    backups.problem = ""
    try:
        yield from pieces
    except SamestreamError as error:
        backups.problem = make_encodable(str(error))


def _list_events(ledger: Ledger) -> list[NodeEvent]:
    """Return the latest events, newest first."""
    return [
        NodeEvent(entry.seq, to_iso_time(entry.at), entry.kind, entry.generation, entry_text.describe(entry))
        for entry in reversed(ledger.last(MAX_EVENTS, EVENT_KINDS))
    ]


def _list_shared_nodes(ledger: Ledger, config: Config, *, is_primary: bool) -> list[NodeInfo]:
    """Return the nodes that have announced themselves in a shared database."""
    # Only a ledger on PostgreSQL needs this, and it is slow to import.
    from samestream.ledger import lease

    nodes = []
    for member, silent_ms, lease_left_ms in lease.list_nodes(ledger.database):
        holds_lease = lease_left_ms is not None  # Only the node that holds the lease answers requests.
        is_silent = silent_ms > 1000 * config.ledger.lease
        node = NodeInfo(
            name=member.name,
            address=member.address or None,
            this=holds_lease,
            primary=holds_lease and is_primary,
            seen_at=to_iso_time(now() - silent_ms),
            lease_seconds=None if lease_left_ms is None else lease_left_ms / 1000,
            problem=_explain_problem(member.problem, is_silent=is_silent),
        )
        nodes.append(node)
    return nodes


def _explain_problem(code: str, *, is_silent: bool) -> str | None:
    """Put into words what ails a node, given the code of the error that it last announced."""
    if is_silent:
        return tell("node.silent")
    if code == "node.old_key":
        return tell("node.needs_key")
    if code:
        return tell("node.ailing")
    return None
