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
        setting, told = self._current(), []
        if not asked.confirm or self._inbox.busy:  # a wrong or empty request interrupts nothing
            told.append(eraser.described(setting, asked, eraser.planned(setting, asked)))

        async def work(_: Emit) -> None:
            setting = self._current()
            told.append(eraser.described(setting, asked, planned := eraser.planned(setting, asked)))
            if asked.erase and planned.plan.gone:
                eraser.begin_scrub(setting)
            eraser.carry_out(setting, asked, planned)
            self._inbox.feeds.clear()
            self._lines.seal()
            eraser.scrub(setting)

        if asked.confirm and (not told or told[0].kinds):
            setting.stream.require("write")
            await self._inbox.cut_in(Operation(work)).finished()
        return told[-1]
