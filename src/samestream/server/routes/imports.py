"""The routes for importing, and for distilling what was imported."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from samestream.agent.imports.distill_queue import DistillQueue
from samestream.core.api.imports import ImportRequest
from samestream.resident.resident import Resident
from samestream.server.guard import as_json, body_of
from samestream.server.routes.memory import LARGEST


def routes(resident: Resident) -> list[Route]:
    async def listed(_: Request) -> Response:
        resident.sync_from_disk()
        return as_json(resident.imports.list_imports())

    async def add(request: Request) -> Response:
        asked = await body_of(request, ImportRequest, LARGEST)
        resident.sync_from_disk()
        return as_json(resident.imports.add_step(asked))

    def distill_queue(request: Request) -> DistillQueue:
        resident.sync_from_disk()
        return resident.contexts.new(resident.lanes.preview(request.scope["line"].lane)).distill_queue()

    async def cost(request: Request) -> Response:
        return as_json(await distill_queue(request).estimate_cost())

    async def skip(request: Request) -> Response:
        return as_json(await distill_queue(request).skip_batch())

    async def distill(request: Request) -> Response:
        resident.sync_from_disk()
        return as_json(await resident.commands.distill(request.scope["line"]))

    return [
        Route("/v1/imports", listed),
        Route("/v1/imports", add, methods=["POST"]),
        Route("/v1/distill", cost),
        Route("/v1/distill", distill, methods=["POST"]),
        Route("/v1/distill/skip", skip, methods=["POST"]),
    ]
