"""One service while it is configured: hearing it, and answering where it was asked."""

import asyncio
import hashlib
from collections import defaultdict, deque
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from datetime import UTC, datetime

from msgspec.structs import replace

from samestream.channels import commands
from samestream.channels.adapter import Adapter, Place, Trouble
from samestream.channels.delivery import Courier
from samestream.channels.directory import Directory
from samestream.core import chats
from samestream.core.chats import Heard
from samestream.core.entries import Entry, Quote, Via
from samestream.home.config import ChannelConfig
from samestream.resident.chores import log_fault
from samestream.resident.inbox import Said
from samestream.resident.resident import Resident
from samestream.words import SamestreamError, Words, tell

BURST = 0.7  # seconds for which a turn waits, so that a few short messages get one answer
REMEMBERED = 500
TYPING = 4.0  # seconds for which a service shows it
UNTOLD = ("notice.retrying", "embedded.loading")


class Channel:
    def __init__(self, name: str, adapter: Adapter, resident: Resident, directory: Directory):
        self.name, self._adapter, self._resident, self._directory = name, adapter, resident, directory
        self.problem: Words | None = Words("channel.connecting")
        self._courier = Courier(resident, directory, adapter)
        self._tasks: dict[object, asyncio.Task[None]] = {}
        self._overheard: dict[str, deque[Quote]] = defaultdict(lambda: deque(maxlen=chats.OVERHEARD))  # by line
        self._turns: dict[tuple[int, str], deque[float]] = defaultdict(lambda: deque(maxlen=chats.ROOM_TURNS[-1][1]))
        self._warned: set[tuple[str, str]] = set()
        self._taken: deque[Heard] = deque(maxlen=REMEMBERED)
        self._versions: deque[tuple[str, str]] = deque(maxlen=REMEMBERED)  # the latest messages, with their digests
        self._failures = 0
        self._spawn(self._listen())

    @property
    def config(self) -> ChannelConfig:
        return self._resident.config.channels.configured.get(self.name) or ChannelConfig(owner=0)

    def deliver(self, chat: int) -> asyncio.Task[None]:
        running = self._tasks.get(chat)
        return running if running and not running.done() else self._spawn(self._courier.deliver(chat), chat)

    async def close(self) -> None:
        for task in (tasks := list(self._tasks.values())):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._adapter.close()

    async def _listen(self) -> None:
        while True:
            try:
                await self._adapter.listen(self._hear)
            except Trouble as error:
                self.problem, trouble = error.words, error
            except SamestreamError as error:  # nothing was acknowledged, so it all comes again
                self.problem, trouble = Words("notice.plain", why=error), Trouble("wait")
            except Exception as error:
                log_fault(error)
                self.problem, trouble = Words("fix.crashed"), Trouble("wait")
            self._courier.caught_up.clear()
            await asyncio.sleep(trouble.pause(self._failures))
            self._failures += 1

    async def _hear(self, batch: Sequence[Heard], caught_up: bool) -> None:
        self._resident.reload()
        for heard in batch:
            if heard not in self._taken:  # as when a batch broke off, and comes again
                await self._take(heard)
                self._taken.append(heard)
        self.problem = None
        if caught_up:
            self._failures = 0
            self._taken.clear()
            self._courier.caught_up.set()

    async def _take(self, heard: Heard) -> None:
        directory, owner = self._directory, self._directory.owner(self.name, self.config)
        seq, chat = directory.find(self.name, heard.chat)
        declared = directory.is_declared(chat)
        admitted = declared or not {*map(str, self.config.groups)}.isdisjoint(chat.addresses)
        if admitted and heard.moved_to:
            return directory.move(seq, replace(chat, group=True), heard.moved_to)
        intruded = declared and (chat.intruded or (owner is not None and heard.sender != owner))
        if intruded != chat.intruded:
            seq = directory.chats.record(seq, chat := replace(chat, group=True, intruded=intruded))
            if intruded:
                self._resident.stream.news.add(Words("channel.intruded", channel=self.name, chat=heard.chat))
        own, here = declared and not intruded and owner is not None, Place(heard.chat, heard.thread)
        if heard.direct and not heard.bot and directory.pair(self.name, heard.sender, heard.text):
            return self._tell(here, tell("channel.paired"))
        match chats.fate(heard, owner, admitted, own):
            case "unadmitted":
                self._warn(here, "", tell("channel.unadmitted", channel=self.name, chat=heard.chat))
            case "not_here":
                self._tell(here, tell("channel.not_here"))
            case "overhear":
                self._overhear(heard)
            case "command":
                await self._command(directory.chats.record(seq, chat), here, commands.parsed(heard.text))
            case "answer":
                in_room = not (heard.direct or own)
                if in_room and not chat.room:
                    chat = replace(chat, room=self._resident.inbox.trustee.admit_room())
                seq = directory.chats.record(seq, replace(chat, group=not heard.direct))
                self._answer(heard, seq, in_room, heard.sender != owner)

    def _answer(self, heard: Heard, seq: int, in_room: bool, guest: bool) -> None:
        chat, here = self._directory.chats[seq], Place(heard.chat, heard.thread)
        key, line = self._key(heard), self._line(heard.chat, heard.thread)
        if not key:
            return
        if guest and not self._has_room(seq, heard):
            self._overhear(heard)
            return self._warn(here, heard.sender, tell("channel.too_many"))
        if heard.attached:
            self._tell(here, tell("channel.attached"))
            if not heard.text and not any(quote.how == "forwarded" for quote in heard.quotes):
                return
        quotes = (*chats.latest(self._overheard[line]), *heard.quotes, *[Quote("unread")] * heard.attached)
        at = datetime.fromtimestamp(heard.at, UTC)
        said = Said(
            heard.text, key, line, at, heard.speaker if guest else None, quotes, Via(heard.id, heard.thread), seq
        )
        try:
            message = self._resident.take(chat.room if in_room else chat.lane, said, BURST)
        except SamestreamError as error:
            if error.code.startswith(("ledger.", "resident.")) or error.code == "message.queue_full":
                raise
            return self._tell(here, tell("channel.failed") if chat.group else f"{error} {tell('channel.not_taken')}")
        del self._overheard[line]
        self._versions.append(_version(heard))
        self._spawn(self._attend(message, seq, here, in_room))

    def _key(self, heard: Heard) -> str | None:
        """None if it is stored already. Services also report edits that change nothing."""
        name, digest = _version(heard)
        key, stored = f"{self.name}/{name}/{digest}", self._resident.ledger.message_with
        if heard.edited:
            last = next((each for which, each in reversed(self._versions) if which == name), None)
            if last == digest or (not last and stored(key)):
                return None
            key += f"/{heard.at}"
        return None if stored(key) else key

    def _has_room(self, seq: int, heard: Heard) -> bool:
        own, everyones = self._turns[seq, heard.sender], self._turns[seq, ""]
        if allowed := chats.has_room(own, heard.at, chats.GUEST_TURNS) and chats.has_room(
            everyones, heard.at, chats.ROOM_TURNS
        ):
            own.append(heard.at)
            everyones.append(heard.at)
            self._warned.discard((heard.chat, heard.sender))
        return allowed

    def _overhear(self, heard: Heard) -> None:
        """It reaches the ledger only with a message that is addressed to the persona."""
        if heard.text:
            quote = Quote("overheard", heard.speaker, heard.text[: chats.LONGEST_QUOTE])
            self._overheard[self._line(heard.chat, heard.thread)].append(quote)

    async def _command(self, seq: int, here: Place, command: list[str]) -> None:
        async def work() -> None:
            self._tell(here, await commands.run(self._resident.home, seq, command))

        if command[0] == "stop":
            self._resident.inbox.interrupt(None)
        elif command[0] in commands.STEERING:
            await work()
        else:
            self._spawn(work())

    async def _attend(self, message: int, seq: int, here: Place, in_room: bool) -> None:
        """Show typing during the turn, and after its reply what the owner should be told."""
        typing, told = self._spawn(self._type(here), here) if here not in self._tasks else None, []
        try:
            async for batch in self._resident.inbox.follow(message):
                told += [
                    item for item in batch if isinstance(item, Words | SamestreamError) and item.code not in UNTOLD
                ]
        finally:
            if typing:
                typing.cancel()
        if isinstance(ending := batch[-1], Entry):
            if ending.cites[-1] != message:  # the turn's last message tells for all
                return
            await asyncio.wait([self.deliver(seq)])
        if told and not self._directory.chats[seq].group:
            await self._courier.tell(here, "\n".join(map(str, told)))
        for words in told if self._directory.chats[seq].group and not in_room else ():  # they may quote private notes
            self._resident.stream.news.add(Words("notice.plain", why=words))

    async def _type(self, here: Place) -> None:
        with suppress(Trouble):
            while True:
                await self._adapter.typing(here)
                await asyncio.sleep(TYPING)

    def _line(self, chat: str, thread: str) -> str:
        return f"{self.name}/{chat}/{thread}"

    def _tell(self, place: Place, text: str) -> None:
        self._spawn(self._courier.tell(place, text))

    def _warn(self, place: Place, whom: str, text: str) -> None:
        """Once, so that no flood is answered with another."""
        if (place.chat, whom) not in self._warned:
            self._warned.add((place.chat, whom))
            self._tell(place, text)

    def _spawn(self, work: Coroutine[None, None, None], name: object = None) -> asyncio.Task[None]:
        def ended(task: asyncio.Task[None]) -> None:
            if self._tasks.get(key) is task:
                del self._tasks[key]
            if not task.cancelled() and (error := task.exception()) and not isinstance(error, SamestreamError):
                log_fault(error)

        task = asyncio.create_task(work)
        self._tasks[key := name or task] = task
        task.add_done_callback(ended)
        return task


def _version(heard: Heard) -> tuple[str, str]:
    words = [heard.text, *(quote.text for quote in heard.quotes if quote.how in ("quoted", "forwarded"))]
    return f"{heard.chat}/{heard.id}", hashlib.sha256("\0".join(words).encode()).hexdigest()[:16]
