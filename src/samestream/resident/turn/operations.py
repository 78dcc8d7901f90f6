"""Work that needs the model between turns."""

import asyncio
import logging
import traceback
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field

from samestream.agent.ledger_writer import LiveVisit
from samestream.agent.models.requester import Emit
from samestream.errors import InterruptionError, SamestreamError


@dataclass(eq=False)
class Operation:
    work: Callable[[Emit], Coroutine[None, None, object]]
    live_visit: LiveVisit | None = None  # the visit that it is for
    line: str = ""  # that asked for it
    yields: bool = False  # to any message, or to a chore that does not
    done: asyncio.Event = field(default_factory=asyncio.Event)
    error: SamestreamError | None = None

    async def finished(self) -> None:
        await self.done.wait()
        if self.error:
            raise self.error


class OperationQueue:
    def __init__(self) -> None:
        self.waiting: list[Operation] = []  # with the one that is being done
        self._doing: tuple[Operation, asyncio.Task[object]] | None = None

    @property
    def urgent(self) -> Operation | None:
        """One that the next message will wait for."""
        return next((operation for operation in self.waiting if not operation.yields), None)

    @property
    def doing(self) -> LiveVisit | None:
        return self._doing[0].live_visit if self._doing else None

    async def do(self, operation: Operation) -> None:
        """Only its results are told, as news: nobody may be watching. Its failure keeps no message from its turn."""
        if operation not in self.waiting:  # it was withdrawn at the last moment
            return
        self._doing = operation, (task := asyncio.create_task(operation.work(lambda _: None)))
        try:
            await asyncio.wait([task])
        finally:  # if the resident is stopping
            self._doing = None
            task.cancel()
            await asyncio.wait([task])
        if task.cancelled():
            operation.error = InterruptionError("cause.interrupted")
        elif isinstance(error := task.exception(), SamestreamError):
            operation.error = error
        elif error:
            log_fault(error)
            operation.error = SamestreamError("fix.crashed")
        self.waiting.remove(operation)
        operation.done.set()

    def interrupt(self) -> None:
        if self._doing:
            self._doing[1].cancel()

    def withdraw(self, line: str) -> None:
        for operation in [operation for operation in self.waiting if operation.line == line]:
            if self._doing and self._doing[0] is operation:
                self.interrupt()
            else:
                self.waiting.remove(operation)
                operation.error = InterruptionError("cause.interrupted")
                operation.done.set()

    def give_way(self) -> None:
        if self._doing and self._doing[0].yields:
            self.interrupt()

    def give_up(self, error: SamestreamError) -> None:
        while self.waiting:
            operation = self.waiting.pop()
            operation.error = error
            operation.done.set()


def log_fault(error: BaseException) -> None:
    """A fault of ours. Its text may hold the owner's words, so only the place is logged."""
    logging.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
