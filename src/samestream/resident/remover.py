"""When a forget or an erase runs."""

from collections.abc import Callable

from samestream.core.api import Removal, Removed
from samestream.mind import removing
from samestream.mind.asking import Emit
from samestream.mind.setting import Setting
from samestream.resident.chores import Chore
from samestream.resident.inbox import Inbox
from samestream.resident.lines import Lines


class Remover:
    def __init__(self, current: Callable[[], Setting], inbox: Inbox, lines: Lines) -> None:
        self._current, self._inbox, self._lines = current, inbox, lines

    async def remove(self, asked: Removal) -> Removed:
        """A turn or a sleep under way may have read what is to go, so it is interrupted first."""
        setting, told = self._current(), []
        if not asked.confirm or self._inbox.busy:  # a wrong or empty request interrupts nothing
            told.append(removing.described(setting, asked, removing.planned(setting, asked)))

        async def work(_: Emit) -> None:
            setting = self._current()
            told.append(removing.described(setting, asked, planned := removing.planned(setting, asked)))
            if asked.erase and planned.plan.gone:
                removing.begin_scrub(setting)
            removing.carry_out(setting, asked, planned)
            self._inbox.feeds.clear()
            self._lines.seal()
            removing.scrub(setting)

        if asked.confirm and (not told or told[0].kinds):
            setting.stream.require("write")
            await self._inbox.cut_in(Chore(work)).finished()
        return told[-1]
