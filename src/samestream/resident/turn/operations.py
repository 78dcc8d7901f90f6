"""This module queues and runs operations, which are work that must happen between turns, such as a sleep."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field

from samestream.agent.live_updates import Emit, discard_update
from samestream.agent.live_visit import LiveVisit
from samestream.errors import InterruptionError, SamestreamError
from samestream.resident.faults import log_fault
from samestream.resident.turn.visit_contexts import VisitContexts
from samestream.resident.turn.work_preparation import WorkPreparation


@dataclass(eq=False)
class Operation:
    """This is one piece of work for the queue. Two are equal only if they are the same object."""

    work: Callable[[Emit], Coroutine[None, None, object]]
    live_visit: LiveVisit | None = None  # This is the visit that it is for.
    line: str = ""  # This line asked for it, and can withdraw it.
    yields: bool = False  # If so, a message or an operation that does not yield interrupts it.
    done: asyncio.Event = field(default_factory=asyncio.Event)
    error: SamestreamError | None = None

    async def wait(self) -> None:
        """Wait until it has ended, and raise its error if it failed."""
        await self.done.wait()
        if self.error:
            raise self.error


class OperationQueue:
    """This holds the operations in order. The inbox decides when each of them runs."""

    def __init__(self, contexts: VisitContexts, preparation: WorkPreparation) -> None:
        self._contexts = contexts
        self._preparation = preparation
        self._waiting: list[Operation] = []  # The one that is running stays here until it ends.
        self._running: Operation | None = None
        self._task: asyncio.Task[object] | None = None

    @property
    def next_waiting(self) -> Operation | None:
        return self._waiting[0] if self._waiting else None

    @property
    def next_urgent(self) -> Operation | None:
        """This is the first operation that the next message must wait for."""
        return next((operation for operation in self._waiting if not operation.yields), None)

    @property
    def visit_at_work(self) -> LiveVisit | None:
        """This is the visit that the running operation is for."""
        return self._running.live_visit if self._running else None

    def add(self, operation: Operation) -> None:
        self._waiting.append(operation)

    def move_to_front(self, operation: Operation) -> None:
        if operation in self._waiting:
            self._waiting.remove(operation)
            self._waiting.insert(0, operation)

    async def run(self, operation: Operation) -> None:
        """Run an operation. Nobody may be watching, so its live updates are dropped. Its failure stops no turn."""
        await self._preparation.prepare(discard_update)
        if operation.live_visit:
            self._contexts.of(operation.live_visit)  # This selects the visit's model under the new config.
        if operation in self._waiting:  # It may have been withdrawn at the last moment.
            await self._run_task(operation)
        self._preparation.needs_repair = bool(operation.error)

    def interrupt(self) -> None:
        if self._task:
            self._task.cancel()

    def interrupt_if_yielding(self) -> None:
        if self._running and self._running.yields:
            self.interrupt()

    def withdraw(self, line: str) -> None:
        """Take back the operations that a line asked for."""
        withdrawn = [operation for operation in self._waiting if operation.line == line]
        for operation in withdrawn:
            if operation is self._running:
                self.interrupt()
            else:
                self._waiting.remove(operation)
                operation.error = InterruptionError("cause.interrupted")
                operation.done.set()

    def fail_all(self, error: SamestreamError) -> None:
        """End every operation in the queue with this error."""
        while self._waiting:
            operation = self._waiting.pop()
            operation.error = error
            operation.done.set()

    def fail_after_stall(self, error: SamestreamError) -> None:
        """Fail all that waits after a failed write, and have what that left open repaired before the next work."""
        self._preparation.needs_repair = True
        self.fail_all(error)

    async def _run_task(self, operation: Operation) -> None:
        """Run the operation in a task of its own, so that it can be interrupted without stopping the inbox."""
        task = asyncio.create_task(operation.work(discard_update))
        self._running = operation
        self._task = task
        try:
            await asyncio.wait([task])
        finally:  # If the resident is stopping, the task is still running and must be ended too.
            self._running = None
            self._task = None
            task.cancel()
            await asyncio.wait([task])
        error = InterruptionError("cause.interrupted") if task.cancelled() else task.exception()
        if isinstance(error, SamestreamError):
            operation.error = error
        elif error:
            log_fault(error)
            operation.error = SamestreamError("fix.crashed")
        self._waiting.remove(operation)
        operation.done.set()
