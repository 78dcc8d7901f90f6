"""What a chat sees of the work on its message: typing, the reply, notices and the output of commands."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress

from samestream.channels import commands
from samestream.channels.adapter import Adapter, ChannelError, ChatPlace
from samestream.channels.delivery import ReplySender
from samestream.channels.directory import ChatDirectory
from samestream.core.entries import Entry
from samestream.errors import SamestreamError
from samestream.i18n import Phrase
from samestream.resident.faults import log_fault
from samestream.resident.resident import Resident

TYPING = 4.0  # seconds for which a service shows it
UNTOLD = ("notice.retrying", "embedded.loading")


class ChatResponder:
    def __init__(self, resident: Resident, directory: ChatDirectory, adapter: Adapter):
        self._resident, self._directory, self._adapter = resident, directory, adapter
        self.reply_sender = ReplySender(resident, directory, adapter)
        self._tasks: dict[object, asyncio.Task[None]] = {}

    def deliver(self, chat: int) -> asyncio.Task[None]:
        running = self._tasks.get(chat)
        return running if running and not running.done() else self.spawn(self.reply_sender.deliver(chat), chat)

    def tell(self, place: ChatPlace, text: str) -> None:
        self.spawn(self.reply_sender.tell(place, text))

    async def command(self, chat: int, here: ChatPlace, command: list[str]) -> None:
        async def work() -> None:
            self.tell(here, await commands.run(self._resident.home, chat, command))

        if command[0] == "stop":
            self._resident.inbox.interrupt(None)
        elif command[0] in commands.STEERING:
            await work()
        else:
            self.spawn(work())

    async def attend(self, message: int, chat: int, here: ChatPlace, in_room: bool) -> None:
        """Show typing during the turn, and after its reply what the owner should be told."""
        there, told = here._replace(reply_to=""), []
        typing = self.spawn(self._type(here), there) if there not in self._tasks else None
        try:
            async for batch in self._resident.inbox.follow(message):
                told += [
                    item for item in batch if isinstance(item, Phrase | SamestreamError) and item.code not in UNTOLD
                ]
        finally:
            if typing:
                typing.cancel()
        if isinstance(ending := batch[-1], Entry):
            if ending.cites[-1] != message:  # the turn's last message tells for all
                return
            await asyncio.wait([self.deliver(chat)])
        heard_by_all = ("attached.unread", "attached.unsent") if in_room else ("attached.unread",)
        kept = [each for each in told if self._directory.chats[chat].group and each.code not in heard_by_all]
        await self.reply_sender.tell(there, "\n".join(str(each) for each in told if each not in kept))
        for words in () if in_room else kept:  # they may quote private notes
            self._resident.notices.add(Phrase("notice.plain", why=words))

    def spawn(self, work: Coroutine[None, None, None], name: object = None) -> asyncio.Task[None]:
        def ended(task: asyncio.Task[None]) -> None:
            if self._tasks.get(key) is task:
                del self._tasks[key]
            if not task.cancelled() and (error := task.exception()) and not isinstance(error, SamestreamError):
                log_fault(error)

        task = asyncio.create_task(work)
        self._tasks[key := name or task] = task
        task.add_done_callback(ended)
        return task

    async def close(self) -> None:
        for task in (tasks := list(self._tasks.values())):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _type(self, here: ChatPlace) -> None:
        with suppress(ChannelError):
            while True:
                await self._adapter.typing(here)
                await asyncio.sleep(TYPING)
