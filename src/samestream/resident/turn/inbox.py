"""This module does one thing at a time: a turn, the close of a visit, or an operation such as a sleep."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

from samestream.agent.live_visit import LiveVisit
from samestream.agent.turn.loop import RunningTurn
from samestream.errors import ResidentError, ResidentStoppingError, SamestreamError, VisitHeldError
from samestream.resident.trust.close_queue import CloseQueue
from samestream.resident.trust.expiry_timer import ExpiryTimer
from samestream.resident.trust.lanes import lane_argument
from samestream.resident.turn.backlog import Backlog
from samestream.resident.turn.event_feeds import EventFeeds, FeedItem
from samestream.resident.turn.operations import Operation, OperationQueue
from samestream.resident.turn.turn_runner import TurnRunner


class Inbox:
    """This runs one worker while there is work, and none otherwise. `on_busy_change` is told when that may change."""

    def __init__(
        self,
        backlog: Backlog,
        turns: TurnRunner,
        closings: CloseQueue,
        operations: OperationQueue,
        feeds: EventFeeds,
        expiry: ExpiryTimer,
        on_busy_change: Callable[[], None],
    ) -> None:
        self._backlog = backlog
        self._turns = turns
        self._closings = closings
        self._operations = operations
        self._feeds = feeds
        self._expiry = expiry
        self._on_busy_change = on_busy_change
        self._worker: asyncio.Task[None] | None = None
        self._halt_reason: SamestreamError | None = None  # This says why the waiting messages get no turn.
        self.busy = False
        self.closed = False

    @property
    def running_turn(self) -> RunningTurn | None:
        return self._turns.turn

    @property
    def has_urgent_operation(self) -> bool:
        """This is true if the next message will have to wait for an operation."""
        return self._operations.next_urgent is not None

    @property
    def has_other_work(self) -> bool:
        """This is true if the running turn keeps anything waiting: a message, a close or an urgent operation."""
        self._backlog.refresh()
        answering = self.running_turn.messages if self.running_turn else ()
        return self.has_urgent_operation or bool(self._backlog.next_work(besides=answering))

    def is_working_for(self, live_visit: LiveVisit) -> bool:
        """Return whether the running turn or operation is that visit's."""
        turn = self.running_turn
        if turn and turn.live_visit is live_visit:
            return True
        return self._operations.visit_at_work is live_visit

    def wake(self) -> None:
        """Start on whatever waits. A turn that stands still for the owner then gives way."""
        if self.busy:
            self._feeds.notify()
        elif not self.closed:
            self.busy = True
            self._halt_reason = None
            self._on_busy_change()
            self._worker = asyncio.create_task(self._work())

    def make_way(self) -> None:
        """Interrupt an operation that yields, because something more pressing has come."""
        self._operations.interrupt_if_yielding()

    def add(self, operation: Operation) -> Operation:
        """Queue an operation and return it, so that the caller can wait for it."""
        if not operation.yields:
            self.make_way()
        self._operations.add(operation)
        self.wake()
        if self.closed:
            self._operations.fail_all(ResidentError("resident.closing"))
        return operation

    def cut_in(self, operation: Operation) -> Operation:
        """Interrupt whatever runs, and do this next."""
        self._turns.cancel()
        self._operations.interrupt()
        self.add(operation)
        self._operations.move_to_front(operation)
        return operation

    def interrupt(self, line: str | None) -> None:
        """Interrupt what that line began, or with no line whatever runs."""
        turn = self.running_turn
        if turn and line in (None, turn.line):
            self._turns.cancel()
        if line is not None:
            self._operations.withdraw(line)
            return
        live_visit = self._operations.visit_at_work
        if live_visit and not live_visit.state.is_open:
            self._closings.hurry(live_visit)
        self._operations.interrupt()

    def stop_disowned_turn(self) -> None:
        """Stop a turn that a revoked device began. Its other messages fail as their turns come."""
        turn = self.running_turn
        if turn and self._backlog.is_disowned(turn.messages[0]):
            self._turns.cancel()

    def on_closing(self) -> None:
        """Stop the work that a closing visit no longer allows, and see that the visit ends."""
        turn = self.running_turn
        if turn and turn.live_visit.state.is_void:
            self._turns.cancel()
        live_visit = self._operations.visit_at_work
        if live_visit and live_visit.state.is_void:
            self._operations.interrupt()
        if self.busy:
            self._closings.close_instant_visits()
        self.wake()

    def follow(self, seq: int) -> AsyncIterator[list[FeedItem]]:
        """Yield all that happens in the turn that takes this message."""

        def ending_without_feed() -> FeedItem | None:
            """Return how the message's turn ended, or why it will get none, or None if it may yet get one."""
            live_visit = self._backlog.visit_of(seq)
            if live_visit and live_visit.state.held and live_visit.state.is_open:
                return VisitHeldError("trust.held", which=lane_argument(live_visit.lane))
            return self._backlog.outcome_of(seq) or self._halt_reason

        return self._feeds.follow(seq, ending_without_feed)

    async def wait_for_closings(self, lane: int | None) -> bool:
        """Wait for a lane's visits to close, or for all. Return False, at once, if they must wait for other work."""
        while closing := self._closings.unfinished(lane):
            turn = self.running_turn
            visit_at_work = self._operations.visit_at_work
            is_behind_turn = turn is not None and not turn.live_visit.state.is_void
            is_behind_operation = visit_at_work is not None and visit_at_work not in closing
            if not self.busy or is_behind_turn or is_behind_operation:
                return False
            await self._feeds.wait_for_change()
        return True

    async def close(self) -> None:
        """Stop the worker, and fail all who wait. A turn under way is left for the next start to take up."""
        self.closed = True
        self._turns.prepare_to_stop()
        self._expiry.stop()
        if self._worker:
            self._worker.cancel()
            await asyncio.wait([self._worker])
        self._halt_reason = ResidentStoppingError("resident.stopping")
        self._operations.fail_all(ResidentError("resident.closing"))
        self._feeds.end_with_error(self._halt_reason)
        self._feeds.notify()

    async def _work(self) -> None:
        """Do one piece of work after another, until none is left or nothing can be written."""
        try:
            while work := self._next_work():
                await work()
                self._feeds.notify()
        except SamestreamError as error:  # Nothing can be written. The next message tries again.
            self._halt_reason = ResidentError("resident.stalled", why=error)
            self._operations.fail_after_stall(error)
            self._feeds.end_with_error(self._halt_reason)
        finally:
            self.busy = False
            self._on_busy_change()
            self._feeds.notify()

    def _next_work(self) -> Callable[[], Awaitable[None]] | None:
        """Return what to do next: an urgent operation, else a close or a turn, else an operation that yields."""
        self._backlog.refresh()
        operation = self._operations.next_urgent
        if operation:
            return partial(self._operations.run, operation)
        work = self._backlog.next_work()
        if isinstance(work, LiveVisit):
            return partial(self._closings.close, work)
        if work:
            return partial(self._turns.answer, work)
        operation = self._operations.next_waiting
        if operation:
            return partial(self._operations.run, operation)
        return None
