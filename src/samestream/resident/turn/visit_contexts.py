"""This module keeps one `VisitContext` for each live visit, since its parts remember things between turns."""

from collections.abc import Callable

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_visit import LiveVisit
from samestream.agent.services import Services
from samestream.agent.visit_context import VisitContext
from samestream.errors import SamestreamError
from samestream.resident.trust.lanes import Lanes


class VisitContexts:
    """This makes and keeps the contexts. `is_at_work` says whether a turn or an operation is running for a visit."""

    def __init__(
        self, services: Services, writer: LedgerWriter, lanes: Lanes, is_at_work: Callable[[LiveVisit], bool]
    ) -> None:
        self._services = services
        self._writer = writer
        self._lanes = lanes
        self._is_at_work = is_at_work
        self._kept: dict[int, VisitContext] = {}

    def of(self, live_visit: LiveVisit) -> VisitContext:
        """Return the visit's context. Unless it is at work, its model is the one that its next message would go to."""
        context = self._kept.get(live_visit.view.visit)
        if not context:
            context = self.new(live_visit)
            if self._writer.is_on_ledger(live_visit):
                self._kept[live_visit.view.visit] = context
        elif not self._is_at_work(live_visit):
            context.selector.reset()
        return context

    def new(self, live_visit: LiveVisit) -> VisitContext:
        """Return a context that no turn shares, so that its model can be changed at any time."""
        return VisitContext(self._services, live_visit)

    def for_lane(self, lane: int) -> VisitContext:
        """Return the context that the lane's next message would have, without opening a visit."""
        return self.of(self._lanes.preview(lane))

    def for_lane_or_main(self, lane: int) -> VisitContext:
        """Return the lane's context, or that of the main bench if the lane would take no message."""
        try:
            return self.for_lane(lane)
        except SamestreamError:
            # The caller only reports on the lane, and a message to it would still get this refusal.
            return self.new(self._writer.main)

    def window_of(self, live_visit: LiveVisit) -> int:
        """Return the window of the model that the visit's next message would go to."""
        return self.new(live_visit).selector.target.window

    def discard(self, live_visit: LiveVisit) -> None:
        self._kept.pop(live_visit.view.visit, None)
