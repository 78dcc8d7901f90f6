"""The routes for contracts and for the choice of model."""

from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from samestream.core.api.common import NameRequest
from samestream.core.api.models import CrossCheckResult
from samestream.core.api.trust import TrustRequest, TrustResult, VisitSelector
from samestream.core.entries import Opinion
from samestream.errors import SamestreamError
from samestream.i18n import Phrase
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.resident import Resident
from samestream.server.guard import as_json, body_of, notice


class Routes:
    def __init__(self, resident: Resident) -> None:
        self._resident = resident
        self._lanes = resident.lanes
        self._visit_manager = resident.visit_manager
        self._preferences = resident.preferences

    async def show(self, request: Request) -> Response:
        self._resident.sync_from_disk()
        return as_json(self._lanes.describe(request.scope["line"].lane))

    async def grant(self, request: Request) -> Response:
        asked, line = await body_of(request, TrustRequest, 8192), self._line(request)
        left = 0 if asked.to == "standing" else line.lane or -1  # a line that leaves the standing visit closes nothing
        line.lane, released = self._resident.trust_grants.grant(line.lane, asked, 0 if line.chat else line.device)
        if line.chat:
            self._resident.chats.record(line.chat, replace(self._resident.chats[line.chat], lane=line.lane))
        told = (
            await self._resident.notice_collector.collect_after_closing(left, not line.chat)
            if asked.to != "own"
            else []
        )
        return self._outcome(line, line.lane, told, released)

    async def renew(self, request: Request) -> Response:
        visit, line = (await body_of(request, VisitSelector)).visit, self._line(request)
        lane = self._lanes.lane_of(visit) if visit else line.lane
        released = self._visit_manager.renew(lane)
        return self._outcome(line, lane, self._resident.notices.take(), released)

    async def revoke(self, request: Request) -> Response:
        which, line = await body_of(request, VisitSelector), self._line(request)
        lane = self._lanes.lane_of(which.visit) if which.visit else line.lane
        self._visit_manager.revoke(whose := None if which.everywhere else lane)
        return self._outcome(
            line, lane, await self._resident.notice_collector.collect_after_closing(whose, not line.chat), []
        )

    async def models(self, request: Request) -> Response:
        await self._resident.reload_models()
        context = self._resident.contexts.for_lane(request.scope["line"].lane)
        return as_json(self._preferences.list_models(context.live_visit, context.selector))

    async def prefer(self, request: Request) -> Response:
        name, line = (await body_of(request, NameRequest)).name, self._line(request)
        await self._resident.reload_models()
        self._preferences.prefer(self._lanes.preview(line.lane), name)
        return await self.models(request)

    async def cross_check(self, request: Request) -> Response:
        name, line = (await body_of(request, NameRequest)).name, self._line(request)
        await self._resident.reload_models()
        entry = await self._resident.commands.cross_check(line, name and self._preferences.find_role(name))
        assert isinstance(entry.body, Opinion)
        return as_json(CrossCheckResult(entry.seq, entry.cites[1], entry.body.model, entry.body.text))

    def _line(self, request: Request) -> OpenLine:
        self._resident.sync_from_disk()
        line: OpenLine = request.scope["line"]
        return line

    def _outcome(self, line: OpenLine, lane: int, told: list[Phrase], released: list[int]) -> Response:
        trust = None
        if released:
            self._resident.inbox.wake()
        try:
            trust = self._lanes.describe(lane)
        except SamestreamError as error:  # the default cannot be read, which does not undo what was done
            told.append(Phrase("notice.plain", why=error))
        return as_json(TrustResult(trust, list(map(notice, told)), line.lane, tuple(released)))


def routes(resident: Resident) -> list[Route]:
    mine = Routes(resident)
    return [
        Route("/v1/trust", mine.show),
        Route("/v1/trust", mine.grant, methods=["POST"]),
        Route("/v1/trust/renew", mine.renew, methods=["POST"]),
        Route("/v1/trust/revoke", mine.revoke, methods=["POST"]),
        Route("/v1/models", mine.models),
        Route("/v1/models", mine.prefer, methods=["POST"]),
        Route("/v1/crosscheck", mine.cross_check, methods=["POST"]),
    ]
