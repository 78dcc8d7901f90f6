"""Accepted messages, closing visits and chores, done one at a time."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from functools import partial

from samestream.agent.ledger_writer import LiveVisit
from samestream.agent.models.requester import Emit, ModelRequester
from samestream.agent.services import Services
from samestream.agent.sleep.sleep_runner import SleepRunner
from samestream.agent.trust import visit_end
from samestream.agent.turn.loop import RunningTurn
from samestream.agent.visit_context import VisitContext
from samestream.core import limits
from samestream.core.entries import Closing, Entry, EntryDraft, Failure, Message
from samestream.core.trust.visits import VisitState
from samestream.core.turn import queue
from samestream.core.turn.queue import WaitingMessage
from samestream.errors import (
    HandshakeError,
    InterruptionError,
    QueueFullError,
    ResidentError,
    SamestreamError,
    error_for,
)
from samestream.i18n import Phrase
from samestream.resident.trust.visit_manager import VisitManager, held_in, which
from samestream.resident.turn.event_feeds import EventFeeds, FeedItem
from samestream.resident.turn.incoming_message import IncomingMessage
from samestream.resident.turn.operations import Operation, OperationQueue, log_fault


class Inbox:
    """`before_turn` brings the house up to date; `on_change` hears when `busy` may have changed."""

    def __init__(
        self,
        services: Services,
        unpaired: Collection[int],
        before_turn: Callable[[Emit, bool], Awaitable[None]],
        on_change: Callable[[], None],
    ):
        self._services, self._writer, self._before_turn, self._on_change = (
            services,
            services.writer,
            before_turn,
            on_change,
        )
        self._unpaired = unpaired
        self.operations, self.feeds, self.visit_manager = (
            OperationQueue(),
            EventFeeds(),
            VisitManager(services, self._on_closing),
        )
        self._sleep_runners: dict[int, SleepRunner] = {}
        self._messages: dict[int, Entry | None] = {}  # those that wait
        self._hurried: set[int] = set()  # visits that close without asking a model
        self._worker: asyncio.Task[None] | None = None
        self._running: tuple[RunningTurn, asyncio.Task[Entry]] | None = None
        self._halt: SamestreamError | None = None
        self.closed = self._troubled = False
        self.busy = False

    @property
    def turn(self) -> RunningTurn | None:
        return self._running[0] if self._running else None

    def accept(self, lane: int, said: IncomingMessage, pause: float = 0) -> int:
        """The message is on the disk when this returns. Its turn may wait `pause` seconds for more to come."""
        if said.device in self._unpaired:  # while its files were being opened
            raise HandshakeError("handshake.revoked")
        if flaw := said.objection:
            raise error_for(f"message.{flaw}")
        if (seq := self._writer.ledger.message_with(said.key)) is None:
            if len(self._messages) >= limits.QUEUE:
                raise QueueFullError("message.queue_full", limit=limits.QUEUE)
            drafts = said.drafts(self._services, live_visit := self.visit_manager.live_visit_for(lane))
            if isinstance(drafts[-1].body, Closing) and held_in(live_visit):
                self._writer.notices.add(Phrase("trust.unsent"))
            entry = live_visit.append(*drafts)[0]
            self._messages[seq := entry.seq] = entry
            self.operations.give_way()
            if live_visit.state.phrase == seq:
                self._on_closing()
        if pause:
            asyncio.get_running_loop().call_later(pause, self.wake)
        else:
            self.wake()
        return seq

    def sleep_runner(self, live_visit: LiveVisit) -> SleepRunner:
        """For work in a visit's name, with the model that its next message would go to."""
        if not (sleep_runner := self._sleep_runners.get(live_visit.view.visit)):
            sleep_runner = SleepRunner(ModelRequester(VisitContext(self._services, live_visit)))
            if self._writer.live_visits.get(live_visit.view.visit) is live_visit:
                self._sleep_runners[live_visit.view.visit] = sleep_runner
        elif (
            not (self._running and self._running[0].live_visit is live_visit)
            and self.operations.doing is not live_visit
        ):
            sleep_runner.requester.context.use(sleep_runner.requester.context.upcoming())
        return sleep_runner

    def add(self, operation: Operation) -> Operation:
        if not operation.yields:
            self.operations.give_way()
        self.operations.waiting.append(operation)
        self.wake()
        if self.closed:
            self.operations.give_up(ResidentError("resident.closing"))
        return operation

    def cut_in(self, operation: Operation) -> Operation:
        """Interrupt whatever runs, and do this next."""
        if self._running:
            self._running[1].cancel()
        self.operations.interrupt()
        self.add(operation)
        self.operations.waiting.sort(key=lambda each: each is not operation)
        return operation

    def wake(self) -> None:
        if not self.busy and not self.closed:
            self.busy, self._halt = True, None
            self._on_change()
            self._worker = asyncio.create_task(self._work())

    def interrupt(self, line: str | None) -> None:
        if self._running and line in (None, self._running[0].line):
            self._running[1].cancel()
        if line is None:
            if (live_visit := self.operations.doing) and not live_visit.state.is_open:
                self._hurried.add(live_visit.view.visit)
            self.operations.interrupt()
        else:
            self.operations.withdraw(line)

    def disown(self) -> None:
        """Stop a turn that a revoked device began. Its other messages fail as their turns come."""
        if self._running and self._is_disowned(self._running[0].messages[0]):
            self._running[1].cancel()

    async def close(self) -> None:
        """A turn under way is left for the next start."""
        self.closed = True
        self.visit_manager.stop()
        if self._worker:
            self._worker.cancel()
            await asyncio.wait([self._worker])
        self._halt = ResidentError("resident.stopping")
        self.operations.give_up(ResidentError("resident.closing"))
        self.feeds.break_off(self._halt)
        self.feeds.announce()

    def follow(self, seq: int) -> AsyncIterator[list[FeedItem]]:
        def otherwise() -> FeedItem | None:
            live_visit = self._seat_of(seq) if seq in self._messages else None
            if live_visit and live_visit.state.held and live_visit.state.is_open:
                return SamestreamError("trust.held", which=which(live_visit.state.terms.lane))
            return self._writer.ledger.outcome(seq) or self._halt

        return self.feeds.follow(seq, otherwise)

    async def closings(self, lane: int | None) -> bool:
        """Wait for a lane's visits to close, or for all. False, at once, if they must wait for other work."""
        while closing := [
            s for s in self._writer.live_visits.values() if not s.state.is_open and lane in (None, s.state.terms.lane)
        ]:
            turn, operation = self._running and self._running[0].live_visit, self.operations.doing
            if not self.busy or (turn and not turn.state.is_void) or (operation and operation not in closing):
                return False
            await self.feeds.news.wait()
        return True

    def _on_closing(self) -> None:
        if self._running and self._running[0].live_visit.state.is_void:
            self._running[1].cancel()
        if (live_visit := self.operations.doing) and live_visit.state.is_void:
            self.operations.interrupt()
        phrases = {live_visit.state.phrase for live_visit in self._writer.live_visits.values()}
        busy = {entry.visit for seq, entry in self._messages.items() if entry and seq not in phrases}
        for live_visit in [
            s for s in self._writer.live_visits.values() if s.state.contract.scope == "instant" and self.busy
        ]:
            if (
                not live_visit.state.is_open
                and live_visit.view.visit not in busy
                and self.operations.doing is not live_visit
            ):
                visit_end.finish(
                    self.sleep_runner(live_visit).requester.context, None
                )  # it needs no model, so it waits for no turn
                self._forget(live_visit)
                self.feeds.announce()
        self.wake()

    async def _work(self) -> None:
        try:
            while job := self._next():
                await job()
                self.feeds.announce()
        except SamestreamError as error:  # nothing can be written; the next message tries again
            self._halt, self._troubled = ResidentError("resident.stalled", why=error), True
            self.operations.give_up(error)
            self.feeds.break_off(self._halt)
        finally:
            self.busy = False
            self._on_change()
            self.feeds.announce()

    def _next(self) -> Callable[[], Awaitable[None]] | None:
        self._writer.require("write")
        self.visit_manager.look()
        takes, ledger, live_visits = self._writer.ledger.waiting(), self._writer.ledger, self._writer.live_visits
        self._messages = {seq: self._messages.get(seq) or ledger.get(seq) for seq in takes}
        if operation := self.operations.urgent:
            return partial(self._do, operation)
        waiting = [
            WaitingMessage(
                seq, takes[seq], bool(entry and entry.actor == "owner"), live_visit.state if live_visit else None
            )
            for (seq, entry), live_visit in zip(self._messages.items(), map(self._seat_of, takes), strict=True)
        ]
        match queue.following(waiting, [live_visit.state for live_visit in live_visits.values()]):
            case VisitState(view=view):
                return partial(self._close, live_visits[view.visit])
            case [first, *_] as turn:
                return partial(self._answer, live_visits.get(first.visit), [each.seq for each in turn], first.takes)
        return partial(self._do, self.operations.waiting[0]) if self.operations.waiting else None

    def _is_disowned(self, message: int) -> bool:
        entry = self._messages.get(message)
        return bool(entry and isinstance(entry.body, Message) and entry.body.device in self._unpaired)

    def _seat_of(self, message: int) -> LiveVisit | None:
        entry = self._messages[message]
        return self._writer.live_visits.get(entry.visit) if entry else None

    async def _do(self, operation: Operation) -> None:
        await self._before_turn(lambda _: None, self._troubled)
        if operation.live_visit:
            self.sleep_runner(operation.live_visit)
        await self.operations.do(operation)
        self._troubled = bool(operation.error)

    async def _close(self, live_visit: LiveVisit) -> None:
        """If that is interrupted or fails, it comes up again."""
        visit, phrase = live_visit.view.visit, live_visit.state.phrase
        operation = Operation(
            partial(visit_end.close, self.sleep_runner(live_visit), hurried := visit in self._hurried), live_visit
        )
        self.operations.waiting.append(operation)
        await self._do(operation)
        if operation.error and not isinstance(operation.error, InterruptionError):
            if hurried:
                raise operation.error
            self._hurried.add(visit)
        elif not operation.error:
            self._forget(live_visit)
            if phrase in self._messages and (ending := self._writer.ledger.outcome(phrase)):
                self.feeds.begin([phrase], visit).items += [
                    *(self._writer.notices.take() if live_visit.state.is_trusted else ()),
                    ending,
                ]

    def _forget(self, live_visit: LiveVisit) -> None:
        self._sleep_runners.pop(live_visit.view.visit, None)
        self._hurried.discard(live_visit.view.visit)
        if live_visit.state.contract.scope == "instant":
            self.feeds.clear(live_visit.view.visit)

    async def _answer(self, live_visit: LiveVisit | None, messages: list[int], takes: int) -> None:
        feed, news = self.feeds.begin(messages, live_visit.view.visit if live_visit else 0), self._writer.notices
        public = (
            not live_visit
            or not live_visit.state.is_trusted
            or getattr(self._messages[messages[0]], "actor", "") == "resident"
        )

        def emit(item: FeedItem) -> None:
            if not (public and isinstance(item, Phrase)) or item.code.startswith("attached."):
                feed.items += [*news.take(), item] if news and not public else [item]
                self.feeds.announce()

        await self._before_turn(emit, self._troubled)
        self._troubled = False
        if not live_visit:
            return emit(self._writer.main.append(EntryDraft(Failure("lost"), cites=tuple(messages)))[0])
        there = [*live_visit.bench.queued, *(row.entry for row in live_visit.bench.rows if takes)]
        body = next((entry.body for entry in there if entry.seq == messages[0]), None)
        turn = RunningTurn(
            sleep_runner := self.sleep_runner(live_visit),
            body.line if isinstance(body, Message) else "",
            messages,
            emit,
        )
        void = live_visit.state.is_void or self._is_disowned(messages[0])
        if not body or takes > limits.CRASHES or void:
            emit(turn.ending.fail("lost" if not body else "closed" if void else "crashed"))
        else:
            emit(ending := await self._run(turn))
            await asyncio.sleep(0)  # whoever waits for the reply comes first
            if ending.kind == "reply" and sleep_runner.may_be_due:
                self.operations.waiting.append(Operation(sleep_runner.between_turns, live_visit))

    async def _run(self, turn: RunningTurn) -> Entry:
        self._running = turn, asyncio.create_task(turn.run())
        try:
            return await self._running[1]
        except asyncio.CancelledError:
            if self.closed:
                raise
            return turn.ending.fail("closed") if self._is_disowned(turn.messages[0]) else turn.interrupted()
        except SamestreamError:
            raise
        except Exception as error:
            log_fault(error)
            self._troubled = True
            return turn.ending.fail("crashed", type(error).__name__)
        finally:
            self._running = None
