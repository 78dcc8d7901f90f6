"""Feishu and Lark, over the long connection, so no public address is needed."""

import json
from collections import deque
from collections.abc import Sequence
from typing import NoReturn

from samestream.channels.adapter import (
    Button,
    ChannelError,
    ChatPlace,
    FormattingRefusedError,
    Hear,
    MissedHistory,
    ReplyRefusedError,
    unless_refused,
)
from samestream.channels.feishu import markup
from samestream.channels.feishu.api import FeishuApi
from samestream.channels.feishu.messages import EventParser
from samestream.channels.feishu.sockets import Socket
from samestream.core.channels import styled_text
from samestream.core.channels.admission import RemoteFile
from samestream.core.channels.styled_text import StyledText
from samestream.core.text import Json
from samestream.home.chat_apps import ChannelConfig


class Feishu:
    keyed = True

    def __init__(self, config: ChannelConfig, app_secret: str, app_id: str) -> None:
        self._api = FeishuApi((config.base_url or "https://open.feishu.cn").rstrip("/"), app_id, app_secret)
        self._bot: Json = {}
        self._marked: deque[str] = deque(maxlen=100)

    async def check(self) -> str:
        self._bot = (await self._api.call("GET", "bot/v3/info")).get("bot") or {}
        if not self._bot.get("open_id"):
            raise ChannelError("setting", "bot/v3/info")
        return str(self._bot.get("app_name"))

    def position(self, at: float) -> int:
        return 0

    async def listen(self, hear: Hear, missed: MissedHistory) -> NoReturn:
        async def take(event: Json) -> None:
            await hear(await reader.read(event))

        await self.check()
        reader = EventParser(self._api, self._bot)
        await Socket(self._api).follow(take)

    async def fetch(self, file: RemoteFile, most: int) -> bytes:
        return await self._api.download(f"im/v1/messages/{file.ref}", most)

    async def is_secluded(self, chat: str) -> bool:
        group: Json = {}
        with unless_refused():
            group = (await self._api.call("GET", f"im/v1/chats/{chat}")).get("data") or {}
        return [str(group.get(each)) for each in ("chat_type", "user_count", "bot_count")] == ["private", "1", "1"]

    def parts(self, text: str, markdown: bool) -> list[StyledText]:
        return markup.split(styled_text.rendered(text) if markdown else StyledText(text, []))

    async def send(self, place: ChatPlace, part: StyledText, key: str, buttons: Sequence[Button] = ()) -> None:
        once = {"uuid": key} if key else {}
        if buttons:
            return await self._post(
                place, {"msg_type": "interactive", "content": markup.card(part.text, buttons)} | once
            )
        try:
            await self._post(place, {"msg_type": "post", "content": markup.content(part)} | once)
        except FormattingRefusedError:
            if not part.spans:
                raise
            await self._post(place, {"msg_type": "post", "content": markup.content(StyledText(part.text, []))} | once)

    async def send_file(self, place: ChatPlace, name: str, data: bytes, key: str) -> None:
        form = {"file_type": "stream", "file_name": name}
        stored = await self._api.call("POST", "im/v1/files", data=form, files={"file": (name, data)})
        content = json.dumps({"file_key": stored["data"]["file_key"]})
        await self._post(place, {"msg_type": "file", "content": content} | ({"uuid": key} if key else {}))

    async def typing(self, place: ChatPlace) -> None:
        """A bot cannot be seen to type. This reaction stays true if the resident dies, so it is left there."""
        if place.reply_to and place.reply_to not in self._marked:
            self._marked.append(place.reply_to)
            reaction = {"reaction_type": {"emoji_type": "OnIt"}}
            await self._api.call("POST", f"im/v1/messages/{place.reply_to}/reactions", json=reaction)

    async def close(self) -> None:
        await self._api.close()

    async def _post(self, place: ChatPlace, message: Json) -> None:
        """If the message that it answers has been withdrawn, or takes no replies, it goes to the thread or chat."""
        for answered in filter(None, dict.fromkeys((place.reply_to, place.thread))):
            try:
                reply = message | {"reply_in_thread": bool(place.thread)}
                await self._api.call("POST", f"im/v1/messages/{answered}/reply", json=reply)
                return
            except ReplyRefusedError:
                continue
        await self._api.call(
            "POST", "im/v1/messages?receive_id_type=chat_id", json=message | {"receive_id": place.chat}
        )


adapter = Feishu
