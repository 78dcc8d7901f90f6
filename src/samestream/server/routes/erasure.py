"""This module holds the routes for forgetting and erasing."""

from samestream.agent.erasure.restorer import Restorer
from samestream.core.api.erasure import ErasureRequest, ErasureResult, RestorationRequest, RestorationResult
from samestream.resident.erasure.erasure_queue import ErasureQueue
from samestream.server.parts import Reloader
from samestream.server.route_table import LARGE_BODY_BYTES, RouteTable

routes = RouteTable("erasure")


@routes.add("POST", "/v1/removals", max_body_bytes=LARGE_BODY_BYTES)
async def forget_or_erase(body: ErasureRequest, erasure_queue: ErasureQueue) -> ErasureResult:
    """Forget or erase something. Without `confirm`, only get the plan."""
    return await erasure_queue.run(body)


@routes.add("POST", "/v1/removals/undo")
async def undo_forget(body: RestorationRequest, restorer: Restorer, reloader: Reloader) -> RestorationResult:
    """Undo a forget. What it took can be recalled again, and its lines come back to the notes."""
    reloader.sync_from_disk()
    prepared = restorer.prepare(body.seq)
    restorer.carry_out(prepared)
    return RestorationResult(prepared.forget, len(prepared.entries), [change.path for change in prepared.changes])
