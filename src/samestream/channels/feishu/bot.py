"""This module holds the adapter for Feishu and Lark."""

import json
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from samestream.channels.adapter import Button, ChatPlace, MessageHandler, MissedHistory
from samestream.channels.channel_error import ChannelError, FormattingRefusedError, ReplyRefusedError, suppress_refusal
from samestream.channels.feishu import markup
from samestream.channels.feishu.api import FeishuApi
from samestream.channels.feishu.messages import EventParser
from samestream.channels.feishu.sockets import Socket
from samestream.core.channels.chat_message import RemoteFile
from samestream.core.channels.styled_text import StyledText
from samestream.core.text import JsonObject
from samestream.home.channel_config import ChannelConfig

MAX_REMEMBERED_REACTIONS = 100


class Feishu:
    """This follows `Adapter` for Feishu and Lark."""

    drops_duplicates = True

    def __init__(self, config: ChannelConfig, app_secret: str, app_id: str) -> None:
        self._api = FeishuApi(config.base_url, app_id, app_secret)
        self._bot_user: JsonObject = {}
        # These are the ids of the messages that the bot has reacted to.
        self._reacted_to: deque[str] = deque(maxlen=MAX_REMEMBERED_REACTIONS)

    async def check(self) -> str:
        """Return the app's name, if the app has a bot."""
        answer = await self._api.call("GET", "bot/v3/info")
        self._bot_user = answer.get("bot") or {}
        if not self._bot_user.get("open_id"):
            raise ChannelError("setting", "bot/v3/info")
        return str(self._bot_user.get("app_name"))

    def position(self, at: float) -> int:
        """Return 0, because Feishu sends an event again until the bot has acknowledged it."""
        return 0

    async def listen(self, hear: MessageHandler, missed: MissedHistory) -> NoReturn:
        """Pass on the events of one long connection, one at a time."""
        await self.check()
        parser = EventParser(self._api, self._bot_user)

        async def on_event(event: JsonObject) -> None:
            await hear(await parser.parse_event(event))

        await Socket(self._api).listen(on_event)

    async def fetch(self, file: RemoteFile, max_bytes: int) -> bytes:
        return await self._api.download(f"im/v1/messages/{file.ref}", max_bytes)

    async def is_secluded(self, chat: str) -> bool:
        """Return whether the group is private, with one user and one bot. One that the bot cannot see is not."""
        group: JsonObject = {}
        with suppress_refusal():
            answer = await self._api.call("GET", f"im/v1/chats/{chat}")
            group = answer.get("data") or {}
        is_private = group.get("chat_type") == "private"
        return is_private and str(group.get("user_count")) == "1" and str(group.get("bot_count")) == "1"

    def parts(self, text: str, markdown: bool) -> list[StyledText]:
        return markup.split_reply(text, markdown)

    async def send(self, place: ChatPlace, part: StyledText, key: str, buttons: Sequence[Button] = ()) -> None:
        """Send the part, and send it without styles if Feishu refuses those."""
        if buttons:
            await self._post_message(place, key, "interactive", markup.card_content(part.text, buttons))
            return
        try:
            await self._post_message(place, key, "post", markup.post_content(part))
        except FormattingRefusedError:
            if not part.spans:
                raise
            await self._post_message(place, key, "post", markup.post_content(StyledText(part.text, [])))

    async def send_file(self, place: ChatPlace, name: str, data: bytes, key: str) -> None:
        """Upload the file, and then send a message that refers to it."""
        form = {"file_type": "stream", "file_name": name}
        upload = await self._api.call("POST", "im/v1/files", data=form, files={"file": (name, data)})
        content = json.dumps({"file_key": upload["data"]["file_key"]})
        await self._post_message(place, key, "file", content)

    async def typing(self, place: ChatPlace) -> None:
        """React once to the message, because a bot cannot be seen to type.

        The reaction only says that the message was taken up. That stays true if the resident dies, so it is left.
        """
        if not place.reply_to or place.reply_to in self._reacted_to:
            return
        self._reacted_to.append(place.reply_to)
        reaction = {"reaction_type": {"emoji_type": "OnIt"}}
        await self._api.call("POST", f"im/v1/messages/{place.reply_to}/reactions", json=reaction)

    async def close(self) -> None:
        await self._api.close()

    async def _post_message(self, place: ChatPlace, key: str, message_type: str, content: str) -> None:
        """Post a message as a reply, or else to the thread, or else to the chat."""
        message: JsonObject = {"msg_type": message_type, "content": content}
        if key:
            message["uuid"] = key
        reply = message | {"reply_in_thread": bool(place.thread)}
        # A thread's id is that of its first message, which may be the very one that is answered.
        for answered_id in dict.fromkeys((place.reply_to, place.thread)):
            if not answered_id:
                continue
            # That message may have been withdrawn, or take no replies. The next place is then tried.
            with suppress(ReplyRefusedError):
                await self._api.call("POST", f"im/v1/messages/{answered_id}/reply", json=reply)
                return
        message["receive_id"] = place.chat
        await self._api.call("POST", "im/v1/messages?receive_id_type=chat_id", json=message)


adapter = Feishu
