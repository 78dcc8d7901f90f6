"""This module holds the routes for forgetting and erasing."""

from samestream.agent.erasure.restorer import Restorer
from samestream.agent.live_updates import Emit
from samestream.core.api.erasure import ErasureRequest, ErasureResult, RestorationRequest, RestorationResult
from samestream.resident.erasure.erasure_queue import ErasureQueue
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.operations import Operation
from samestream.server.parts import Reloader
from samestream.server.route_table import LARGE_BODY_BYTES, RouteTable

routes = RouteTable("erasure")


@routes.add("POST", "/v1/removals", max_body_bytes=LARGE_BODY_BYTES)
async def forget_or_erase(body: ErasureRequest, erasure_queue: ErasureQueue) -> ErasureResult:
    """Forget or erase something. Without `confirm`, only get the plan."""
    return await erasure_queue.run(body)


@routes.add("POST", "/v1/removals/undo")
async def undo_forget(
    body: RestorationRequest, restorer: Restorer, reloader: Reloader, inbox: Inbox
) -> RestorationResult:
    """Undo a forget. What it took is in the model's reach again, and its lines come back to the notes."""
    results = []

    async def work(_: Emit) -> None:
        reloader.sync_from_disk()
        prepared = restorer.prepare(body.seq)
        restorer.carry_out(prepared)
        paths = [change.path for change in prepared.changes]
        results.append(RestorationResult(prepared.forget, len(prepared.entries), paths, prepared.erased_count))

    await inbox.add(Operation(work)).wait()  # It changes the bench, and so must not come in the middle of a turn.
    return results[0]
