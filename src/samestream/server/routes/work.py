"""This module holds the routes for jobs, orders and grants."""

from typing import Any

import msgspec
from msgspec.structs import replace

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.settings import Settings
from samestream.channels import slash_commands
from samestream.core.api.work import (
    GrantInfo,
    GrantRequest,
    JobChangeRequest,
    JobControlRequest,
    JobInfo,
    OrderAnswerRequest,
    OrderInfo,
    UpdatesQuery,
    WorkQuery,
    WorkUpdates,
)
from samestream.core.entries import Grant, Job, Order, Origin, Want
from samestream.core.trust import contracts
from samestream.core.work import task_rules
from samestream.core.work.order_rules import MAX_REASON_CHARS
from samestream.errors import NotFoundError, RequestError, SamestreamError
from samestream.home.clock import now
from samestream.home.config import Config
from samestream.ledger.store import Ledger
from samestream.ledger.work import WorkItem, WorkItems
from samestream.resident.channels.chat_filter import ChatFilter
from samestream.resident.custody.key_guard import KeyGuard
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.trust.lanes import Lanes
from samestream.resident.work import task_views, work_views
from samestream.resident.work.job_timer import JobTimer
from samestream.resident.work.order_manager import OrderManager
from samestream.resident.work.task_host import TaskHost
from samestream.server.parts import Reloader
from samestream.server.route_table import RouteTable
from samestream.work import catalogue, time_parser
from samestream.work.actions import merge
from samestream.work.actions.configure import ConfigureAction
from samestream.work.actions.jobs import RenewJobAction, ScheduleAction
from samestream.work.actions.reschedule import RescheduleAction

MAX_JOB_BODY_BYTES = 64_000
MAX_GRANT_BODY_BYTES = 16_000
MAX_LISTED_OUTPUT_CHARS = 2000
MAX_CHAT_RECEIPT_CHARS = slash_commands.MAX_OUTPUT_CHARS - 500  # The rest is for its heading.
ANSWER_WAIT_SECONDS = 3  # An answer to an order waits so long for what comes of it.

routes = RouteTable("work")


@routes.add("GET", "/v1/jobs")
async def list_jobs(work_items: WorkItems, settings: Settings, reloader: Reloader) -> list[JobInfo]:
    """List the jobs that have not ended."""
    reloader.reload_config()
    return [work_views.job_info(job, settings.config) for job in work_items.open(Job)]


@routes.add("POST", "/v1/jobs", max_body_bytes=MAX_JOB_BODY_BYTES, body_checked_as=ScheduleAction)
async def add_job(
    body: dict[str, Any],
    line: OpenLine,
    order_manager: OrderManager,
    work_items: WorkItems,
    key_guard: KeyGuard,
    lanes: Lanes,
    writer: LedgerWriter,
    settings: Settings,
    reloader: Reloader,
) -> JobInfo:
    """Add a job. One of `at`, `every` and `cron` says when it runs."""
    reloader.reload_config()
    key_guard.check_action(line, ScheduleAction.declaration.name, body, "jobs add")
    visit_state = lanes.preview(line.lane).state
    view = visit_state.view if visit_state.view.bench else writer.main.view
    origin = Origin("owner", visit_state.contract, line.lane, line.chat)
    # The body is the arguments of the action, and is checked just as a model's arguments would be.
    order = await order_manager.run_for_owner(origin, "schedule", body, view)
    for job in work_items.open(Job):
        if order.seq in job.entry.cites:
            return work_views.job_info(job, settings.config)
    raise SamestreamError("notice.plain", why=order.receipt.text if order.receipt else order.state)


@routes.add("POST", "/v1/jobs/{seq}", query_fields=())
async def control_job(
    body: JobControlRequest,
    query: WorkQuery,
    line: OpenLine,
    key_guard: KeyGuard,
    scheduler: JobTimer,
    work_items: WorkItems,
    settings: Settings,
    reloader: Reloader,
) -> JobInfo:
    """Pause, resume, run or cancel a job."""
    reloader.reload_config()
    if body.act == "resume":  # That renews its grants.
        key_guard.check_action(line, RenewJobAction.declaration.name, {"job": query.seq}, f"jobs resume {query.seq}")
    scheduler.control(query.seq, body.act)
    job = work_items.get(Job, query.seq)
    assert job
    return work_views.job_info(job, settings.config)


