"""This module sees a closing visit through to its end, in its place among the inbox's work."""

from functools import partial

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_visit import LiveVisit
from samestream.agent.turn.notices import PendingNotices
from samestream.errors import InterruptionError
from samestream.resident.turn.backlog import Backlog
from samestream.resident.turn.event_feeds import EventFeeds
from samestream.resident.turn.operations import Operation, OperationQueue
from samestream.resident.turn.visit_contexts import VisitContexts


class CloseQueue:
    """A close may ask a model. If that fails, the close is tried again hurried, which means without a model."""

    def __init__(
        self,
        writer: LedgerWriter,
        notices: PendingNotices,
        contexts: VisitContexts,
        backlog: Backlog,
        feeds: EventFeeds,
        operations: OperationQueue,
    ) -> None:
        self._writer = writer
        self._notices = notices
        self._contexts = contexts
        self._backlog = backlog
        self._feeds = feeds
        self._operations = operations
        self._hurried: set[int] = set()  # These visits close without asking a model.

    def unfinished(self, lane: int | None) -> list[LiveVisit]:
        """Return the visits that have begun to close, in that lane or in any."""
        live_visits = [live_visit for live_visit in self._writer.live_visits.values() if not live_visit.task]
        return [
            live_visit for live_visit in live_visits if not live_visit.state.is_open and lane in (None, live_visit.lane)
        ]

    def hurry(self, live_visit: LiveVisit) -> None:
        """Have the visit close without asking a model."""
        self._hurried.add(live_visit.view.visit)

    async def close(self, live_visit: LiveVisit) -> None:
        """Close a visit. If this is interrupted or fails, the inbox comes back to the visit."""
        visit = live_visit.view.visit
        phrase_seq = live_visit.state.farewell_seq
        is_hurried = visit in self._hurried
        visit_end = self._contexts.of(live_visit).visit_end()
        operation = Operation(partial(visit_end.close, is_hurried), live_visit)
        self._operations.add(operation)
        await self._operations.run(operation)
        if isinstance(operation.error, InterruptionError):
            return
        if operation.error:
            if is_hurried:
                raise operation.error
            self.hurry(live_visit)
            return
        self._discard(live_visit)

        # Whoever sent the closing phrase is following it as a turn, and is waiting for its end.
        ending = self._backlog.outcome_of(phrase_seq) if phrase_seq in self._backlog else None
        if ending:
            notices = self._notices.take() if live_visit.state.is_trusted else []
            feed = self._feeds.begin([phrase_seq], visit)
            feed.items += [*notices, ending]

    def close_instant_visits(self) -> None:
        """Close the idle `instant` visits at once. They need no model, so they wait for no other visit's turn."""
        awaiting_answers = self._backlog.visits_awaiting_answers()
        for live_visit in self.unfinished(None):
            is_idle = live_visit.view.visit not in awaiting_answers and self._operations.visit_at_work is not live_visit
            if live_visit.contract.scope == "instant" and is_idle:
                self._contexts.of(live_visit).visit_end().record_closed(None)
                self._discard(live_visit)
                self._feeds.notify()

    def _discard(self, live_visit: LiveVisit) -> None:
        self._contexts.discard(live_visit)
        self._hurried.discard(live_visit.view.visit)
        if live_visit.contract.scope == "instant":
            self._feeds.clear(live_visit.view.visit)
