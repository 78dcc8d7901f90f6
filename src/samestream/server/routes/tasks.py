"""This module holds the routes that start and steer a background task. It is listed and cancelled as an order."""

from samestream.agent.settings import Settings
from samestream.core.api.work import (
    OrderInfo,
    TaskRequest,
    WorkQuery,
)
from samestream.core.entries import Order, Origin
from samestream.core.work import task_rules
from samestream.errors import NotFoundError, SamestreamError, VisitLapsedError
from samestream.ledger.work import WorkItems
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.trust.lanes import lane_argument
from samestream.resident.trust.visit_manager import VisitManager
from samestream.resident.work import work_views
from samestream.resident.work.order_manager import OrderManager
from samestream.server.parts import Reloader
from samestream.server.route_table import RouteTable
from samestream.work.actions import background_tasks

MAX_TASK_BODY_BYTES = 64_000

routes = RouteTable("tasks")


@routes.add("POST", "/v1/tasks", max_body_bytes=MAX_TASK_BODY_BYTES)
async def add_task(
    body: TaskRequest,
    line: OpenLine,
    work_items: WorkItems,
    order_manager: OrderManager,
    visit_manager: VisitManager,
    settings: Settings,
    reloader: Reloader,
) -> OrderInfo:
    """Start a background task under the line's contract. It is an order, and is listed and cancelled as one."""
    reloader.reload_config()
    background_tasks.require_room(work_items, "owner")
    live_visit = visit_manager.ensure_visit(line.lane)
    if live_visit.state.held:
        raise VisitLapsedError("trust.lapsed", which=lane_argument(line.lane))
    origin = Origin("owner", live_visit.contract, line.lane, line.chat, device=line.device)
    order = await order_manager.begin_for_owner(origin, task_rules.START, {"brief": body.text}, live_visit.view)
    return work_views.order_info(order, settings.config)


@routes.add("POST", "/v1/tasks/{seq}/steer", query_fields=(), max_body_bytes=MAX_TASK_BODY_BYTES)
async def steer_task(
    body: TaskRequest,
    query: WorkQuery,
    work_items: WorkItems,
    order_manager: OrderManager,
    settings: Settings,
    reloader: Reloader,
) -> OrderInfo:
    """Give a background task a further instruction, which also ends a pause. The response is the steering's order."""
    reloader.reload_config()
    task = work_items.get(Order, query.seq)
    if not task:
        raise NotFoundError("request.no_task", seq=query.seq)
    # The owner may steer any task, so the order is made on the task's own terms and heard by its own audience.
    origin = Origin("owner", task.body.origin.contract, task.body.origin.lane)
    arguments = {"task": task.seq, "text": body.text}
    order = await order_manager.run_for_owner(origin, task_rules.STEER, arguments, task.entry.view)
    if order.state != "done":
        raise SamestreamError("notice.plain", why=order.receipt.text if order.receipt else order.state)
    return work_views.order_info(order, settings.config)
