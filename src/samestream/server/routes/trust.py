"""This module holds the routes for granting, renewing and revoking trust contracts."""

from msgspec.structs import replace

from samestream.agent.turn.notices import PendingNotices
from samestream.core.api.trust import TrustInfo, TrustRequest, TrustResult, VisitSelector
from samestream.errors import SamestreamError
from samestream.i18n import Phrase
from samestream.resident.channels.chat_filter import ChatFilter
from samestream.resident.channels.chats import Chats
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.trust.contract_setter import ContractSetter
from samestream.resident.trust.lanes import Lanes
from samestream.resident.trust.visit_manager import VisitManager
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.notice_collector import NoticeCollector
from samestream.server.parts import Reloader
from samestream.server.responses import to_notices
from samestream.server.route_table import RouteTable

MAX_CONTRACT_BODY_BYTES = 8192
STANDING_LANE = 0
NO_LANE = -1  # No lane has this number.

routes = RouteTable("trust")


@routes.add("GET", "/v1/trust")
async def get_trust(line: OpenLine, lanes: Lanes, reloader: Reloader) -> TrustInfo:
    """Get the terms of the line's visit."""
    reloader.sync_from_disk()
    return lanes.describe(line.lane)


@routes.add("POST", "/v1/trust", max_body_bytes=MAX_CONTRACT_BODY_BYTES)
async def grant_trust(
    body: TrustRequest,
    line: OpenLine,
    trust_grants: ContractSetter,
    chats: Chats,
    lanes: Lanes,
    inbox: Inbox,
    notice_collector: NoticeCollector,
    chat_filter: ChatFilter,
    reloader: Reloader,
) -> TrustResult:
    """Put the line, or the standing visit, under a contract."""
    reloader.sync_from_disk()
    closing_lane = _lane_closed_by(body, line)
    device = 0 if line.chat else line.device
    line.lane, released = trust_grants.grant(line.lane, body, device)
    if line.chat:
        chats.record(line.chat, replace(chats[line.chat], lane=line.lane))
    phrases = []
    if body.to != "own":
        phrases = await notice_collector.collect_after_closing(closing_lane, wait=not line.chat)
    if released:
        inbox.wake()
    return _describe_result(lanes, line.lane, line, chat_filter.notices(line.chat, phrases), released)


@routes.add("POST", "/v1/trust/back")
async def go_back_on_record(
    line: OpenLine,
    trust_grants: ContractSetter,
    chats: Chats,
    lanes: Lanes,
    notice_collector: NoticeCollector,
    chat_filter: ChatFilter,
    reloader: Reloader,
) -> TrustResult:
    """Leave `instant` for the contract and the bench that the line had before it."""
    reloader.sync_from_disk()
    closing_lane = line.lane
    line.lane = trust_grants.go_back(line.lane)
    if line.chat:
        chats.record(line.chat, replace(chats[line.chat], lane=line.lane))
    phrases = await notice_collector.collect_after_closing(closing_lane, wait=not line.chat)
    return _describe_result(lanes, line.lane, line, chat_filter.notices(line.chat, phrases), released=[])


@routes.add("POST", "/v1/trust/renew")
async def renew_trust(
    body: VisitSelector,
    line: OpenLine,
    visit_manager: VisitManager,
    lanes: Lanes,
    inbox: Inbox,
    notices: PendingNotices,
    chat_filter: ChatFilter,
    reloader: Reloader,
) -> TrustResult:
    """Start a visit's time and budget again, and let through the messages that it held."""
    reloader.sync_from_disk()
    lane = lanes.lane_of(body.visit) if body.visit else line.lane
    released = visit_manager.renew(lane)
    phrases = notices.take()
    if released:
        inbox.wake()
    return _describe_result(lanes, lane, line, chat_filter.notices(line.chat, phrases), released)


@routes.add("POST", "/v1/trust/revoke")
async def revoke_trust(
    body: VisitSelector,
    line: OpenLine,
    visit_manager: VisitManager,
    lanes: Lanes,
    notice_collector: NoticeCollector,
    chat_filter: ChatFilter,
    reloader: Reloader,
) -> TrustResult:
    """Revoke the trust of one visit, or of all the owner's visits."""
    reloader.sync_from_disk()
    lane = lanes.lane_of(body.visit) if body.visit else line.lane
    revoked_lane = None if body.everywhere else lane
    visit_manager.revoke(revoked_lane)
    phrases = await notice_collector.collect_after_closing(revoked_lane, wait=not line.chat)
    return _describe_result(lanes, lane, line, chat_filter.notices(line.chat, phrases), released=[])


def _lane_closed_by(request: TrustRequest, line: OpenLine) -> int:
    """Return the lane whose visit this grant closes. A line that only leaves the standing visit closes nothing."""
    if request.to == "standing":
        return STANDING_LANE
    if line.lane == STANDING_LANE:
        return NO_LANE
    return line.lane


def _describe_result(
    lanes: Lanes, changed_lane: int, line: OpenLine, phrases: list[Phrase], released: list[int]
) -> TrustResult:
    """Return the terms of the lane that was changed, with all that the owner is told of the change."""
    trust = None
    try:
        trust = lanes.describe(changed_lane)
    except SamestreamError as error:
        # The default contract cannot be read. That does not undo the change, so it is a notice and not a refusal.
        phrases = [*phrases, Phrase("notice.plain", why=error)]
    return TrustResult(trust, to_notices(phrases), lane=line.lane, released=tuple(released))
