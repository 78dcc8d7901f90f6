"""This module holds the routes for the handshake and the hang-up, and for pairing devices and chat apps."""

from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.settings import Settings
from samestream.channels.hub import ChannelHub
from samestream.core.api.common import NameRequest
from samestream.core.api.identity import DeviceInfo, HangUpRequest, HangUpResult, InviteRequest, PairingCode
from samestream.core.identity.handshake import Admission, Hello, Proof, Welcome
from samestream.core.identity.pairing_codes import PAIRING_CODE_SECONDS, make_pairing_code
from samestream.errors import RequestError
from samestream.home.contract_files import require_within_scope
from samestream.resident.channels.chats import Chats
from samestream.resident.custody.role_keeper import RoleKeeper
from samestream.resident.identity.device_revoker import DeviceRevoker
from samestream.resident.identity.devices import Devices
from samestream.resident.identity.lines import Lines
from samestream.resident.identity.node_identity import NodeIdentity
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.identity.receipts import Receipts
from samestream.resident.sleep.settle_timer import SettleTimer
from samestream.resident.trust.lanes import Lanes
from samestream.resident.trust.visit_manager import VisitManager
from samestream.resident.turn.notice_collector import NoticeCollector
from samestream.server.listeners import Listener
from samestream.server.parts import Reloader, ServerAddresses
from samestream.server.queries import LedgerQuery
from samestream.server.responses import to_notices
from samestream.server.route_table import Access, RouteTable

routes = RouteTable("identity")


@routes.add("POST", "/v1/hello", access=Access.ANYONE)
async def begin_handshake(body: Hello, listener: Listener, lines: Lines) -> Welcome:
    """Begin a handshake: the persona proves who it is, and sets the caller a challenge."""
    return lines.welcome(body, listener.name)


@routes.add("POST", "/v1/handshake", access=Access.ANYONE)
async def finish_handshake(
    body: Proof,
    listener: Listener,
    lines: Lines,
    lanes: Lanes,
    chats: Chats,
    receipts: Receipts,
    role_keeper: RoleKeeper,
    writer: LedgerWriter,
    reloader: Reloader,
) -> Admission:
    """Answer the challenge, and get the token of a new line."""
    line = lines.admit(body, listener.name, listener.is_outward)
    is_limited = bool(line.paired.widest)
    if not is_limited:
        # A limited device must not be able to make the resident step down.
        role_keeper.on_generation_seen(body.generation)
    if role_keeper.role == "moved" and listener.is_outward and not body.stay:
        writer.require("write")  # It raises the refusal that says where the persona has gone.

    line.lane = lanes.lane_of(body.lane, line.device if is_limited else 0)
    if body.chat in chats and not is_limited:
        line.chat = body.chat
        line.lane = chats[body.chat].lane

    await reloader.reload_models()  # The receipt names a model.
    node_addresses = role_keeper.node_addresses() if listener.is_outward else ()
    gaps = role_keeper.recovery_gaps(body.generation)
    return Admission(line.token, receipts.for_line(line), widest=line.paired.widest, nodes=node_addresses, gaps=gaps)


@routes.add("DELETE", "/v1/line")
async def hang_up(
    body: HangUpRequest,
    line: OpenLine,
    lines: Lines,
    visit_manager: VisitManager,
    notice_collector: NoticeCollector,
    settle_timer: SettleTimer,
) -> HangUpResult:
    """Hang up, and close the line's own visit if it has one."""
    notices = []
    try:
        # A line that runs a command for a chat only borrows that chat's visit.
        if line.lane and not line.chat:
            line.has_written = True
            visit_manager.end_own_visit(line.lane, "hang_up")
            notices = to_notices(await notice_collector.collect_after_closing(line.lane))
    finally:
        lines.hang_up(line)
    if body.settle:
        settle_timer.settle_now()
    return HangUpResult(notices)


@routes.add("GET", "/v1/devices")
async def list_devices(line: OpenLine, devices: Devices) -> list[DeviceInfo]:
    """List every device that has been paired, the revoked ones too."""
    return devices.list_devices(line.device)


@routes.add("POST", "/v1/devices")
async def invite_device(
    body: InviteRequest,
    line: OpenLine,
    devices: Devices,
    identity: NodeIdentity,
    addresses: ServerAddresses,
    settings: Settings,
    reloader: Reloader,
) -> PairingCode:
    """Make a code with which one new device can pair."""
    if not (addresses.outward or body.browser):
        raise RequestError("request.not_outward")
    if body.contract:
        require_within_scope(body.contract, "contract")
        if body.contract.manner:
            raise RequestError("request.manner")
    reloader.sync_from_disk()
    invitation = replace(body, name=settings.redact(body.name))
    secret = devices.invite(invitation, line.device)
    return PairingCode(make_pairing_code(identity.first_key, secret), PAIRING_CODE_SECONDS, addresses.outward)


@routes.add("DELETE", "/v1/devices/{seq}", query_fields=())
async def revoke_device(
    query: LedgerQuery, line: OpenLine, revoker: DeviceRevoker, devices: Devices
) -> list[DeviceInfo]:
    """Revoke a device and all that it invited, and list the devices."""
    revoker.revoke(query.seq, asking_device=line.device)
    return devices.list_devices(line.device)


@routes.add("POST", "/v1/pairings")
async def pair_chat_app(body: NameRequest, hub: ChannelHub, settings: Settings, reloader: Reloader) -> PairingCode:
    """Make a code that the owner sends in the named chat app, to be known there."""
    reloader.sync_from_disk()
    channel_config = settings.config.channels.configured.get(body.name)
    if not channel_config:
        raise RequestError("request.no_channel", channel=body.name)
    if channel_config.owner is not None:
        raise RequestError("request.has_owner", channel=body.name)
    return PairingCode(hub.directory.make_pairing_code(body.name), PAIRING_CODE_SECONDS)
