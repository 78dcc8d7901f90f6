"""The routes for importing, and for distilling what was imported."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from samestream.agent.imports import distiller
from samestream.agent.models.requester import ModelRequester
from samestream.agent.visit_context import VisitContext
from samestream.core.api.imports import ImportRequest
from samestream.resident.imports import import_steps
from samestream.resident.resident import Resident
from samestream.server.guard import as_json, body_of
from samestream.server.routes.memory import LARGEST


def routes(resident: Resident) -> list[Route]:
    async def listed(_: Request) -> Response:
        return as_json(import_steps.listed(resident.current()))

    async def add(request: Request) -> Response:
        asked = await body_of(request, ImportRequest, LARGEST)
        return as_json(import_steps.take(resident.current(), asked))

    def spare_asker(request: Request) -> ModelRequester:
        resident.current()
        return ModelRequester(
            VisitContext(resident.services, resident.requester(request.scope["line"]).context.live_visit)
        )

    async def cost(request: Request) -> Response:
        return as_json(await distiller.cost(spare_asker(request)))

    async def skip(request: Request) -> Response:
        return as_json(await distiller.skip(spare_asker(request)))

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