@routes.add("POST", "/v1/jobs/{seq}/change", query_fields=(), max_body_bytes=MAX_JOB_BODY_BYTES)
async def change_job(
    body: JobChangeRequest,
    query: WorkQuery,
    line: OpenLine,
    key_guard: KeyGuard,
    order_manager: OrderManager,
    work_items: WorkItems,
    settings: Settings,
    reloader: Reloader,
) -> JobInfo:
    """Change a job's time, text or chat app. It keeps its number."""
    reloader.reload_config()
    job = work_items.get(Job, query.seq)
    if not job:
        raise NotFoundError("request.no_job", seq=query.seq)
    # The owner may change any job, so the order is made on the job's own terms and heard by its own audience.
    origin = Origin("owner", job.body.origin.contract, job.body.origin.lane)
    arguments = msgspec.to_builtins(body) | {"job": job.seq}
    key_guard.check_action(line, RescheduleAction.declaration.name, arguments, f"jobs change {job.seq}")
    order = await order_manager.run_for_owner(origin, RescheduleAction.declaration.name, arguments, job.entry.view)
    changed_job = work_items.get(Job, job.seq)
    if order.state != "done" or not changed_job:
        raise SamestreamError("notice.plain", why=order.receipt.text if order.receipt else order.state)
    return work_views.job_info(changed_job, settings.config)


@routes.add("GET", "/v1/orders", query_fields=("which",))
async def list_orders(
    query: WorkQuery,
    ledger: Ledger,
    work_items: WorkItems,
    order_manager: OrderManager,
    task_host: TaskHost,
    settings: Settings,
) -> list[OrderInfo]:
    """List orders, each with its output cut short. Of those that have ended and of tasks, it has the latest 50."""
    match query.which:
        case "waiting":
            orders = work_items.open(Order)
        case "ended":
            orders = work_items.ended()
        case "tasks":
            orders = work_items.tasks()
    listed = []
    for order in orders:
        info = _describe_order(order, order_manager, settings.config, max_chars=MAX_LISTED_OUTPUT_CHARS)
        if order.seq in task_host.runs:
            info = task_views.with_progress(info, ledger, work_items, settings.config, task_host.runs[order.seq])
            info = replace(info, output=info.output[-MAX_LISTED_OUTPUT_CHARS:])
        listed.append(info)
    return listed


@routes.add("GET", "/v1/orders/{seq}", query_fields=())
async def get_order(
    query: WorkQuery,
    ledger: Ledger,
    work_items: WorkItems,
    order_manager: OrderManager,
    task_host: TaskHost,
    settings: Settings,
) -> OrderInfo:
    """Get an order, with all of its output."""
    info = _describe_order(_find_order(work_items, query.seq), order_manager, settings.config)
    if info.action != task_rules.START:
        return info
    return task_views.with_progress(info, ledger, work_items, settings.config, task_host.runs.get(info.seq))


@routes.add("POST", "/v1/orders/{seq}", query_fields=())
async def answer_order(
    body: OrderAnswerRequest,
    query: WorkQuery,
    line: OpenLine,
    key_guard: KeyGuard,
    work_items: WorkItems,
    order_manager: OrderManager,
    chat_filter: ChatFilter,
    settings: Settings,
    reloader: Reloader,
) -> OrderInfo:
    """Approve, deny, cancel or undo an order.

    The response comes once the order has ended, or after 3 seconds, or at once if a turn goes on with the result.
    For an undo, it is the order that undoes.
    """
    _check_reason(body)
    order = _find_order(work_items, query.seq)
    reloader.reload_config()
    if body.act == "approve" and order.state == "waiting":
        key_guard.check_order(line, order)
    if body.act == "approve" and not chat_filter.hears(line.chat, order.entry.audience):
        raise RequestError("request.local_order", seq=order.seq)  # The chat has not been shown what it would do.
    if body.act == "approve" and line.is_for_chat_app:
        _require_diff_fits_chat(work_items, order)
    if body.act == "undo":
        if order.body.action == ConfigureAction.declaration.name:
            key_guard.require_owner(line, f"undo {order.seq}")  # That too changes the config.
        origin = Origin("owner", contracts.PRESETS["continuity"])
        undo_order = await order_manager.run_for_owner(origin, "undo", {"order": order.seq}, order.entry.view)
        return _describe_order(undo_order, order_manager, settings.config)

    is_in_turn = order.state == "waiting" and order_manager.is_in_turn(order.seq)
    if body.act == "cancel":
        order_manager.cancel(order.seq)
    else:
        grant_seconds = 0 if body.duration is None else time_parser.parse_span(body.duration)
        order_manager.answer(
            order.seq, approved=body.act == "approve", seconds=grant_seconds, reason=body.reason.strip()
        )
        if grant_seconds or (body.act == "approve" and order.body.yes_lends):
            await order_manager.release_granted_orders()
    if is_in_turn:
        return replace(
            _describe_order(_find_order(work_items, order.seq), order_manager, settings.config), in_turn=True
        )

    # A task takes minutes, so only its cancellation is worth waiting for.
    runs_long = catalogue.declaration_of(settings.config, order.body.action).runs_long
    may_end_soon = body.act == "cancel" or not runs_long
    wait_seconds = ANSWER_WAIT_SECONDS if may_end_soon else 0
    order_manager.shown_receipts.add(order.seq, line.chat)
    try:
        updated_order = await order_manager.wait(order.seq, wait_seconds, takes_result=False)
    finally:
        if any(other.seq == order.seq for other in work_items.open(Order)):
            order_manager.shown_receipts.discard(order.seq)
    if not updated_order:
        updated_order = await order_manager.receipt_of_removed(order)
    return _describe_order(updated_order, order_manager, settings.config)


