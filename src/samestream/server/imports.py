"""The routes for importing, and for distilling what was imported."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from samestream.core.imports import Importing
from samestream.mind import distilling
from samestream.mind.asking import Asker
from samestream.mind.setting import Setting
from samestream.resident import imports
from samestream.resident.resident import Resident
from samestream.server.guard import as_json, body_of
from samestream.server.memory import LARGEST


def routes(resident: Resident) -> list[Route]:
    async def listed(_: Request) -> Response:
        return as_json(imports.listed(resident.current()))

    async def add(request: Request) -> Response:
        asked = await body_of(request, Importing, LARGEST)
        return as_json(imports.take(resident.current(), asked))

    def spare_asker(request: Request) -> Asker:
        resident.current()
        return Asker(Setting(resident.house, resident.asker(request.scope["line"]).setting.seat))

    async def cost(request: Request) -> Response:
        return as_json(await distilling.cost(spare_asker(request)))

    async def skip(request: Request) -> Response:
        return as_json(await distilling.skip(spare_asker(request)))

    async def distill(request: Request) -> Response:
        resident.current()
        return as_json(await resident.commands.distill(request.scope["line"]))

    return [
        Route("/v1/imports", listed),
        Route("/v1/imports", add, methods=["POST"]),
        Route("/v1/distill", cost),
        Route("/v1/distill", distill, methods=["POST"]),
        Route("/v1/distill/skip", skip, methods=["POST"]),
    ]
