"""This module holds the only routes that a limited device has. They tell it nothing of any visit but its own."""

from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response

from samestream.agent.memory.coding_tools import CodingToolMemory
from samestream.core.api.common import Empty
from samestream.core.api.identity import HangUpResult
from samestream.core.api.memory import FactProposal
from samestream.core.api.recall import Hit, RecallRequest
from samestream.core.api.status import Status
from samestream.core.api.trust import TrustInfo, TrustRequest, TrustResult
from samestream.core.api.turn import FileUpload, MessageAccepted, MessageRequest
from samestream.errors import NotFoundError, VisitLapsedError
from samestream.ledger.store import Ledger
from samestream.ledger.visits import visit_state_of
from samestream.resident.identity.devices import limited_device_error
from samestream.resident.identity.lines import Lines
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.status import StatusReporter
from samestream.resident.trust.contract_setter import ContractSetter
from samestream.resident.trust.lanes import Lanes, lane_argument
from samestream.resident.trust.visit_manager import VisitManager
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.visit_contexts import VisitContexts
from samestream.server.listeners import Listener
from samestream.server.parts import MessageAcceptor, Reloader
from samestream.server.queries import LedgerQuery
from samestream.server.responses import Accepted
from samestream.server.route_table import LARGE_BODY_BYTES, Access, RouteTable
from samestream.server.routes import turn
from samestream.server.routes.trust import MAX_CONTRACT_BODY_BYTES
from samestream.server.turn_streams import EventStream, TurnStreams

MAX_PROPOSAL_BODY_BYTES = 16_384
SEQ_BOUND = 2**62  # The database cannot be asked for a number that is much larger.

routes = RouteTable("limited devices")


async def refuse(request: Request) -> Response:
    """Answer every request that is for none of these routes."""
    line: OpenLine = request.scope["line"]
    raise limited_device_error(line.paired)


# These checks run before the body or the query is read.


async def _require_visit(line: OpenLine) -> None:
    _own_lane(line)


async def _require_own_message(request: Request, line: OpenLine, ledger: Ledger) -> None:
    """Answer as if there were no such message, unless it is of the visit that this line is in."""
    seq = request.path_params["seq"]
    lane = _lane_of_own_entry(ledger, seq, line.device)
    if lane is None or lane != _own_lane(line):
        raise NotFoundError("request.no_message", seq=seq)


async def _require_own_file(request: Request, line: OpenLine, ledger: Ledger) -> None:
    """Answer as if there were no such file, unless it is of one of this device's visits."""
    seq = request.path_params["seq"]
    if _lane_of_own_entry(ledger, seq, line.device) is None:
        raise NotFoundError("request.no_file", seq=seq)


@routes.add("GET", "/v1/trust", access=Access.LIMITED)
async def get_own_trust(line: OpenLine, lanes: Lanes) -> TrustInfo:
    """Get the terms of the device's own visit."""
    return _describe_alone(lanes, _own_lane(line))


@routes.add("POST", "/v1/trust", access=Access.LIMITED, max_body_bytes=MAX_CONTRACT_BODY_BYTES)
async def open_own_visit(
    body: TrustRequest, line: OpenLine, trust_grants: ContractSetter, lanes: Lanes, reloader: Reloader
) -> TrustResult:
    """Open the device's own visit, which it must do first. The contract is by default the widest that it may have.

    It cannot change the standing visit, and a coding tool cannot change the visit that its line already has.
    """
    reloader.sync_from_disk()
    if body.to == "standing" or (line.lane and line.paired.tool):
        raise limited_device_error(line.paired)
    contract = body.contract or line.paired.widest
    assert contract  # Every limited device has a widest contract.
    line.lane = trust_grants.grant_to_limited(line.lane, line.device, line.paired, contract)
    return TrustResult(_describe_alone(lanes, line.lane), notices=[], lane=line.lane)


@routes.add(
    "POST",
    "/v1/messages",
    access=Access.LIMITED,
    before=_require_visit,
    max_body_bytes=turn.MAX_MESSAGE_BODY_BYTES,
    max_tool_body_bytes=turn.MAX_TEXT_BODY_BYTES,
)
async def send_own_message(
    body: MessageRequest, line: OpenLine, acceptor: MessageAcceptor
) -> Accepted[MessageAccepted]:
    """Send a message in the device's own visit. The response is never a stream, and a coding tool may send no files."""
    # The key may be that of someone else's message, and a stream would then show that message's turn.
    return Accepted(MessageAccepted(await turn.accept_message(body, line, acceptor)))


