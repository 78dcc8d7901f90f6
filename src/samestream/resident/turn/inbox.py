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
from samestream.i18n import HandshakeError, Phrase, SamestreamError
from samestream.resident.trust.visit_manager import VisitManager, held_in, which
from samestream.resident.turn.event_feeds import EventFeeds, FeedItem
from samestream.resident.turn.incoming_message import IncomingMessage
from samestream.resident.turn.operations import Operation, OperationQueue, log_fault


class Inbox:
    """`before_turn` brings the house up to date; `on_change` hears when `busy` may have changed."""

    def __init__(
        self,
        house: Services,
        unpaired: Collection[int],
        before_turn: Callable[[Emit, bool], Awaitable[None]],
        on_change: Callable[[], None],
    ):
        self._house, self._stream, self._before_turn, self._on_change = house, house.stream, before_turn, on_change
        self._unpaired = unpaired
        self.chores, self.feeds, self.trustee = OperationQueue(), EventFeeds(), VisitManager(house, self._on_closing)
        self._sleepers: dict[int, SleepRunner] = {}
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
            raise SamestreamError(f"message.{flaw}")
        if (seq := self._stream.ledger.message_with(said.key)) is None:
            if len(self._messages) >= limits.QUEUE:
                raise SamestreamError("message.queue_full", limit=limits.QUEUE)
            drafts = said.drafts(self._house, seat := self.trustee.seat_for(lane))
            if isinstance(drafts[-1].body, Closing) and held_in(seat):
                self._stream.news.add(Phrase("trust.unsent"))
            entry = seat.append(*drafts)[0]
            self._messages[seq := entry.seq] = entry
            self.chores.give_way()
            if seat.stay.phrase == seq:
                self._on_closing()
        if pause:
            asyncio.get_running_loop().call_later(pause, self.wake)
        else:
            self.wake()
        return seq

    def sleeper(self, seat: LiveVisit) -> SleepRunner:
        """For work in a visit's name, with the model that its next message would go to."""
        if not (sleeper := self._sleepers.get(seat.view.visit)):
            sleeper = SleepRunner(ModelRequester(VisitContext(self._house, seat)))
            if self._stream.seats.get(seat.view.visit) is seat:
                self._sleepers[seat.view.visit] = sleeper
        elif not (self._running and self._running[0].seat is seat) and self.chores.doing is not seat:
            sleeper.asker.setting.use(sleeper.asker.setting.upcoming())
        return sleeper

    def add(self, chore: Operation) -> Operation:
        if not chore.yields:
            self.chores.give_way()
        self.chores.waiting.append(chore)
        self.wake()
        if self.closed:
            self.chores.give_up(SamestreamError("resident.closing"))
        return chore

    def cut_in(self, chore: Operation) -> Operation:
        """Interrupt whatever runs, and do this next."""
        if self._running:
            self._running[1].cancel()
        self.chores.interrupt()
        self.add(chore)
        self.chores.waiting.sort(key=lambda each: each is not chore)
        return chore

    def wake(self) -> None:
        if not self.busy and not self.closed:
            self.busy, self._halt = True, None
            self._on_change()
            self._worker = asyncio.create_task(self._work())

    def interrupt(self, line: str | None) -> None:
        if self._running and line in (None, self._running[0].line):
            self._running[1].cancel()
        if line is None:
            if (seat := self.chores.doing) and not seat.stay.is_open:
                self._hurried.add(seat.view.visit)
            self.chores.interrupt()
        else:
            self.chores.withdraw(line)

    def disown(self) -> None:
        """Stop a turn that a revoked device began. Its other messages fail as their turns come."""
        if self._running and self._is_disowned(self._running[0].messages[0]):
            self._running[1].cancel()

    async def close(self) -> None:
        """A turn under way is left for the next start."""
        self.closed = True
        self.trustee.stop()
        if self._worker:
            self._worker.cancel()
            await asyncio.wait([self._worker])
        self._halt = SamestreamError("resident.stopping")
        self.chores.give_up(SamestreamError("resident.closing"))
        self.feeds.break_off(self._halt)
        self.feeds.announce()

    def follow(self, seq: int) -> AsyncIterator[list[FeedItem]]:
        def otherwise() -> FeedItem | None:
            seat = self._seat_of(seq) if seq in self._messages else None
            if seat and seat.stay.held and seat.stay.is_open:
                return SamestreamError("trust.held", which=which(seat.stay.terms.lane))
            return self._stream.ledger.outcome(seq) or self._halt

        return self.feeds.follow(seq, otherwise)

    async def closings(self, lane: int | None) -> bool:
        """Wait for a lane's visits to close, or for all. False, at once, if they must wait for other work."""
        while closing := [
            s for s in self._stream.seats.values() if not s.stay.is_open and lane in (None, s.stay.terms.lane)
        ]:
            turn, chore = self._running and self._running[0].seat, self.chores.doing
            if not self.busy or (turn and not turn.stay.is_void) or (chore and chore not in closing):
                return False
            await self.feeds.news.wait()
        return True

    def _on_closing(self) -> None:
        if self._running and self._running[0].seat.stay.is_void:
            self._running[1].cancel()
        if (seat := self.chores.doing) and seat.stay.is_void:
            self.chores.interrupt()
        phrases = {seat.stay.phrase for seat in self._stream.seats.values()}
        busy = {entry.visit for seq, entry in self._messages.items() if entry and seq not in phrases}
        for seat in [s for s in self._stream.seats.values() if s.stay.contract.scope == "instant" and self.busy]:
            if not seat.stay.is_open and seat.view.visit not in busy and self.chores.doing is not seat:
                visit_end.finish(self.sleeper(seat).asker.setting, None)  # it needs no model, so it waits for no turn
                self._forget(seat)
                self.feeds.announce()
        self.wake()

    async def _work(self) -> None:
        try:
            while job := self._next():
                await job()
                self.feeds.announce()
        except SamestreamError as error:  # nothing can be written; the next message tries again
            self._halt, self._troubled = SamestreamError("resident.stalled", why=error), True
            self.chores.give_up(error)
            self.feeds.break_off(self._halt)
        finally:
            self.busy = False
            self._on_change()
            self.feeds.announce()

    def _next(self) -> Callable[[], Awaitable[None]] | None:
        self._stream.require("write")
        self.trustee.look()
        takes, ledger, seats = self._stream.ledger.waiting(), self._stream.ledger, self._stream.seats
        self._messages = {seq: self._messages.get(seq) or ledger.get(seq) for seq in takes}
        if chore := self.chores.urgent:
            return partial(self._do, chore)
        waiting = [
            WaitingMessage(seq, takes[seq], bool(entry and entry.actor == "owner"), seat.stay if seat else None)
            for (seq, entry), seat in zip(self._messages.items(), map(self._seat_of, takes), strict=True)
        ]
        match queue.following(waiting, [seat.stay for seat in seats.values()]):
            case VisitState(view=view):
                return partial(self._close, seats[view.visit])
            case [first, *_] as turn:
                return partial(self._answer, seats.get(first.visit), [each.seq for each in turn], first.takes)
        return partial(self._do, self.chores.waiting[0]) if self.chores.waiting else None

    def _is_disowned(self, message: int) -> bool:
        entry = self._messages.get(message)
        return bool(entry and isinstance(entry.body, Message) and entry.body.device in self._unpaired)

    def _seat_of(self, message: int) -> LiveVisit | None:
        entry = self._messages[message]
        return self._stream.seats.get(entry.visit) if entry else None

    async def _do(self, chore: Operation) -> None:
        await self._before_turn(lambda _: None, self._troubled)
        if chore.seat:
            self.sleeper(chore.seat)
        await self.chores.do(chore)
        self._troubled = bool(chore.error)

    async def _close(self, seat: LiveVisit) -> None:
        """If that is interrupted or fails, it comes up again."""
        visit, phrase = seat.view.visit, seat.stay.phrase
        chore = Operation(partial(visit_end.close, self.sleeper(seat), hurried := visit in self._hurried), seat)
        self.chores.waiting.append(chore)
        await self._do(chore)
        if chore.error and chore.error.code != "cause.interrupted":
            if hurried:
                raise chore.error
            self._hurried.add(visit)
        elif not chore.error:
            self._forget(seat)
            if phrase in self._messages and (ending := self._stream.ledger.outcome(phrase)):
                self.feeds.begin([phrase], visit).items += [
                    *(self._stream.news.take() if seat.stay.is_trusted else ()),
                    ending,
                ]

    def _forget(self, seat: LiveVisit) -> None:
        self._sleepers.pop(seat.view.visit, None)
        self._hurried.discard(seat.view.visit)
        if seat.stay.contract.scope == "instant":
            self.feeds.clear(seat.view.visit)

    async def _answer(self, seat: LiveVisit | None, messages: list[int], takes: int) -> None:
        feed, news = self.feeds.begin(messages, seat.view.visit if seat else 0), self._stream.news
        public = not seat or not seat.stay.is_trusted or getattr(self._messages[messages[0]], "actor", "") == "resident"

        def emit(item: FeedItem) -> None:
            if not (public and isinstance(item, Phrase)) or item.code.startswith("attached."):
                feed.items += [*news.take(), item] if news and not public else [item]
                self.feeds.announce()

        await self._before_turn(emit, self._troubled)
        self._troubled = False
        if not seat:
            return emit(self._stream.main.append(EntryDraft(Failure("lost"), cites=tuple(messages)))[0])
        there = [*seat.bench.queued, *(row.entry for row in seat.bench.rows if takes)]
        body = next((entry.body for entry in there if entry.seq == messages[0]), None)
        turn = RunningTurn(
            sleeper := self.sleeper(seat), body.line if isinstance(body, Message) else "", messages, emit
        )
        void = seat.stay.is_void or self._is_disowned(messages[0])
        if not body or takes > limits.CRASHES or void:
            emit(turn.ending.fail("lost" if not body else "closed" if void else "crashed"))
        else:
            emit(ending := await self._run(turn))
            await asyncio.sleep(0)  # whoever waits for the reply comes first
            if ending.kind == "reply" and sleeper.may_be_due:
                self.chores.waiting.append(Operation(sleeper.between_turns, seat))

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
