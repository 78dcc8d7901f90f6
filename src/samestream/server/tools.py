"""The only routes that a coding tool's device has. They keep to its own visit, and tell it nothing of any other."""

from collections.abc import Awaitable, Callable
from typing import TypeAlias

from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from samestream.core import api, limits
from samestream.mind import lending
from samestream.mind.setting import Setting
from samestream.resident.resident import Resident
from samestream.resident.trust import which
from samestream.server.guard import as_json, body_of
from samestream.words import SamestreamError

Handler: TypeAlias = Callable[[Request], Awaitable[Response]]


class Routes:
    def __init__(self, resident: Resident, send: Handler, events: Handler) -> None:
        self._resident, self._trustee, self._send, self._events = resident, resident.inbox.trustee, send, events

    async def grant(self, request: Request) -> Response:
        asked, line = await body_of(request, api.Trusting, 8192), request.scope["line"]
        self._resident.current()
        if line.lane or asked.to != "own" or not asked.contract:
            raise SamestreamError("request.tool")
        line.lane, line.wrote = self._trustee.lend(line.device, asked.contract), True
        return as_json(api.Trusted(None, [], line.lane))

    async def show(self, request: Request) -> Response:
        return as_json(replace(self._trustee.described(self._lane(request)), others=()))

    async def send(self, request: Request) -> Response:
        self._lane(request)
        return await self._send(request)

    async def events(self, request: Request) -> Response:
        seq = request.path_params["seq"]
        message = self._resident.ledger.get(seq) if seq < 2**62 else None
        if not message or message.actor != "tool" or self._trustee.lane_of(message.visit) != self._lane(request):
            raise SamestreamError("request.no_message", seq=seq)
        return await self._events(request)

    async def recall(self, request: Request) -> Response:
        asked = await body_of(request, api.Search, limits.MESSAGE_BYTES * 8)
        return as_json(lending.found(self._setting(request), asked))

    async def propose(self, request: Request) -> Response:
        offer = await body_of(request, api.Proposal, 16_384)
        return as_json(api.Accepted(lending.proposed(self._setting(request), offer)))

    async def hang_up(self, request: Request) -> Response:
        line = request.scope["line"]
        self._trustee.end([self._trustee.open_in(line.lane)] if line.lane else [], "hang_up")
        self._resident.lines.hang_up(line)
        return as_json(api.Parted())

    async def refuse(self, _: Request) -> Response:
        raise SamestreamError("request.tool")

    def _lane(self, request: Request) -> int:
        if not (lane := request.scope["line"].lane):
            raise SamestreamError("request.tool")
        return int(lane)

    def _setting(self, request: Request) -> Setting:
        self._resident.current()
        seat = self._trustee.seat_for(lane := self._lane(request))
        if seat.stay.held:
            raise SamestreamError("trust.lapsed", which=which(lane))
        return Setting(self._resident.house, seat)


def routes(resident: Resident, send: Handler, events: Handler) -> list[Route]:
    mine = Routes(resident, send, events)
    return [
        Route("/v1/trust", mine.show),
        Route("/v1/trust", mine.grant, methods=["POST"]),
        Route("/v1/messages", mine.send, methods=["POST"]),
        Route("/v1/messages/{seq:int}/events", mine.events),
        Route("/v1/recall", mine.recall, methods=["POST"]),
        Route("/v1/memory/candidates", mine.propose, methods=["POST"]),
        Route("/v1/line", mine.hang_up, methods=["DELETE"]),
        Route("/{rest:path}", mine.refuse, methods=["GET", "POST", "DELETE"]),
    ]
