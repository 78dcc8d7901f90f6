"""This module holds the routes for importing, and for distilling notes from what was imported."""

from samestream.agent.imports.distill_batches import DistillBatches
from samestream.core.api.imports import DistillEstimate, DistillResult, ImportRecord, ImportRequest, ImportResult
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.imports.import_recorder import ImportRecorder
from samestream.resident.trust.lanes import Lanes
from samestream.resident.turn.owner_commands import OwnerCommands
from samestream.resident.turn.visit_contexts import VisitContexts
from samestream.server.parts import Reloader
from samestream.server.route_table import LARGE_BODY_BYTES, RouteTable

routes = RouteTable("imports")


@routes.add("GET", "/v1/imports")
async def list_imports(import_steps: ImportRecorder, reloader: Reloader) -> list[ImportRecord]:
    """List the imports that have not been undone."""
    reloader.sync_from_disk()
    return import_steps.list_imports()


@routes.add("POST", "/v1/imports", max_body_bytes=LARGE_BODY_BYTES)
async def add_import_step(body: ImportRequest, import_steps: ImportRecorder, reloader: Reloader) -> ImportResult:
    """Import a batch of messages. Either all that are new are stored, or none is."""
    reloader.sync_from_disk()
    return import_steps.add_step(body)


@routes.add("GET", "/v1/distill")
async def estimate_distilling(
    line: OpenLine, lanes: Lanes, contexts: VisitContexts, reloader: Reloader
) -> DistillEstimate:
    """Estimate what it would take to distill the imported messages that are left."""
    reloader.sync_from_disk()
    return await _new_distill_queue(line, lanes, contexts).estimate_cost()


@routes.add("POST", "/v1/distill")
async def distill_batch(line: OpenLine, commands: OwnerCommands, reloader: Reloader) -> DistillResult:
    """Distill notes from the next batch of imported messages, in one request to a model."""
    reloader.sync_from_disk()
    return await commands.distill(line)


@routes.add("POST", "/v1/distill/skip")
async def skip_batch(line: OpenLine, lanes: Lanes, contexts: VisitContexts, reloader: Reloader) -> DistillResult:
    """Pass over the next batch of imported messages, without asking a model."""
    reloader.sync_from_disk()
    return await _new_distill_queue(line, lanes, contexts).skip_batch()


def _new_distill_queue(line: OpenLine, lanes: Lanes, contexts: VisitContexts) -> DistillBatches:
    """Return a queue in a new context, since it selects a model and must not change that of a running turn."""
    return contexts.new(lanes.preview(line.lane)).distill_queue()