@routes.add("GET", "/v1/messages/{seq:int}/events", access=Access.LIMITED, before=_require_own_message, query_fields=())
async def follow_own_turn(
    query: LedgerQuery, line: OpenLine, listener: Listener, ledger: Ledger, inbox: Inbox, streams: TurnStreams
) -> EventStream:
    """Follow the turn that takes a message of the line's own visit."""
    return await turn.follow_turn(query, line, listener, ledger, inbox, streams)


@routes.add("GET", "/v1/files/{seq:int}", access=Access.LIMITED, before=_require_own_file, query_fields=("small",))
async def get_own_file(query: LedgerQuery, ledger: Ledger) -> FileUpload:
    """Fetch a file of one of the device's own visits."""
    return await turn.get_file(query, ledger)


@routes.add("GET", "/v1/status", access=Access.LIMITED)
async def get_own_status(line: OpenLine, reporter: StatusReporter, lanes: Lanes) -> Status:
    """Get a status that tells nothing of other visits. A coding tool is refused."""
    _refuse_coding_tool(line)
    full = reporter.for_line(line)
    status = Status(full.persona_id, full.node, full.state, epoch=full.epoch, seq=full.seq, model=full.model)
    if not line.lane:
        return status
    return replace(status, bench_tokens=full.bench_tokens, window=full.window, trust=_describe_alone(lanes, line.lane))


@routes.add("POST", "/v1/interrupt", access=Access.LIMITED)
async def interrupt_own_turn(line: OpenLine, inbox: Inbox) -> Empty:
    """Stop the running turn, if this line began it. A coding tool is refused."""
    _refuse_coding_tool(line)
    inbox.interrupt(line.id)
    return Empty()


@routes.add("POST", "/v1/recall", access=Access.LIMITED, max_body_bytes=LARGE_BODY_BYTES)
async def search_within_contract(
    body: RecallRequest, line: OpenLine, visit_manager: VisitManager, contexts: VisitContexts, reloader: Reloader
) -> list[Hit]:
    """Search as much as the contract of the device's visit allows."""
    reloader.sync_from_disk()
    return await _memory_of_own_visit(line, visit_manager, contexts).search(body)


@routes.add("POST", "/v1/memory/candidates", access=Access.LIMITED, max_body_bytes=MAX_PROPOSAL_BODY_BYTES)
async def propose_fact(
    body: FactProposal, line: OpenLine, visit_manager: VisitManager, contexts: VisitContexts, reloader: Reloader
) -> MessageAccepted:
    """Propose a fact for a note, and get the seq of the candidate. It waits for the owner's decision."""
    reloader.sync_from_disk()
    return MessageAccepted(_memory_of_own_visit(line, visit_manager, contexts).propose(body))


@routes.add("DELETE", "/v1/line", access=Access.LIMITED)
async def hang_up_own_line(line: OpenLine, visit_manager: VisitManager, lines: Lines) -> HangUpResult:
    """Hang up, and close the line's own visit. There are never any notices."""
    visit_manager.end_own_visit(line.lane, "hang_up")
    lines.hang_up(line)
    return HangUpResult()


def _own_lane(line: OpenLine) -> int:
    """Return the line's lane. A device that has opened no visit is refused, since its lane 0 is the owner's."""
    if not line.lane:
        raise limited_device_error(line.paired)
    return line.lane


def _refuse_coding_tool(line: OpenLine) -> None:
    if line.paired.tool:
        raise limited_device_error(line.paired)


def _describe_alone(lanes: Lanes, lane: int) -> TrustInfo:
    return replace(lanes.describe(lane), others=())


def _lane_of_own_entry(ledger: Ledger, seq: int, device: int) -> int | None:
    """Return the lane of an entry, or None unless it is of one of this device's visits and has not been forgotten."""
    if seq >= SEQ_BOUND or ledger.forgotten_among([seq]):
        return None
    entry = ledger.get(seq)
    if not entry:
        return None
    visit_state = visit_state_of(ledger, entry.visit)
    if not visit_state or visit_state.terms.device != device:
        return None
    return visit_state.terms.lane


def _memory_of_own_visit(line: OpenLine, visit_manager: VisitManager, contexts: VisitContexts) -> CodingToolMemory:
    """Return the memory as the line's visit may use it. A visit whose contract has run out may use none."""
    lane = _own_lane(line)
    live_visit = visit_manager.ensure_visit(lane)
    if live_visit.state.held:
        raise VisitLapsedError("trust.lapsed", which=lane_argument(lane))
    return contexts.new(live_visit).coding_tool_memory()
