"""The only routes that a limited device has. They keep to its own visit, and tell it nothing of any other."""

from collections.abc import Awaitable, Callable
from typing import TypeAlias

from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from samestream.agent.memory.coding_tools import CodingToolMemory
from samestream.core import limits
from samestream.core.api import turn
from samestream.core.api.identity import HangUpResult
from samestream.core.api.memory import FactProposal
from samestream.core.api.recall import RecallRequest
from samestream.core.api.status import Status
from samestream.core.api.trust import TrustInfo, TrustRequest, TrustResult
from samestream.errors import NotFoundError, VisitLapsedError, error_for
from samestream.ledger import benches
from samestream.resident.identity.devices import refusal_of
from samestream.resident.resident import Resident
from samestream.resident.trust.lanes import lane_argument
from samestream.server.guard import as_json, body_of

Handler: TypeAlias = Callable[[Request], Awaitable[Response]]
Accept: TypeAlias = Callable[[Request], Awaitable[int]]


class Routes:
    def __init__(self, resident: Resident, accept: Accept, events: Handler, file: Handler) -> None:
        self._resident = resident
        self._accept, self._events, self._file = accept, events, file

    async def grant(self, request: Request) -> Response:
        asked, line = await body_of(request, TrustRequest, 8192), request.scope["line"]
        self._resident.sync_from_disk()
        if asked.to == "standing" or (line.lane and line.paired.tool):
            raise refusal_of(line.paired)
        contract = asked.contract or line.paired.widest
        line.lane = self._resident.trust_grants.grant_to_limited(line.lane, line.device, line.paired, contract)
        return as_json(TrustResult(self._described(line.lane), [], line.lane))

    async def status(self, request: Request) -> Response:
        line = request.scope["line"]
        if line.paired.tool:
            raise refusal_of(line.paired)
        whole = self._resident.status.for_line(line)
        little = Status(whole.persona_id, whole.node, whole.state, epoch=whole.epoch, seq=whole.seq, model=whole.model)
        if line.lane:
            little = replace(
                little, bench_tokens=whole.bench_tokens, window=whole.window, trust=self._described(line.lane)
            )
        return as_json(little)

    async def show(self, request: Request) -> Response:
        return as_json(self._described(self._lane(request)))

    async def send(self, request: Request) -> Response:
        """It never streams, since the key may be that of another's message."""
        self._lane(request)
        return as_json(turn.MessageAccepted(await self._accept(request)), 202)

    async def events(self, request: Request) -> Response:
        if self._own(request, "request.no_message") != self._lane(request):
            raise NotFoundError("request.no_message", seq=request.path_params["seq"])
        return await self._events(request)

    async def file(self, request: Request) -> Response:
        self._own(request, "request.no_file")
        return await self._file(request)

    async def interrupt(self, request: Request) -> Response:
        if (line := request.scope["line"]).paired.tool:
            raise refusal_of(line.paired)
        self._resident.inbox.interrupt(line.id)
        return as_json({})

    async def recall(self, request: Request) -> Response:
        asked = await body_of(request, RecallRequest, limits.MESSAGE_BYTES * 8)
        return as_json(self._memory(request).search(asked))

    async def propose(self, request: Request) -> Response:
        offer = await body_of(request, FactProposal, 16_384)
        return as_json(turn.MessageAccepted(self._memory(request).propose(offer)))

    async def hang_up(self, request: Request) -> Response:
        line = request.scope["line"]
        self._resident.visit_manager.end_own_visit(line.lane, "hang_up")
        self._resident.lines.hang_up(line)
        return as_json(HangUpResult())

    async def refuse(self, request: Request) -> Response:
        raise refusal_of(request.scope["line"].paired)

    def _described(self, lane: int) -> TrustInfo:
        return replace(self._resident.lanes.describe(lane), others=())

    def _own(self, request: Request, code: str) -> int:
        """Gives the lane of the entry, which must be one of this device's."""
        ledger, seq = self._resident.ledger, request.path_params["seq"]
        entry = ledger.get(seq) if seq < 2**62 and not ledger.forgotten([seq]) else None
        visit_state = entry and benches.visit_state_of(ledger, entry.visit)
        if not visit_state or visit_state.terms.device != request.scope["line"].device:
            raise error_for(code, seq=seq)
        return visit_state.terms.lane

    def _lane(self, request: Request) -> int:
        if not (lane := request.scope["line"].lane):
            raise refusal_of(request.scope["line"].paired)
        return int(lane)

    def _memory(self, request: Request) -> CodingToolMemory:
        self._resident.sync_from_disk()
        lane = self._lane(request)
        live_visit = self._resident.visit_manager.ensure_visit(lane)
        if live_visit.state.held:
            raise VisitLapsedError("trust.lapsed", which=lane_argument(lane))
        return self._resident.contexts.new(live_visit).coding_tool_memory()


def routes(resident: Resident, accept: Accept, events: Handler, file: Handler) -> list[Route]:
    mine = Routes(resident, accept, events, file)
    return [
        Route("/v1/trust", mine.show),
        Route("/v1/trust", mine.grant, methods=["POST"]),
        Route("/v1/messages", mine.send, methods=["POST"]),
        Route("/v1/messages/{seq:int}/events", mine.events),
        Route("/v1/files/{seq:int}", mine.file),
        Route("/v1/status", mine.status),
        Route("/v1/interrupt", mine.interrupt, methods=["POST"]),
        Route("/v1/recall", mine.recall, methods=["POST"]),
        Route("/v1/memory/candidates", mine.propose, methods=["POST"]),
        Route("/v1/line", mine.hang_up, methods=["DELETE"]),
        Route("/{rest:path}", mine.refuse, methods=["GET", "POST", "DELETE"]),
    ]
