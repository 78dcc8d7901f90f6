"""When a forget or an erase runs."""

from collections.abc import Callable

from samestream.agent.erasure import eraser
from samestream.agent.models.requester import Emit
from samestream.agent.visit_context import VisitContext
from samestream.core.api.erasure import ErasureRequest, ErasureResult
from samestream.resident.identity.lines import Lines
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.operations import Operation


class ErasureQueue:
    def __init__(self, current: Callable[[], VisitContext], inbox: Inbox, lines: Lines) -> None:
        self._current, self._inbox, self._lines = current, inbox, lines

    async def remove(self, asked: ErasureRequest) -> ErasureResult:
        """A turn or a sleep under way may have read what is to go, so it is interrupted first."""
        context, told = self._current(), []
        if not asked.confirm or self._inbox.busy:  # a wrong or empty request interrupts nothing
            told.append(eraser.described(context, asked, eraser.planned(context, asked)))

        async def work(_: Emit) -> None:
            context = self._current()
            told.append(eraser.described(context, asked, planned := eraser.planned(context, asked)))
            if asked.erase and planned.plan.gone:
                eraser.begin_scrub(context)
            eraser.carry_out(context, asked, planned)
            self._inbox.feeds.clear()
            self._lines.seal()
            eraser.scrub(context)

        if asked.confirm and (not told or told[0].kinds):
            context.writer.require("write")
            await self._inbox.cut_in(Operation(work)).finished()
        return told[-1]
