"""This module keeps time for jobs and orders, and wakes when one is due or something has happened to one."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from samestream.core.entries import Entry, Job
from samestream.core.work import job_rules
from samestream.errors import NotFoundError, SamestreamError
from samestream.home.clock import now
from samestream.ledger.work import WORK_KINDS, WorkItem, WorkItems
from samestream.resident.custody.daily_check import DailyCheck
from samestream.resident.faults import log_fault
from samestream.resident.work.job_runner import JobRunner
from samestream.resident.work.order_manager import OrderManager

# Timers stop while a laptop is shut but the wall clock goes on, so the clock is looked at this often.
CHECK_SECONDS = 5.0
# These can end a job's run, or take away the trust of a job or an order.
PROGRESS_KINDS = ("reply", "failure", "closing", "revocation", "unpairing")


class JobTimer:
    """This decides when to look at the jobs and orders. `JobRunner` and `OrderManager` do what is due."""

    def __init__(
        self,
        work_items: WorkItems,
        job_runner: JobRunner,
        order_manager: OrderManager,
        daily_check: DailyCheck,
        reload_config: Callable[[], None],
    ) -> None:
        self._work_items = work_items
        self._job_runner = job_runner
        self._order_manager = order_manager
        self._daily_check = daily_check
        self._reload_config = reload_config
        self._changed = asyncio.Event()

    async def run(self) -> None:
        """Check the jobs and orders again and again, until cancelled.

        After a failed check the wait is not cut short by what that check wrote, or it would fail again without a pause.
        """
        while True:
            self._changed.clear()
            try:
                await self._check()
            except SamestreamError:  # Nothing can be written, as on a full disk. The next check tries again.
                self._changed.clear()
            except Exception as error:
                log_fault(error)
                self._changed.clear()
            with suppress(TimeoutError):  # It is time for the next check.
                await asyncio.wait_for(self._changed.wait(), self._seconds_to_next_check())

    def control(self, seq: int, act: job_rules.JobCommand) -> None:
        """Do what the owner asks to a job, such as pausing it."""
        job = self._open_job(seq)
        if not job:
            raise NotFoundError("request.no_job", seq=seq)
        self._job_runner.control(job, act)

    def on_entry(self, entry: Entry) -> None:
        if entry.kind in WORK_KINDS or (entry.kind in PROGRESS_KINDS and self._work_items):
            self._changed.set()

    async def _check(self) -> None:
        """Do all that is due."""
        if self._work_items:
            self._reload_config()
        self._order_manager.advance_all()
        job_seqs = [job.seq for job in self._work_items.open(Job)]
        for seq in job_seqs:
            job = self._open_job(seq)  # It may have changed while an earlier job was being advanced.
            if job:
                await self._job_runner.advance(job)
        self._daily_check.run_if_due()

    def _open_job(self, seq: int) -> WorkItem[Job] | None:
        return next((job for job in self._work_items.open(Job) if job.seq == seq), None)

    def _seconds_to_next_check(self) -> float:
        marks = [job.mark for job in self._work_items.open(Job)]
        waits = [(mark.due - now()) / 1000 for mark in marks if mark.state == "active" and mark.due]
        return min([CHECK_SECONDS, *(wait for wait in waits if wait > 0)])
