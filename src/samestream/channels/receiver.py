"""Dealing with one thing that was said in a chat app."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from datetime import UTC, date, datetime

from msgspec.structs import replace

from samestream.channels import commands
from samestream.channels.adapter import SKEW, Adapter, ChannelError, ChatPlace
from samestream.channels.chat_responder import ChatResponder
from samestream.channels.directory import ChatDirectory
from samestream.core import limits
from samestream.core.channels import admission
from samestream.core.channels.admission import ChatMessage, RemoteFile
from samestream.core.entries import Quote, Via
from samestream.core.media.attachments import IncomingFile
from samestream.errors import LedgerError, QueueFullError, ResidentError, SamestreamError
from samestream.i18n import Phrase, tell
from samestream.resident.resident import Resident
from samestream.resident.turn.incoming_message import IncomingMessage

BURST = 0.7  # seconds for which a turn waits, so that a few short messages get one answer
FETCHING = 120  # seconds for one file
REMEMBERED = 500


class MessageReceiver:
    def __init__(
        self, name: str, adapter: Adapter, resident: Resident, directory: ChatDirectory, responder: ChatResponder
    ):
        self._name, self._adapter, self._resident = name, adapter, resident
        self._directory, self._responder = directory, responder
        self._began_at = directory.reached.get(name, 0)  # a command from before that has been run
        self._overheard: dict[str, deque[Quote]] = defaultdict(lambda: deque(maxlen=admission.OVERHEARD))  # by line
        self._turns: dict[tuple[int, str], deque[float]] = defaultdict(
            lambda: deque(maxlen=admission.ROOM_TURNS[-1][1])
        )
        self._fetched_for: Counter[tuple[int, date]] = Counter()  # bytes of guests' files
        self._warned: set[tuple[str, str]] = set()
        self._versions: deque[tuple[str, str]] = deque(maxlen=REMEMBERED)  # the latest messages, with their digests

    async def take(self, heard: ChatMessage) -> bool:
        """Gives whether that had an effect, so that it must not be heard again."""
        self._resident.reload_config()
        directory, owner = self._directory, self._directory.owner(self._name)
        seq, chat = directory.find(self._name, heard.chat)
        admitted = not {*directory.groups(self._name)}.isdisjoint(chat.addresses)
        if admitted and heard.moved_to:
            directory.move(seq, replace(chat, group=True), heard.moved_to)
            return True
        own = bool(owner) and await self._is_own(heard, owner)
        seq, chat = directory.find(self._name, heard.chat)
        here = ChatPlace(heard.chat, heard.thread)
        if heard.direct and not heard.bot and directory.pair(self._name, heard.sender, heard.text):
            self._responder.tell(here, tell("channel.paired"))
            return True
        match fate := admission.fate(heard, owner, admitted, own):
            case "unadmitted":
                self._warn(here, "", tell("channel.unadmitted", channel=self._name, chat=heard.chat))
            case "not_here":
                self._responder.tell(here, tell("channel.not_here"))
            case "overhear":
                self._overhear(heard)
            case "command" if not 0 < heard.position <= self._began_at:
                directory.advance(self._name, heard.position)
                await self._responder.command(directory.chats.record(seq, chat), here, commands.parsed(heard.text))
            case "answer":
                in_room = not (heard.direct or own)
                if in_room and not chat.room:
                    chat = replace(chat, room=self._resident.visit_manager.open_room())
                seq = directory.chats.record(seq, replace(chat, group=not heard.direct))
                await self._answer(heard, seq, in_room, heard.sender != owner)
        return fate not in ("ignore", "overhear")

    async def _is_own(self, heard: ChatMessage, owner: str | None) -> bool:
        """Whether the owner has declared the group theirs, and nobody else has been seen in it since."""
        directory = self._directory
        declared = directory.is_declared(chat := directory.find(self._name, heard.chat)[1])
        own = declared and not chat.intruded and heard.sender == owner and await self._adapter.is_secluded(heard.chat)
        seq, chat = directory.find(self._name, heard.chat)
        if (intruded := declared and not own) != chat.intruded:
            directory.chats.record(seq, replace(chat, group=True, intruded=intruded))
            if intruded:
                self._resident.notices.add(Phrase("channel.intruded", channel=self._name, chat=heard.chat))
        return own

    async def _answer(self, heard: ChatMessage, seq: int, in_room: bool, guest: bool) -> None:
        chat, here = self._directory.chats[seq], ChatPlace(heard.chat, heard.thread)
        key, line = self._key(heard), self._line(heard)
        if not key:
            return
        if guest and not self._has_room(seq, heard):
            self._overhear(heard)
            return self._warn(here, heard.sender, tell("channel.too_many"))
        quotes = (*admission.latest(self._overheard[line]), *self._quotes(heard))
        at = datetime.fromtimestamp(heard.at, UTC)
        said = IncomingMessage(
            heard.text, key, line, at, heard.speaker if guest else None, quotes, Via(heard.id, heard.thread), seq
        )
        try:
            message = await self._store(chat.room if in_room else chat.lane, said, heard.files)
        except (LedgerError, ResidentError, QueueFullError):
            raise  # the message is not acknowledged, so it comes again
        except SamestreamError as error:
            why = tell("channel.failed") if chat.group else f"{error} {tell('channel.not_taken')}"
            return self._responder.tell(here, why)
        del self._overheard[line]
        self._versions.append((admission.post(self._name, heard), admission.version(heard)))
        self._responder.spawn(self._responder.attend(message, seq, here._replace(reply_to=heard.id), in_room))

    def _quotes(self, heard: ChatMessage) -> list[Quote]:
        """The start of a thread may be the very thing that has since been erased."""
        marks = self._resident.ledger.last(1, ["erase", "forget"]) if heard.implied else []
        unsafe = bool(marks) and marks[0].at / 1000 + SKEW > heard.implied
        return [quote for quote in heard.quotes if not (unsafe and quote.how == "replied")]

    async def _store(self, lane: int, said: IncomingMessage, offered: Sequence[RemoteFile]) -> int:
        """All that comes after it waits meanwhile, so a guest's files have little time."""
        day, is_guest = (said.chat, said.at.date()), said.guest is not None
        room = (
            min(limits.FILES_BYTES, admission.GUEST_BYTES - self._fetched_for[day]) if is_guest else limits.FILES_BYTES
        )
        try:
            async with asyncio.timeout(admission.GUEST_SECONDS if is_guest else None):
                files = await self._fetched(offered, room)
                self._fetched_for[day] += is_guest * sum(len(each.data) for each in files)
                return await self._resident.accept_message(lane, said, files, BURST)
        except TimeoutError:
            return await self._resident.accept_message(
                lane, said, [IncomingFile(each.name, lack="slow") for each in offered], BURST
            )

    async def _fetched(self, offered: Sequence[RemoteFile], room: int) -> list[IncomingFile]:
        found = []
        for number, file in enumerate(offered):
            data, lack = b"", admission.objection(file, number, room)
            if not lack and (got := await self._fetch(file, room)) is not None:
                data, lack = (got, None) if len(got) <= room else (b"", "too_large")
            elif not lack:
                lack = "not_fetched"
            found.append(IncomingFile(file.name, data, file.voice, lack))
            room -= len(data)
        return found

    async def _fetch(self, file: RemoteFile, most: int) -> bytes | None:
        """It gives up in the end, or one file would hold up all that comes after it."""
        for failures in range(3):
            try:
                async with asyncio.timeout(FETCHING):
                    return await self._adapter.fetch(file, most)
            except TimeoutError:
                break
            except ChannelError as trouble:
                if trouble.kind not in ("network", "doubt", "wait"):
                    break
                await asyncio.sleep(min(trouble.pause(failures), FETCHING))
        return None

    def _key(self, heard: ChatMessage) -> str | None:
        """None if it is stored already, or was and is erased. Services also report edits that change nothing."""
        post, digest = admission.post(self._name, heard), admission.version(heard)
        if self._resident.ledger.is_erased(post):
            return None
        key, stored = f"{post}/{digest}", self._resident.ledger.message_with
        if heard.edited:
            last = next((each for which, each in reversed(self._versions) if which == post), None)
            if last == digest or (not last and stored(key)):
                return None
            key += f"/{heard.at}"
        return None if stored(key) else key

    def _has_room(self, seq: int, heard: ChatMessage) -> bool:
        own, everyones = self._turns[seq, heard.sender], self._turns[seq, ""]
        if allowed := admission.within_rate(own, heard.at, admission.GUEST_TURNS) and admission.within_rate(
            everyones, heard.at, admission.ROOM_TURNS
        ):
            own.append(heard.at)
            everyones.append(heard.at)
            self._warned.discard((heard.chat, heard.sender))
        return allowed

    def _overhear(self, heard: ChatMessage) -> None:
        """It reaches the ledger only with a message that is addressed to the persona."""
        if heard.text:
            quote = Quote(
                "overheard", heard.speaker, heard.text[: admission.LONGEST_QUOTE], admission.post(self._name, heard)
            )
            self._overheard[self._line(heard)].append(quote)

    def _line(self, heard: ChatMessage) -> str:
        return f"{self._name}/{heard.chat}/{heard.thread}"

    def _warn(self, place: ChatPlace, whom: str, text: str) -> None:
        """Once, so that no flood is answered with another."""
        if (place.chat, whom) not in self._warned:
            self._warned.add((place.chat, whom))
            self._responder.tell(place, text)
