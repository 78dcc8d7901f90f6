"""The routes for looking through the history and the bench, and for waiting until either changes."""

import asyncio
from contextlib import suppress

from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from samestream.channels.hub import ChannelHub
from samestream.core.api import history
from samestream.core.api.bench import BenchQuery, DropRequest
from samestream.core.api.status import ChangesQuery, ChangesUpdate
from samestream.errors import HandshakeError, HandshakeNeededError
from samestream.resident.resident import Resident
from samestream.server.guard import as_json, body_of, query_of

PATIENCE = 20  # seconds for which a caller is kept waiting for a change
LOOK = 0.1


class Routes:
    def __init__(self, resident: Resident, hub: ChannelHub) -> None:
        self._resident, self._hub = resident, hub

    async def history(self, request: Request) -> Response:
        asked = query_of(request, history.HistoryQuery)
        snapshot = self._resident.bench_views.snapshot(request.scope["line"], asked)
        return as_json(self._resident.history_pages.page(asked, snapshot))

    async def context(self, request: Request) -> Response:
        await self._resident.reload_models()
        return as_json(self._resident.bench_views.report(request.scope["line"], query_of(request, BenchQuery)))

    async def sizes(self, request: Request) -> Response:
        return as_json(self._resident.bench_views.sizes(request.scope["line"], query_of(request, BenchQuery)))

    async def views(self, _: Request) -> Response:
        return as_json(self._resident.bench_views.choices())

    async def spending(self, _: Request) -> Response:
        self._resident.sync_from_disk()
        return as_json(self._resident.spending.overview())

    async def drop(self, request: Request) -> Response:
        seqs, line = (await body_of(request, DropRequest, 32_000)).seqs, request.scope["line"]
        await self._resident.commands.drop(line, seqs)
        return as_json({})

    async def changes(self, request: Request) -> Response:
        """It looks now and then, so that a turn pays nothing for being watched, and its entries come as one change."""
        resident, line, seen = self._resident, request.scope["line"], query_of(request, ChangesQuery).mark
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE):
                while self._mark() == seen and not resident.inbox.closed and not await request.is_disconnected():
                    await asyncio.sleep(LOOK)
        if line.device in resident.devices.revoked:
            raise HandshakeError("handshake.revoked")
        resident.writer.require("read")
        if resident.inbox.closed:
            raise HandshakeNeededError("handshake.needed")
        await resident.reload_models()
        status = replace(resident.status.for_line(line), channels=self._hub.reached())
        return as_json(
            ChangesUpdate(self._mark(), resident.receipts.for_line(line), status, len(resident.ledger.pending()))
        )

    def _mark(self) -> str:
        resident = self._resident
        return f"{resident.ledger.head.seq}-{resident.writer.presence_state}-{resident.inbox.has_urgent_operation:d}"


def routes(resident: Resident, hub: ChannelHub) -> list[Route]:
    mine = Routes(resident, hub)
    return [
        Route("/v1/history", mine.history),
        Route("/v1/context", mine.context),
        Route("/v1/context/sizes", mine.sizes),
        Route("/v1/context/views", mine.views),
        Route("/v1/drops", mine.drop, methods=["POST"]),
        Route("/v1/spending", mine.spending),
        Route("/v1/changes", mine.changes),
    ]
