"""One service while it is configured: listening to it through outages, and keeping its place in the history."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence

from samestream.channels.adapter import SKEW, Adapter, ChannelError, MissedHistory
from samestream.channels.chat_responder import ChatResponder
from samestream.channels.directory import ChatDirectory
from samestream.channels.receiver import MessageReceiver
from samestream.core.channels.admission import ChatMessage, post
from samestream.errors import SamestreamError
from samestream.i18n import Phrase
from samestream.resident.faults import log_fault
from samestream.resident.resident import Resident

CATCH_UP = 7 * 86_400  # seconds of history that are looked through after downtime
STEADY = 60  # seconds after which a connection has proved itself
REMEMBERED = 500


class Channel:
    def __init__(self, name: str, adapter: Adapter, resident: Resident, directory: ChatDirectory):
        self._name, self._adapter, self._resident, self._directory = name, adapter, resident, directory
        self.problem: Phrase | None = Phrase("channel.connecting")
        self.responder = ChatResponder(resident, directory, adapter)
        self._receiver = MessageReceiver(name, adapter, resident, directory, self.responder)
        self._taken: deque[object] = deque(maxlen=REMEMBERED)
        self.responder.spawn(self._listen())

    async def close(self) -> None:
        await self.responder.close()
        await self._adapter.close()

    async def _listen(self) -> None:
        failures = 0
        while True:
            began = time.monotonic()
            try:
                await self._adapter.listen(self._hear, self._missed())
            except ChannelError as error:
                self.problem, trouble = error.words, error
            except SamestreamError as error:  # nothing was acknowledged, so it all comes again
                self.problem, trouble = Phrase("notice.plain", why=error), ChannelError("wait")
            except Exception as error:
                log_fault(error)
                self.problem, trouble = Phrase("fix.crashed"), ChannelError("wait")
            failures = 0 if time.monotonic() - began > STEADY else failures + 1
            await asyncio.sleep(trouble.pause(failures))

    def _missed(self) -> MissedHistory:
        """At the first start nothing has been."""
        directory, name, position = self._directory, self._name, self._adapter.position
        if name not in directory.reached:
            directory.advance(name, position(time.time() - SKEW))
        after = max(directory.reached.get(name, 0), position(time.time() - CATCH_UP))
        return MissedHistory(after, directory.owner(name), directory.groups(name))

    async def _hear(self, batch: Sequence[ChatMessage]) -> None:
        for heard in batch:
            mark = post(self._name, heard), heard.sender, heard.joined
            if heard.edited or mark not in self._taken:  # it is when a batch broke off, or was acknowledged late
                if await self._receiver.take(heard):
                    self._directory.advance(self._name, heard.position)
                self._taken.append(mark)
        self.problem = None
