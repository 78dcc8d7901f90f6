"""Starting a sleep at the owner's wish, and a settle when the talk pauses."""

import asyncio
from functools import partial

from samestream.core.entries import Setback, Sleep
from samestream.mind.sleeper import Sleeper
from samestream.resident.chores import Chore
from samestream.resident.inbox import Inbox
from samestream.words import SamestreamError, Words, tell_cause

QUIET_SECONDS = 30 * 60


class Rest:
    def __init__(self, sleeper: Sleeper, inbox: Inbox) -> None:
        self._sleeper, self._inbox, self._stream = sleeper, inbox, sleeper.asker.setting.stream
        self._quiet = asyncio.get_running_loop().call_later(QUIET_SECONDS, self.settle)

    def put_off(self) -> None:
        """The talk goes on."""
        self._quiet.cancel()
        self._quiet = asyncio.get_running_loop().call_later(QUIET_SECONDS, self.settle)

    def settle(self) -> None:
        if self._inbox.busy or self._sleeper.unsettled:
            self._inbox.add(Chore(self._sleeper.settle, yields=True))

    async def sleep(self) -> list[Words]:
        """Gives what came of it."""
        self._stream.require("write")
        ledger, news, before = self._stream.ledger, self._stream.news, self._stream.ledger.head.seq
        await self._inbox.add(Chore(partial(self._sleeper.sleep, "owner", ()))).finished()
        if ledger.latest_seq([Sleep]) > before:
            return news.take()
        if (failed := ledger.latest(Setback)) and failed.seq > before and isinstance(failed.body, Setback):
            news.strike([failed.seq])
            raise SamestreamError("notice.no_sleep", why=tell_cause(failed.body.cause, failed.body.detail))
        return [*news.take(), Words("notice.awake")]

    async def news(self) -> list[Words]:
        """What the owner has not been told, once any sleep under way has ended."""
        if chore := self._inbox.chores.urgent:
            await chore.done.wait()
        return self._stream.news.take()
