"""The routes for jobs, orders and grants. No limited device has them."""

from typing import Any

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from samestream.core.api.work import (
    GrantRequest,
    JobControlRequest,
    OrderAnswerRequest,
    UpdatesQuery,
    WorkQuery,
    WorkUpdates,
)
from samestream.core.entries import Grant, Job, Order, Origin, Want
from samestream.core.trust import contracts
from samestream.errors import NotFoundError, SamestreamError
from samestream.home.clock import now
from samestream.ledger.work import WorkItem
from samestream.resident.resident import Resident
from samestream.resident.work import work_views
from samestream.server.guard import as_json, body_of, query_of
from samestream.server.routes.webhooks import Webhooks
from samestream.work import catalogue, times

LISTED = 2000  # characters of each output in a list
PATIENCE = 3  # seconds for which an answer waits for what comes of it


class Routes:
    def __init__(self, resident: Resident) -> None:
        self._resident, self._work_items, self._order_manager = (
            resident,
            resident.work_items,
            resident.order_manager,
        )

    async def jobs(self, _: Request) -> Response:
        self._resident.reload_config()
        return as_json([work_views.job_info(job, self._resident.config) for job in self._work_items.open(Job)])

    async def add_job(self, request: Request) -> Response:
        given, line = await body_of(request, dict[str, Any], 64_000), request.scope["line"]
        self._resident.reload_config()
        visit_state = self._resident.lanes.preview(line.lane).state
        view = visit_state.view if visit_state.view.bench else self._resident.writer.main.view
        order = await self._order_manager.run_for_owner(
            Origin("owner", visit_state.contract, line.lane, line.chat), "schedule", given, view
        )
        made = [job for job in self._work_items.open(Job) if order.seq in job.entry.cites]
        if not made:
            raise SamestreamError("notice.plain", why=order.receipt.text if order.receipt else order.state)
        return as_json(work_views.job_info(made[0], self._resident.config))

    async def steer(self, request: Request) -> Response:
        move, seq = (await body_of(request, JobControlRequest)).act, query_of(request, WorkQuery).seq
        self._resident.reload_config()
        self._resident.job_scheduler.control(seq, move)
        job = self._work_items.get(Job, seq)
        assert job
        return as_json(work_views.job_info(job, self._resident.config))

    async def orders(self, request: Request) -> Response:
        lists = {
            "waiting": lambda: self._work_items.open(Order),
            "ended": self._work_items.ended,
            "tasks": self._work_items.tasks,
        }
        return as_json([self._shown(each, LISTED) for each in lists[query_of(request, WorkQuery).which]()])

    async def order(self, request: Request) -> Response:
        return as_json(self._shown(self._order(request)))

    async def answer(self, request: Request) -> Response:
        asked, order = await body_of(request, OrderAnswerRequest), self._order(request)
        self._resident.reload_config()
        if asked.act == "undo":
            origin = Origin("owner", contracts.PRESETS["continuity"])
            return as_json(
                self._shown(
                    await self._order_manager.run_for_owner(origin, "undo", {"order": order.seq}, order.entry.view)
                )
            )
        if asked.act == "cancel":
            self._order_manager.cancel(order.seq)
        else:
            self._order_manager.answer(
                order.seq, asked.act == "approve", 0 if asked.duration is None else times.seconds(asked.duration)
            )
        quick = asked.act == "cancel" or not catalogue.declaration_of(order.body.action).is_coding_task
        return as_json(self._shown(await self._order_manager.wait(order.seq, PATIENCE * quick, takes=False) or order))

    async def grants(self, _: Request) -> Response:
        return as_json(work_views.list_grants(self._work_items, now()))

    async def add_grant(self, request: Request) -> Response:
        asked = await body_of(request, GrantRequest, 16_000)
        self._resident.reload_config()
        seq = self._order_manager.add_grant(
            Want(asked.action, asked.where), asked.principal, times.seconds(asked.duration)
        )
        return as_json(next(each for each in work_views.list_grants(self._work_items, 0) if each.seq == seq))

    async def revoke(self, request: Request) -> Response:
        seq = query_of(request, WorkQuery).seq
        self._resident.reload_config()
        if all(each.seq != seq for each in work_views.list_grants(self._work_items, now())):
            raise NotFoundError("request.no_grant", seq=seq)
        if self._work_items.get(Grant, seq):
            self._order_manager.revoke_grant(seq)
        else:
            self._resident.job_scheduler.control(seq, "ungrant")
        return await self.grants(request)

    async def tidings(self, request: Request) -> Response:
        ledger, asked = self._resident.ledger, query_of(request, UpdatesQuery)
        return as_json(
            WorkUpdates(
                ledger.head.seq, work_views.unseen_updates(ledger, self._work_items, self._resident.config, asked)
            )
        )

    def _order(self, request: Request) -> WorkItem[Order]:
        if not (order := self._work_items.get(Order, seq := query_of(request, WorkQuery).seq)):
            raise NotFoundError("request.no_order", seq=seq)
        return order

    def _shown(self, order: WorkItem[Order], longest: int | None = None) -> object:
        log = self._order_manager.log_of(order.seq)
        return work_views.order_info(order, self._resident.config, log[-longest:] if longest else log, longest)


def routes(resident: Resident) -> list[Route]:
    mine = Routes(resident)
    return [
        Route("/v1/jobs", mine.jobs),
        Route("/v1/jobs", mine.add_job, methods=["POST"]),
        Route("/v1/jobs/{seq}", mine.steer, methods=["POST"]),
        Route("/v1/orders", mine.orders),
        Route("/v1/orders/{seq}", mine.order),
        Route("/v1/orders/{seq}", mine.answer, methods=["POST"]),
        Route("/v1/grants", mine.grants),
        Route("/v1/grants", mine.add_grant, methods=["POST"]),
        Route("/v1/grants/{seq}", mine.revoke, methods=["DELETE"]),
        Route("/v1/tidings", mine.tidings),
        Route("/v1/hooks/{name}", Webhooks(resident).take, methods=["POST"]),
    ]