@routes.add("GET", "/v1/grants")
async def list_grants(work_items: WorkItems, settings: Settings) -> list[GrantInfo]:
    """List the grants that are in force, those of jobs too."""
    return work_views.list_grants(work_items, settings.config, now())


@routes.add("POST", "/v1/grants", max_body_bytes=MAX_GRANT_BODY_BYTES)
async def add_grant(
    body: GrantRequest,
    line: OpenLine,
    key_guard: KeyGuard,
    work_items: WorkItems,
    order_manager: OrderManager,
    settings: Settings,
    reloader: Reloader,
) -> GrantInfo:
    """Let an action run without an approval, for a time. The waiting orders that it covers begin."""
    reloader.reload_config()
    want = Want(body.action, body.where)
    key_guard.check_grant(line, want)
    seq = order_manager.grants.add(want, body.principal, time_parser.parse_span(body.duration))
    # The grants are listed as at time 0, because a very short one may already have ended.
    added = next(grant for grant in work_views.list_grants(work_items, settings.config, 0) if grant.seq == seq)
    await order_manager.release_granted_orders()
    return added


@routes.add("DELETE", "/v1/grants/{seq}", query_fields=())
async def revoke_grant(
    query: WorkQuery,
    work_items: WorkItems,
    order_manager: OrderManager,
    scheduler: JobTimer,
    settings: Settings,
    reloader: Reloader,
) -> list[GrantInfo]:
    """Revoke a grant, or all the grants of a job, and list those that are left."""
    reloader.reload_config()
    if any(grant.seq == query.seq for grant in work_items.open(Grant)):
        order_manager.grants.revoke(query.seq)
    elif any(job.seq == query.seq and job.body.wants for job in work_items.open(Job)):
        # The job may be paused or have lapsed, since resuming it would bring its grants back.
        scheduler.control(query.seq, "ungrant")
    else:
        raise NotFoundError("request.no_grant", seq=query.seq)
    return work_views.list_grants(work_items, settings.config, now())


@routes.add("GET", "/v1/tidings", is_public=False)
async def list_work_updates(
    query: UpdatesQuery, ledger: Ledger, work_items: WorkItems, order_manager: OrderManager, settings: Settings
) -> WorkUpdates:
    """List what jobs and orders have brought for the owner, which none of the owner's turns has shown."""
    told = work_views.unseen_updates(ledger, work_items, settings.config, query, order_manager.shown_receipts)
    return WorkUpdates(ledger.head.seq, told)


def _check_reason(answer: OrderAnswerRequest) -> None:
    if answer.reason and answer.act != "deny":
        raise RequestError("request.reason_without_no")
    if len(answer.reason) > MAX_REASON_CHARS or "\0" in answer.reason:
        raise RequestError("request.bad_reason", limit=MAX_REASON_CHARS)


def _require_diff_fits_chat(work_items: WorkItems, order: WorkItem[Order]) -> None:
    """Refuse a merge whose diff `/tasks show` would cut short."""
    task_seq = merge.task_named_in(order.body)
    task = work_items.get(Order, task_seq) if task_seq else None
    if task and task.receipt and len(task.body.shown) + len(task.receipt.text) > MAX_CHAT_RECEIPT_CHARS:
        raise RequestError("request.long_diff", seq=order.seq)


def _find_order(work_items: WorkItems, seq: int) -> WorkItem[Order]:
    order = work_items.get(Order, seq)
    if not order:
        raise NotFoundError("request.no_order", seq=seq)
    return order


def _describe_order(
    order: WorkItem[Order], order_manager: OrderManager, config: Config, *, max_chars: int | None = None
) -> OrderInfo:
    """Return an order as the API shows it. With `max_chars`, a running task shows only the end of its log."""
    log = order_manager.log_of(order.seq)
    if max_chars:
        log = log[-max_chars:]
    return work_views.order_info(order, config, log, max_chars)
