"""The routes for contracts and for the choice of model."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from samestream.core import api
from samestream.core.entries import Draft, Opinion, Preference
from samestream.resident.lines import OpenLine
from samestream.resident.resident import Resident
from samestream.server.guard import as_json, body_of
from samestream.words import SamestreamError, Words


class Routes:
    def __init__(self, resident: Resident) -> None:
        self._resident, self._trustee = resident, resident.inbox.trustee

    async def show(self, request: Request) -> Response:
        self._resident.current()
        return as_json(self._trustee.described(request.scope["line"].lane))

    async def grant(self, request: Request) -> Response:
        asked, line = await body_of(request, api.Trusting, 8192), self._writing(request)
        held, seat = self._held(line), self._trustee.open_in(line.lane)
        line.lane = self._trustee.grant(line.lane, asked)
        if held and seat and seat.stay.is_void:
            held = []
            self._resident.stream.news.add(Words("trust.unsent"))
        return await self._outcome(line, held, tell=asked.to != "own")

    async def renew(self, request: Request) -> Response:
        held = self._held(line := self._writing(request))
        self._trustee.renew(line.lane)
        return await self._outcome(line, held)

    async def revoke(self, request: Request) -> Response:
        everywhere = (await body_of(request, api.Revoking)).everywhere
        line = self._writing(request)
        self._trustee.revoke(None if everywhere else line.lane)
        return await self._outcome(line, [])

    async def models(self, request: Request) -> Response:
        resident = self._resident
        await resident.refresh()
        choice = resident.asker(request.scope["line"]).setting.upcoming()
        reasons, targets = dict([choice]), {name: model.target for name, model in resident.house.models.items()}
        return as_json(
            [api.Offered(name, t.model, t.local, t.window, reasons.get(name)) for name, t in targets.items()]
        )

    async def prefer(self, request: Request) -> Response:
        name, line = (await body_of(request, api.Named)).name, self._writing(request)
        role = self._role(name) if name else None
        setting = self._resident.asker(line).setting
        if role and setting.contract.local_only and not setting.config.offered[role].is_local:
            raise SamestreamError("request.not_local", name=role)
        self._resident.stream.main.append(Draft(Preference(line.lane, role), "owner"))
        self._resident.house.preferred[line.lane] = role
        return await self.models(request)

    async def cross_check(self, request: Request) -> Response:
        name, line = (await body_of(request, api.Named)).name, self._writing(request)
        entry = await self._resident.rest.cross_check(line.lane, name and self._role(name))
        assert isinstance(entry.body, Opinion)
        return as_json(api.Checked(entry.seq, entry.cites[1], entry.body.model, entry.body.text))

    def _role(self, name: str) -> str:
        """By its name in the config, or by the model's own."""
        offered = self._resident.house.config.offered
        found = [role for role, model in offered.items() if name.lower() in (role.lower(), (model.model or "").lower())]
        if name not in offered and len(found) != 1:
            raise SamestreamError("request.no_model", names=", ".join(offered))
        return name if name in offered else found[0]

    def _writing(self, request: Request) -> OpenLine:
        self._resident.current()
        line: OpenLine = request.scope["line"]
        line.wrote = True
        return line

    def _held(self, line: OpenLine) -> list[int]:
        seat = self._trustee.open_in(line.lane)
        return [m.seq for m in seat.bench.queued if m.visit == seat.view.visit] if seat and seat.stay.held else []

    async def _outcome(self, line: OpenLine, held: list[int], tell: bool = True) -> Response:
        resident = self._resident
        if tell:
            await resident.inbox.closings()
        told = [api.Notice(words.code, str(words)) for words in (resident.stream.news.take() if tell else ())]
        if held:
            resident.inbox.wake()
        try:
            trust = self._trustee.described(line.lane)
        except SamestreamError as error:  # the default cannot be read, which does not undo what was done
            return as_json(api.Trusted(None, [*told, api.Notice(error.code, str(error))], line.lane))
        return as_json(api.Trusted(trust, told, line.lane, tuple(held)))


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
