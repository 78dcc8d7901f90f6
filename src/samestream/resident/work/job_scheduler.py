"""Keeping time: running the jobs that are due."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from samestream.agent.services import Services
from samestream.core.entries import Entry, EntryDraft, Failure, Job, Mark, Source
from samestream.core.work import schedules
from samestream.errors import NotFoundError, RequestError, SamestreamError
from samestream.home.clock import now
from samestream.i18n import Phrase, tell, tell_cause
from samestream.ledger.work import KINDS, WorkItem
from samestream.resident.custody.daily_check import DailyCheck
from samestream.resident.turn.operations import log_fault
from samestream.resident.work.order_manager import OrderManager
from samestream.resident.work.triggers import Triggers, told
from samestream.work import times
from samestream.work.actions import send

LOOK = 5.0  # seconds between looks at the wall clock, which goes on while a laptop is shut and timers do not


class JobScheduler:
    """`reload` brings the config up to date."""

    def __init__(
        self, services: Services, triggers: Triggers, order_manager: OrderManager, reload: Callable[[], object]
    ) -> None:
        self._services, self._writer, self._work_items = services, services.writer, services.writer.work_items
        self._triggers, self._order_manager, self._reload = triggers, order_manager, reload
        self._stirred, self._daily_check = asyncio.Event(), DailyCheck(services, triggers)
        self._writer.watchers.append(self._hear)

    async def run(self) -> None:
        while True:
            self._stirred.clear()
            try:
                await self._look()
            except SamestreamError:  # as on a full disk
                self._stirred.clear()
            except Exception as error:
                log_fault(error)
                self._stirred.clear()
            due = [
                job.mark.due - now()
                for job in self._work_items.open(Job)
                if job.mark.state == "active" and job.mark.due
            ]
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stirred.wait(), min([LOOK, *(each / 1000 for each in due if each > 0)]))

    def steer(self, seq: int, act: schedules.Act) -> None:
        job = next((each for each in self._work_items.open(Job) if each.seq == seq), None)
        if not job:
            raise NotFoundError("request.no_job", seq=seq)
        if not (mark := schedules.steered(job.body, job.mark, act, now(), times.zone_of(self._services.config))):
            raise RequestError("request.not_active", seq=seq, state=Phrase(f"state.{job.mark.state}"))
        self._writer.append(job.entry.view, [EntryDraft(mark, "owner", (seq,))])

    def _hear(self, entry: Entry) -> None:
        if entry.kind in KINDS or (entry.kind in ("reply", "failure", "closing", "revocation") and self._work_items):
            self._stirred.set()

    async def _look(self) -> None:
        if self._work_items:
            self._reload()
        self._order_manager.look()
        for seq in [job.seq for job in self._work_items.open(Job)]:
            if job := next((each for each in self._work_items.open(Job) if each.seq == seq), None):
                await self._tend(job)
        self._daily_check.look()

    async def _tend(self, job: WorkItem[Job]) -> None:
        body, mark, zone = job.body, job.mark, times.zone_of(self._services.config)
        chat = send.owners_chat(self._triggers.chats, body.to, body.origin.chat)
        origin = replace(body.origin, principal=f"job:{job.seq}", chat=chat)

        def settle(mark: Mark, text: str = "") -> None:
            said = told(text, job.entry, chat) if text else []
            self._writer.append(job.entry.view, [EntryDraft(mark, cites=(job.seq,)), *said])

        def late() -> str:
            is_late = mark.due and now() - mark.due > schedules.LATE
            return tell("job.late", seq=job.seq, at=times.local(mark.due or 0, zone)) if is_late else ""

        match schedules.move(body, mark, now(), self._triggers.is_revoked(job, body.origin.lane)):
            case "stop":
                settle(replace(mark, state="paused"), tell("job.revoked", seq=job.seq))
            case "lapse":
                settle(replace(mark, state="lapsed"), tell("job.lapsed", seq=job.seq, text=body.text[:200]))
            case "ask":
                settle(replace(mark, asked=True))
                await self._order_manager.ask(origin, job.entry.view, (job.seq,), "renew", {"job": job.seq}, False)
            case "remind":
                settle(
                    schedules.after(body, mark, now(), zone),
                    f"{tell(f'job.due_{body.sort}', seq=job.seq, text=body.text)} {late()}".strip(),
                )
            case "run":
                running = replace(mark, state="running", message=self._writer.ledger.tip.seq + 2)
                after = [EntryDraft(running, cites=(job.seq,), view=job.entry.view)]
                text = f"{body.sort.capitalize()} #{job.seq}: {body.text}"
                self._triggers.begin(
                    Source("job", origin, text=late()), text, f"job/{job.seq}/{running.message}", job.entry, after=after
                )
            case "wait" if mark.state == "running" and (ending := self._writer.ledger.outcome(mark.message)):
                failure = (
                    ending.body if isinstance(ending.body, Failure) and ending.body.cause != "interrupted" else None
                )
                then = schedules.after(body, mark, now(), zone, bool(failure))
                code = "job.failed" if then.state == "active" else "job.given_up"
                why = failure and tell(
                    code, seq=job.seq, why=tell_cause(failure.cause), at=times.local(then.due or 0, zone)
                )
                settle(then, why or "")
            case "wait" if body.schedule.cron and job.marked and mark.state == "active" and not mark.failures:
                due = schedules.following(body.schedule, job.marked.at, zone)
                if due and due != mark.due and min(due, mark.due or 0) > now():  # the time zone has changed
                    settle(replace(mark, due=due))
