"""Slack, by Socket Mode, so no public address is needed."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from samestream.channels.adapter import (
    Button,
    ChannelError,
    ChatPlace,
    FormattingRefusedError,
    Hear,
    MissedHistory,
    unless_refused,
)
from samestream.channels.slack import history, markup
from samestream.channels.slack.api import WebApi
from samestream.channels.slack.messages import EventParser
from samestream.channels.slack.sockets import SocketPool
from samestream.core.channels.admission import RemoteFile
from samestream.core.channels.styled_text import StyledText
from samestream.home.chat_apps import ChannelConfig

LINGER = 6.0  # seconds for which the mark of work stays on a message


class Slack:
    keyed = False

    def __init__(self, config: ChannelConfig, bot_token: str, app_token: str) -> None:
        for name, kind, token in zip(config.secret_names, ("xoxb-", "xapp-"), (bot_token, app_token), strict=True):
            if not re.fullmatch(rf"{kind}[\w-]+", token, re.ASCII):
                raise ChannelError("token", f"{name}: {kind}…")
        self._web = WebApi(config.base_url, bot_token, app_token)
        self._spoken_in: set[str] = set()
        self._marked: set[ChatPlace] = set()
        self._marks: dict[ChatPlace, asyncio.Task[None]] = {}

    async def check(self) -> str:
        me = await self._web.identity()
        await self._web.socket_address()
        return f"@{me.get('user')}"

    def position(self, at: float) -> int:
        return round(at * 1_000_000)

    async def listen(self, hear: Hear, missed: MissedHistory) -> NoReturn:
        """History is read whenever a socket has opened. What came meanwhile is sorted into it, so none is overtaken."""
        reader, after = EventParser(self._web, (await self._web.identity()).get("user_id", "")), missed.after
        chats = {*filter(None, (*missed.groups, missed.owner and await self._web.direct_chat(missed.owner)))}
        async with SocketPool(self._web) as sockets:
            while True:
                frames = latest = await sockets.next()
                batch = []
                while any(frame.get("type") == "hello" for _, frame in latest):
                    for chat in sorted(chats | self._spoken_in):  # one may have been paired or admitted since
                        for message in await history.since(self._web, chat, after):
                            batch += await reader.message(message, chat)
                    frames = frames + (latest := sockets.waiting())
                for _, frame in frames:
                    batch += await reader.envelope(frame)
                await hear(sorted(batch, key=lambda heard: heard.at))
                after = max([after, *(heard.position for heard in batch)])
                for line, frame in frames:
                    await line.acknowledge(frame)

    async def fetch(self, file: RemoteFile, most: int) -> bytes:
        return await self._web.download(file.ref, most)

    async def is_secluded(self, chat: str) -> bool:
        with unless_refused():
            about = (await self._web.call("conversations.info", channel=chat)).get("channel") or {}
            if not (about.get("is_private") and about.get("is_member")) or about.get("is_shared"):
                return False
            return 0 < len(await self._web.pages("conversations.members", "members", 3, channel=chat)) <= 2
        return False

    def parts(self, text: str, markdown: bool) -> list[StyledText]:
        return markup.parts(text, markdown)

    async def send(self, place: ChatPlace, part: StyledText, key: str, buttons: Sequence[Button] = ()) -> None:
        where = {"channel": place.chat, "thread_ts": place.thread or None}
        try:
            await self._web.call("chat.postMessage", **where, **markup.rich(part, buttons))
        except FormattingRefusedError:
            simpler = markup.rich(StyledText(part.text, []), buttons) if buttons else markup.plain(part)
            await self._web.call("chat.postMessage", **where, **simpler)
        self._spoken_in.add(place.chat)

    async def send_file(self, place: ChatPlace, name: str, data: bytes, key: str) -> None:
        await self._web.upload(name, data, channel_id=place.chat, thread_ts=place.thread or None)

    async def typing(self, place: ChatPlace) -> None:
        """A bot cannot be seen to type, so the message wears a pair of eyes for as long as this is called."""
        self._marked.add(place)
        if place not in self._marks:
            self._marks[place] = asyncio.create_task(self._mark(place))

    async def close(self) -> None:
        for task in (marks := list(self._marks.values())):
            task.cancel()
        await asyncio.gather(*marks, return_exceptions=True)
        await self._web.close()

    async def _mark(self, place: ChatPlace) -> None:
        async def react(how: str) -> None:
            with suppress(ChannelError, TimeoutError):
                async with asyncio.timeout(2):
                    await self._web.call(f"reactions.{how}", channel=place.chat, timestamp=place.reply_to, name="eyes")

        try:
            await react("add")
            while place in self._marked:
                self._marked.remove(place)
                await asyncio.sleep(LINGER)
        finally:
            await react("remove")
            del self._marks[place]


adapter = Slack
