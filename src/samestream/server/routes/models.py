"""This module holds the routes for choosing a model, asking a second one, and seeing what the models have cost."""

from samestream.agent.models.spend_totals import SpendTotals
from samestream.agent.settings import Settings
from samestream.core.api.common import NameRequest
from samestream.core.api.models import CrossCheckResult, ModelInfo, SpendOverview, UsageQuery, UsageRow
from samestream.core.entries import Opinion
from samestream.memory import recall
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.models.preferences import ModelPreferences
from samestream.resident.trust.lanes import Lanes
from samestream.resident.turn.owner_commands import OwnerCommands
from samestream.resident.turn.visit_contexts import VisitContexts
from samestream.server.parts import Reloader
from samestream.server.route_table import RouteTable

EARLIEST_YEAR = "1970"

routes = RouteTable("models")


@routes.add("GET", "/v1/models")
async def list_models(
    line: OpenLine, preferences: ModelPreferences, contexts: VisitContexts, reloader: Reloader
) -> list[ModelInfo]:
    """List the configured models. The one that would answer the line's next message has a `reason`."""
    await reloader.reload_models()
    context = contexts.for_lane(line.lane)
    return preferences.list_models(context.live_visit, context.selector)


@routes.add("POST", "/v1/models")
async def prefer_model(
    body: NameRequest,
    line: OpenLine,
    preferences: ModelPreferences,
    lanes: Lanes,
    contexts: VisitContexts,
    reloader: Reloader,
) -> list[ModelInfo]:
    """Have the named model answer in the line's visit, and list the models. With no name, the router chooses."""
    reloader.sync_from_disk()
    await reloader.reload_models()
    preferences.prefer(lanes.preview(line.lane), body.name)
    return await list_models(line, preferences, contexts, reloader)


@routes.add("POST", "/v1/crosscheck")
async def cross_check(
    body: NameRequest, line: OpenLine, preferences: ModelPreferences, commands: OwnerCommands, reloader: Reloader
) -> CrossCheckResult:
    """Ask another model, which may be named, for its opinion of the last reply."""
    reloader.sync_from_disk()
    await reloader.reload_models()
    model_name = preferences.find_role(body.name) if body.name else ""
    entry = await commands.cross_check(line, model_name)
    assert isinstance(entry.body, Opinion)
    return CrossCheckResult(entry.seq, reply=entry.cites[1], model=entry.body.model, text=entry.body.text)


@routes.add("GET", "/v1/usage")
async def list_usage(
    query: UsageQuery, spending: SpendTotals, settings: Settings, reloader: Reloader
) -> list[UsageRow]:
    """List the tokens and money that were used, for each day, model and purpose."""
    reloader.sync_from_disk()
    first_day = recall.parse_days(query.since or EARLIEST_YEAR, settings.zone)[0]
    return spending.usage_since(first_day)


@routes.add("GET", "/v1/spending", is_public=False)
async def get_spending(spending: SpendTotals, reloader: Reloader) -> SpendOverview:
    """Get the caps on spending, and how much of each is used."""
    reloader.sync_from_disk()
    return spending.overview()
