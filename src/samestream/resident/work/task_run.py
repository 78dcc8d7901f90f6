"""This module keeps one background task going, through failures and erasures, until it has a result."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from samestream.agent.live_visit import LiveVisit
from samestream.core.entries import Entry, FailureCause
from samestream.core.work import task_rules
from samestream.core.work.task_rules import TaskProgress
from samestream.errors import SamestreamError
from samestream.i18n import tell_cause
from samestream.models.model_error import ModelError
from samestream.resident.faults import log_fault


class TaskRun:
    """This takes a task's turn up again and again. Each *attempt* begins from the ledger alone."""

    def __init__(self, live_visit: LiveVisit, progress: TaskProgress) -> None:
        self.live_visit = live_visit
        self.progress = progress
        self.problem = ""  # This says why the last attempt failed, while the task waits to make another.
        self._attempt: asyncio.Future[Entry] | None = None
        self._woken = asyncio.Event()
        self._failures = 0

    def on_entry(self, entry: Entry) -> None:
        """Follow an entry of the task's visit. Steering ends any pause."""
        self.progress = task_rules.progress_after(self.progress, entry)
        if entry.kind == "remark":
            self._failures = 0
        elif entry.kind == "message":
            self._failures = 0
            self._woken.set()

    def interrupt(self) -> None:
        """Stop the attempt at once, so that it writes nothing more of what it has read."""
        if self._attempt:
            self._attempt.cancel()
        self._woken.set()

    async def run(
        self, attempt: Callable[[], Awaitable[Entry]], must_stop: Callable[[], bool], on_pause: Callable[[str], None]
    ) -> Entry | None:
        """Return the entry that ends the turn, or None once `must_stop`. `on_pause` is told why the owner is needed."""
        while not must_stop():
            self._woken.clear()
            try:
                ending = await self._make_attempt(attempt)
            except ModelError as error:
                await self._pause(error.cause, on_pause)
            except SamestreamError:  # Nothing can be written, as on a full disk or during a move.
                await self._pause("unwritable", on_pause)
            except Exception as error:
                log_fault(error)
                await self._pause("crashed", on_pause)
            else:
                if ending:
                    return ending
        return None

    async def _make_attempt(self, attempt: Callable[[], Awaitable[Entry]]) -> Entry | None:
        """Return None if the attempt is interrupted."""
        future = asyncio.ensure_future(attempt())
        self._attempt = future
        try:
            await asyncio.wait([future])
        finally:  # If the task is cancelled, the attempt is still running and must be ended too.
            self._attempt = None
            future.cancel()
            await asyncio.gather(future, return_exceptions=True)
        return None if future.cancelled() else future.result()

    async def _pause(self, cause: FailureCause, on_pause: Callable[[str], None]) -> None:
        self._failures += 1
        self.problem = tell_cause(cause)
        seconds = task_rules.pause_after(cause, self._failures)
        if seconds is None and not self._woken.is_set():
            on_pause(self.problem)
        with suppress(TimeoutError):  # It is time for the next attempt.
            await asyncio.wait_for(self._woken.wait(), seconds)
        self.problem = ""
