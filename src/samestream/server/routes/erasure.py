"""This module holds the route for forgetting and erasing."""

from samestream.core.api.erasure import ErasureRequest, ErasureResult
from samestream.resident.erasure.erasure_queue import ErasureQueue
from samestream.server.route_table import LARGE_BODY_BYTES, RouteTable

routes = RouteTable("erasure")


@routes.add("POST", "/v1/removals", max_body_bytes=LARGE_BODY_BYTES)
async def forget_or_erase(body: ErasureRequest, erasure_queue: ErasureQueue) -> ErasureResult:
    """Forget or erase something. Without `confirm`, only get the plan."""
    return await erasure_queue.run(body)
