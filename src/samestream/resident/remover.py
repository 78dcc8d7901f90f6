"""When a forget or an erase runs, and seeing an erase through to the bytes on the disk."""

from collections.abc import Callable

from samestream.core.api import Removal, Removed
from samestream.home.folder import explained, write
from samestream.mind import removing
from samestream.mind.asking import Emit
from samestream.mind.setting import Setting
from samestream.resident.chores import Chore
from samestream.resident.inbox import Inbox
from samestream.resident.lines import Lines
from samestream.words import SamestreamError


class Remover:
    def __init__(self, current: Callable[[], Setting], inbox: Inbox, lines: Lines) -> None:
        self._current, self._inbox, self._lines = current, inbox, lines

    async def remove(self, asked: Removal) -> Removed:
        """A turn or a sleep under way may have read what is to go, so it is interrupted first."""
        setting, told = self._current(), []
        if not asked.go or self._inbox.busy:  # a wrong or empty request interrupts nothing
            told.append(removing.described(setting, asked, removing.planned(setting, asked)))

        async def work(_: Emit) -> None:
            setting = self._current()
            told.append(removing.described(setting, asked, planned := removing.planned(setting, asked)))
            if asked.erase and planned.plan.gone:
                with explained(setting.home.scrubbing):
                    write(setting.home.scrubbing, "")
            removing.carry_out(setting, asked, planned)
            self._inbox.drop_feeds()
            self._lines.seal()
            self.scrub(setting)

        if asked.go and (not told or told[0].kinds):
            setting.stream.require("write")
            await self._inbox.cut_in(Chore(work)).finished()
        return told[-1]

    def scrub(self, setting: Setting) -> None:
        """If an erase is unfinished, as after a crash."""
        if setting.home.scrubbing.exists():
            try:
                setting.stream.ledger.database.scrub()
            except SamestreamError as error:
                raise SamestreamError("removal.unfinished", why=error) from error
            setting.home.scrubbing.unlink()
