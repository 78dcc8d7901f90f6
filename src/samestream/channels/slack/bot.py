"""This module holds the adapter for Slack."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from samestream.channels.adapter import Button, ChatPlace, MessageHandler, MissedHistory
from samestream.channels.channel_error import ChannelError, FormattingRefusedError, suppress_refusal
from samestream.channels.slack import history, markup
from samestream.channels.slack.api import SlackApi
from samestream.channels.slack.messages import EventParser
from samestream.channels.slack.sockets import SocketPool
from samestream.core.channels.chat_message import ChatMessage, RemoteFile
from samestream.core.channels.styled_text import StyledText
from samestream.home.channel_config import ChannelConfig

# These begin the bot's token and the app's token.
TOKEN_PREFIXES = ("xoxb-", "xapp-")
# The reaction that stands for typing is removed when `typing` has not been called for this long.
REACTION_LINGER_SECONDS = 6.0
REACTION_TIMEOUT_SECONDS = 2
# These are the bot and the owner.
MAX_SECLUDED_MEMBERS = 2


class Slack:
    """This follows `Adapter` for Slack."""

    drops_duplicates = False

    def __init__(self, config: ChannelConfig, bot_token: str, app_token: str) -> None:
        tokens = (bot_token, app_token)
        for variable, prefix, token in zip(config.secret_names, TOKEN_PREFIXES, tokens, strict=True):
            if not re.fullmatch(rf"{prefix}[\w-]+", token, re.ASCII):
                raise ChannelError("token", f"{variable}: {prefix}…")
        self._api = SlackApi(config.base_url, bot_token, app_token)
        self._chats_sent_to: set[str] = set()
        # `typing` has been called for these places since their reaction's task last looked.
        self._still_typing: set[ChatPlace] = set()
        self._reaction_tasks: dict[ChatPlace, asyncio.Task[None]] = {}

    async def check(self) -> str:
        """Return the bot's name. Asking for a socket's address proves the app's token too."""
        identity = await self._api.fetch_identity()
        await self._api.fetch_socket_url()
        return f"@{identity.get('user')}"

    def position(self, at: float) -> int:
        return round(at * history.MICROSECONDS_PER_SECOND)

    async def listen(self, hear: MessageHandler, missed: MissedHistory) -> NoReturn:
        """Pass on what the sockets bring, and read the history whenever a new socket has said hello.

        What came while the history was read is sorted into it, or a later message could be heard before an earlier.
        """
        identity = await self._api.fetch_identity()
        parser = EventParser(self._api, identity.get("user_id", ""))
        chats = await self._chats_to_catch_up(missed)
        after = missed.after
        async with SocketPool(self._api) as sockets:
            while True:
                newest_frames = await sockets.wait_for_frames()
                frames = list(newest_frames)
                messages: list[ChatMessage] = []
                while any(frame.body.get("type") == "hello" for frame in newest_frames):
                    # A chat that was sent to may have been paired or admitted since listening began.
                    messages += await self._read_history(parser, chats | self._chats_sent_to, after)
                    newest_frames = sockets.take_frames()
                    frames += newest_frames
                for frame in frames:
                    messages += await parser.parse_event(frame.body)
                await hear(sorted(messages, key=lambda message: message.at))
                for message in messages:
                    after = max(after, message.position)
                for frame in frames:
                    await frame.socket.acknowledge(frame.body)

    async def fetch(self, file: RemoteFile, max_bytes: int) -> bytes:
        return await self._api.download(file.ref, max_bytes)

    async def is_secluded(self, chat: str) -> bool:
        """Return whether the channel is private, is not shared with another workspace, and has no third member."""
        with suppress_refusal():
            answer = await self._api.call("conversations.info", channel=chat)
            channel = answer.get("channel") or {}
            if not channel.get("is_private") or not channel.get("is_member") or channel.get("is_shared"):
                return False
            members = await self._api.fetch_pages(
                "conversations.members", field="members", max_items=MAX_SECLUDED_MEMBERS + 1, channel=chat
            )
            return 0 < len(members) <= MAX_SECLUDED_MEMBERS
        return False

    def parts(self, text: str, markdown: bool) -> list[StyledText]:
        return markup.split_reply(text, markdown)

    async def send(self, place: ChatPlace, part: StyledText, key: str, buttons: Sequence[Button] = ()) -> None:
        """Send the part, and send it without styles if Slack refuses those."""
        destination = {"channel": place.chat, "thread_ts": place.thread or None}
        try:
            await self._api.call("chat.postMessage", **destination, **markup.styled_message(part, buttons))
        except FormattingRefusedError:
            # Buttons can only be sent in blocks.
            unstyled = StyledText(part.text, [])
            fallback = markup.styled_message(unstyled, buttons) if buttons else markup.plain_message(part)
            await self._api.call("chat.postMessage", **destination, **fallback)
        self._chats_sent_to.add(place.chat)

    async def send_file(self, place: ChatPlace, name: str, data: bytes, key: str) -> None:
        await self._api.upload(name, data, place.chat, place.thread or None)

    async def typing(self, place: ChatPlace) -> None:
        """Keep a reaction on the message for as long as this is called, because a bot cannot be seen to type."""
        self._still_typing.add(place)
        if place not in self._reaction_tasks:
            self._reaction_tasks[place] = asyncio.create_task(self._keep_reaction(place))

    async def close(self) -> None:
        """Remove the reactions, and then close the connection."""
        tasks = list(self._reaction_tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._api.close()

    async def _chats_to_catch_up(self, missed: MissedHistory) -> set[str]:
        """Return the admitted groups and the owner's direct chat."""
        chats = {group for group in missed.groups if group}
        if missed.owner:
            direct_chat = await self._api.open_direct_chat(missed.owner)
            if direct_chat:
                chats.add(direct_chat)
        return chats

    async def _read_history(self, parser: EventParser, chats: set[str], after: int) -> list[ChatMessage]:
        messages = []
        for chat in sorted(chats):
            for message in await history.messages_after(self._api, chat, after):
                messages += await parser.parse_message(message, chat)
        return messages

    async def _keep_reaction(self, place: ChatPlace) -> None:
        try:
            await self._react("reactions.add", place)
            while place in self._still_typing:
                self._still_typing.remove(place)
                await asyncio.sleep(REACTION_LINGER_SECONDS)
        finally:
            await self._react("reactions.remove", place)
            del self._reaction_tasks[place]

    async def _react(self, method: str, place: ChatPlace) -> None:
        # The reaction is only a courtesy, and must hold up neither a turn nor a shutdown.
        with suppress(ChannelError, TimeoutError):
            async with asyncio.timeout(REACTION_TIMEOUT_SECONDS):
                await self._api.call(method, channel=place.chat, timestamp=place.reply_to, name="eyes")


adapter = Slack
