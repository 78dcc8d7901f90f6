"""This module holds the adapter for Telegram."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from samestream.channels.adapter import Button, ChatPlace, MessageHandler, MissedHistory
from samestream.channels.channel_error import ChannelError, FormattingRefusedError
from samestream.channels.telegram import markup
from samestream.channels.telegram.api import POLL_SECONDS, TelegramApi
from samestream.channels.telegram.messages import EventParser
from samestream.core.channels.chat_message import ChatMessage, RemoteFile
from samestream.core.channels.styled_text import StyledText
from samestream.core.text import JsonObject
from samestream.home.channel_config import ChannelConfig

WANTED_UPDATES = ("message", "edited_message", "callback_query")


class Telegram:
    """This follows `Adapter` for Telegram's Bot API."""

    drops_duplicates = False

    def __init__(self, config: ChannelConfig, token: str) -> None:
        if not re.fullmatch(r"[0-9]+:[\w-]+", token, re.ASCII):
            raise ChannelError("token", config.token_env)
        self._api = TelegramApi(config.base_url, token)
        self._parser = EventParser()
        self._bot_user: JsonObject = {}

    async def check(self) -> str:
        self._bot_user = await self._api.call("getMe")
        return f"@{self._bot_user.get('username')}"

    def position(self, at: float) -> int:
        """Return 0, because Telegram keeps the updates that the bot has not acknowledged."""
        return 0

    async def listen(self, hear: MessageHandler, missed: MissedHistory) -> NoReturn:
        """Poll for updates. A poll with an offset acknowledges all earlier updates for good.

        An offset is sent only once. After a quiet week the ids start anywhere, and an old offset could then
        acknowledge updates that were never seen.
        """
        await self.check()
        offset = None
        wait_seconds = 0
        while True:
            updates = await self._api.call(
                "getUpdates", offset=offset, timeout=wait_seconds, allowed_updates=WANTED_UPDATES
            )
            await self._acknowledge_presses(updates)
            messages: list[ChatMessage] = []
            for update in updates:
                messages += self._parser.parse_event(update, self._bot_user)
            await hear(messages)
            if updates:
                offset = updates[-1]["update_id"] + 1
                wait_seconds = 0
            else:
                offset = None
                wait_seconds = POLL_SECONDS

    async def fetch(self, file: RemoteFile, max_bytes: int) -> bytes:
        return await self._api.download(file.ref, max_bytes)

    async def is_secluded(self, chat: str) -> bool:
        """Return whether the group is private and has at most two members. Follow it if it has a new id."""
        try:
            group = await self._api.call("getChat", chat_id=int(chat))
            # People can read a public group, or one that is linked to a channel, without being members.
            if "username" in group or "linked_chat_id" in group:
                return False
            member_count: int = await self._api.call("getChatMemberCount", chat_id=int(chat))
            return member_count <= 2
        except ChannelError as error:
            if error.kind == "moved":
                return await self.is_secluded(error.detail)
            if error.kind == "refused":
                return False
            raise

    def parts(self, text: str, markdown: bool) -> list[StyledText]:
        return markup.split_reply(text, markdown)

    async def send(self, place: ChatPlace, part: StyledText, key: str, buttons: Sequence[Button] = ()) -> None:
        """Send the part, and send it without styles if Telegram refuses those."""
        options: JsonObject = {}
        if place.reply_to:
            options["reply_parameters"] = {"message_id": int(place.reply_to), "allow_sending_without_reply": True}
        options["link_preview_options"] = {"is_disabled": True}
        options |= _destination(place)
        if buttons:
            options["reply_markup"] = markup.keyboard(buttons)
        try:
            await self._api.call("sendMessage", **markup.styled_message(part), **options)
        except FormattingRefusedError:
            # Telegram has delivered nothing, so the plain text does not arrive as a duplicate.
            await self._api.call("sendMessage", **markup.plain_message(part), **options)

    async def send_file(self, place: ChatPlace, name: str, data: bytes, key: str) -> None:
        await self._api.call("sendDocument", {"document": (name, data)}, **_destination(place))

    async def typing(self, place: ChatPlace) -> None:
        await self._api.call("sendChatAction", action="typing", **_destination(place))

    async def close(self) -> None:
        await self._api.close()

    async def _acknowledge_presses(self, updates: list[JsonObject]) -> None:
        for update in updates:
            press = update.get("callback_query")
            if press:
                # Telegram refuses the answer to a press that has waited too long. The press still counts.
                with suppress(ChannelError):
                    await self._api.call("answerCallbackQuery", callback_query_id=press["id"])


def _destination(place: ChatPlace) -> JsonObject:
    thread_id = int(place.thread) if place.thread else None
    return {"chat_id": int(place.chat), "message_thread_id": thread_id}


adapter = Telegram
