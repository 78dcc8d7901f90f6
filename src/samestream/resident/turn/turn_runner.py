"""This module runs one turn for waiting messages, and passes its live updates to whoever follows them."""

import asyncio
from collections.abc import Callable, Sequence

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_visit import LiveVisit
from samestream.agent.turn.loop import RunningTurn
from samestream.agent.turn.notices import PendingNotices
from samestream.core.entries import MAIN, Body, Entry, EntryDraft, Failure, Message
from samestream.core.fold import Bench
from samestream.core.turn import limits
from samestream.core.turn.turn_order import WaitingMessage
from samestream.errors import SamestreamError
from samestream.i18n import Phrase
from samestream.resident.faults import log_fault
from samestream.resident.turn.backlog import Backlog
from samestream.resident.turn.event_feeds import EventFeeds, FeedItem
from samestream.resident.turn.operations import Operation, OperationQueue
from samestream.resident.turn.visit_contexts import VisitContexts
from samestream.resident.turn.work_preparation import WorkPreparation


class TurnRunner:
    """This sees that each turn ends with an entry, whether it is refused, is interrupted or crashes."""

    def __init__(
        self,
        writer: LedgerWriter,
        notices: PendingNotices,
        contexts: VisitContexts,
        backlog: Backlog,
        feeds: EventFeeds,
        operations: OperationQueue,
        preparation: WorkPreparation,
        after_turn: Callable[[Entry], None],
    ) -> None:
        self._writer = writer
        self._notices = notices
        self._contexts = contexts
        self._backlog = backlog
        self._feeds = feeds
        self._operations = operations
        self._preparation = preparation
        self._after_turn = after_turn
        self.turn: RunningTurn | None = None
        self._task: asyncio.Task[Entry] | None = None
        self._is_stopping = False

    def cancel(self) -> None:
        """Interrupt the running turn, if there is one."""
        if self._task:
            self._task.cancel()

    def prepare_to_stop(self) -> None:
        """Leave any turn that is cancelled from here on without an ending, so that the next start takes it up."""
        self._is_stopping = True

    async def answer(self, waiting: Sequence[WaitingMessage]) -> None:
        """Run one turn for these messages, or record why they cannot have one."""
        first = waiting[0]
        messages = [message.seq for message in waiting]
        live_visit = self._writer.live_visits.get(first.visit)
        emit = self._begin_feed(live_visit, messages)
        await self._preparation.prepare(emit)
        self._preparation.needs_repair = False
        if not live_visit:
            failure = EntryDraft(Failure("lost"), cites=tuple(messages))
            emit(self._writer.append(MAIN, [failure])[0])
            return
        body = _body_of(first, live_visit.bench)
        context = self._contexts.of(live_visit)
        line_id = body.line if isinstance(body, Message) else ""
        turn = RunningTurn(context, line_id, messages, limits.max_steps(is_owners=first.is_owners), emit)
        if not body:
            emit(turn.fail("lost"))
        elif live_visit.state.is_void or self._backlog.is_disowned(first.seq):
            emit(self._finish(turn.fail("closed")))
        elif first.attempts > limits.MAX_TURN_CRASHES:
            emit(self._finish(turn.fail("crashed")))
        else:
            ending = self._finish(await self._run(turn))
            emit(ending)
            await asyncio.sleep(0)  # Whoever waits for the reply comes first.
            if ending.kind == "reply" and context.sleep_runner.may_be_due:
                self._operations.add(Operation(context.sleep_runner.sleep_if_due, live_visit))

    def _finish(self, ending: Entry) -> Entry:
        """Do what the turn has left for its end, before anybody hears of that end."""
        self._after_turn(ending)
        return ending

    def _begin_feed(self, live_visit: LiveVisit | None, messages: list[int]) -> Callable[[FeedItem], None]:
        """Return the function that adds to the turn's feed. Only a trusted caller gets notices."""
        feed = self._feeds.begin(messages, live_visit.view.visit if live_visit else 0)
        is_attended = self._backlog.actor_of(messages[0]) != "resident"
        is_trusted = live_visit is not None and live_visit.state.is_trusted and is_attended

        def emit(item: FeedItem) -> None:
            """Add an item to the feed, after any notices that are pending."""
            if not is_trusted and isinstance(item, Phrase) and not item.code.startswith("attached."):
                return
            if is_trusted and self._notices:
                feed.items += self._notices.take()
            feed.items.append(item)
            self._feeds.notify()

        return emit

    async def _run(self, turn: RunningTurn) -> Entry:
        """Run the turn in a task that can be interrupted, and return the entry that ends it."""
        self.turn = turn
        self._task = asyncio.create_task(turn.run())
        try:
            return await self._task
        except asyncio.CancelledError:
            if self._is_stopping:
                raise
            if self._backlog.is_disowned(turn.messages[0]):
                return turn.fail("closed")
            return turn.end_interrupted()
        except SamestreamError:
            raise
        except Exception as error:
            log_fault(error)
            self._preparation.needs_repair = True
            return turn.fail("crashed", type(error).__name__)
        finally:
            self.turn = None
            self._task = None


def _body_of(message: WaitingMessage, bench: Bench) -> Body | None:
    """Return the message's body. It is among the bench's rows if its turn has begun before, and else queued."""
    entries = list(bench.queued)
    if message.attempts:
        entries += [row.entry for row in bench.rows]
    return next((entry.body for entry in entries if entry.seq == message.seq), None)
