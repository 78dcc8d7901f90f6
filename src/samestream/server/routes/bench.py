"""This module holds the routes for looking at what a model sees, and for taking entries out of its sight."""

from samestream.core.api.bench import BenchChoice, BenchQuery, BenchReport, BenchSizes, DropRequest
from samestream.core.api.common import Empty
from samestream.resident.bench.bench_views import BenchViews
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.turn.owner_commands import OwnerCommands
from samestream.server.parts import Reloader
from samestream.server.route_table import RouteTable

MAX_DROP_BODY_BYTES = 32_000

routes = RouteTable("bench")


async def _reload_models(reloader: Reloader) -> None:
    await reloader.reload_models()


@routes.add("GET", "/v1/context", before=_reload_models)
async def get_bench(query: BenchQuery, line: OpenLine, bench_views: BenchViews) -> BenchReport:
    """Get the request that a model would be sent next, or one that it was sent."""
    return bench_views.report(line, query)


@routes.add("GET", "/v1/context/sizes", is_public=False)
async def get_bench_sizes(query: BenchQuery, line: OpenLine, bench_views: BenchViews) -> BenchSizes:
    """Get the sizes of the latest requests on a bench, or of those around a past one."""
    return bench_views.sizes(line, query)


@routes.add("GET", "/v1/context/views", is_public=False)
async def list_benches(bench_views: BenchViews) -> list[BenchChoice]:
    """List the benches that the owner can look at."""
    return bench_views.choices()


@routes.add("POST", "/v1/drops", is_public=False, max_body_bytes=MAX_DROP_BODY_BYTES)
async def drop_entries(body: DropRequest, line: OpenLine, commands: OwnerCommands) -> Empty:
    """Take entries off the line's bench. They stay in the history."""
    await commands.drop(line, body.seqs)
    return Empty()
