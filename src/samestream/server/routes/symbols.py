"""The routes for shared symbols and the glance."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from samestream.agent.symbols.symbol_commands import find_symbol
from samestream.core.api.common import NameRequest
from samestream.core.api.symbols import GlanceToken
from samestream.core.symbols.lifecycle import glance, published
from samestream.core.symbols.record import SymbolCommand
from samestream.resident.resident import Resident
from samestream.server.guard import as_json, body_of, query_of


class Routes:
    def __init__(self, resident: Resident, outward: str | None) -> None:
        self._resident, self._symbol_store, self._outward = resident, resident.symbol_store, outward

    async def listed(self, request: Request) -> Response:
        form = query_of(request, NameRequest).name
        found = list(self._symbol_store.known.values())
        if form:
            self._resident.sync_from_disk()
            found = [find_symbol(self._symbol_store, form)]
        return as_json([published(life) for life in sorted(found, key=lambda life: -life.events[-1].seq)])

    async def command(self, request: Request) -> Response:
        asked = await body_of(request, SymbolCommand, 16_000)
        self._resident.sync_from_disk()
        return as_json(published(self._resident.symbol_commands.run(asked)))

    async def glance(self, _: Request) -> Response:
        return as_json(glance(self._symbol_store.known.values()))

    async def token(self, request: Request) -> Response:
        line = request.scope["line"]
        token = self._resident.devices.add_glance_token(line.device)
        proxy = self._outward if (self._outward or "").lower().startswith("https://") else None
        return as_json(GlanceToken(token, proxy or self._resident.identity.url))


def routes(resident: Resident, outward: str | None) -> list[Route]:
    mine = Routes(resident, outward)
    return [
        Route("/v1/symbols", mine.listed),
        Route("/v1/symbols", mine.command, methods=["POST"]),
        Route("/v1/glance", mine.glance),
        Route("/v1/glance/tokens", mine.token, methods=["POST"]),
    ]
