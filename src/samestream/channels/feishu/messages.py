"""Events as things that were heard. An event has neither its sender's name nor the text that it answers or forwards."""

import re
import time
from contextlib import suppress
from urllib.parse import quote

from msgspec.structs import replace

from samestream.channels.adapter import ChannelError, unless_refused
from samestream.channels.feishu.api import FeishuApi, parsed
from samestream.core.channels.admission import ChatMessage, RemoteFile, speaker
from samestream.core.entries import Quote
from samestream.core.text import Json, whole_characters

FILES = {"image": "image.jpg", "img": "image.jpg", "audio": "voice.ogg", "file": "file"}


class EventParser:
    def __init__(self, api: FeishuApi, bot: Json) -> None:
        self._api, self._bot = api, bot.get("open_id")
        self._names: dict[str, str] = {api.app_id: bot.get("app_name", "")}

    async def read(self, whole: Json) -> list[ChatMessage]:
        header, event = whole.get("header", {}), whole.get("event", {})
        match header.get("event_type"):
            case "im.message.receive_v1":
                return [await self._message(event["message"], event["sender"])]
            case "im.chat.member.user.added_v1":
                at, ids = header["create_time"], [each["user_id"]["open_id"] for each in event["users"]]
                return [ChatMessage(event["chat_id"], False, at, int(at) / 1000, id_, joined=True) for id_ in ids]
        return await self._pressed(header["event_id"], event) if is_press(whole) else []

    async def _pressed(self, id_: str, event: Json) -> list[ChatMessage]:
        """The callback does not say what kind of chat it is."""
        value, chat = event["action"].get("value"), event["context"].get("open_chat_id")
        if not (chat and isinstance(value, dict) and (command := str(value.get("command"))).startswith("/")):
            return []
        direct = False
        with unless_refused():
            direct = (await self._api.call("GET", f"im/v1/chats/{chat}"))["data"].get("chat_mode") == "p2p"
        return [ChatMessage(chat, direct, id_, time.time(), event["operator"]["open_id"], text=command)]

    async def _message(self, message: Json, sender: Json) -> ChatMessage:
        """A thread is known by its first message, since only a reply to a message can go into it."""
        id_, kind, chat = message["message_id"], message["message_type"], message["chat_id"]
        who, direct = sender["sender_id"].get("open_id") or "", message["chat_type"] == "p2p"
        thread = (message.get("root_id") or id_) if message.get("thread_id") else ""
        mentions = message.get("mentions") or []
        mine = [each["key"] for each in mentions if each["id"].get("open_id") == self._bot]
        text, files = _content(id_, kind, message["content"])
        for key in mine:
            text = re.sub(rf"^\s*{re.escape(key)}\s*(?=/)", "", text)
        answered = await self._items(message.get("parent_id"))
        to_bot = bool(answered) and answered[0].get("sender", {}).get("id") in (self._api.app_id, self._bot)
        quotes = [Quote("replied", *said) for each in answered if (said := self._said(each))[1]]
        if answered and not (thread or to_bot):  # a file cannot mention the bot, so people reply to it and ask
            files += [replace(file, voice=False) for file in _stored(answered[0])[1] if file.ref]
        if kind == "merge_forward" and (inner := [e for e in await self._items(id_) if e.get("upper_message_id")]):
            quotes += [Quote("forwarded", *said) for each in inner if (said := self._said(each))[1]]
            files[:1] = [
                RemoteFile(file.name, "") for each in inner for file in _stored(each)[1]
            ]  # they are not served
        return ChatMessage(
            chat,
            direct,
            id_,
            int(message["create_time"]) / 1000,
            who,
            "" if direct else await self._name(chat, who),
            _named(text, mentions),
            tuple(quotes),
            thread,
            implied=int(answered[0].get("create_time") or 1) / 1000 if thread and answered else 0,
            addressed=bool(mine) or to_bot,
            bot=sender.get("sender_type") != "user",
            files=tuple(files),
            raw=whole_characters(message["content"]),
        )

    async def _items(self, id_: str | None) -> list[Json]:
        """That message, followed by any that were merged into it."""
        items: list[Json] = []
        with unless_refused():
            items = (await self._api.call("GET", f"im/v1/messages/{id_}"))["data"]["items"] if id_ else []
        return [each for each in items if not each.get("deleted")]

    async def _name(self, chat: str, who: str) -> str:
        if who not in self._names:
            self._names[who] = ""
            with suppress(ChannelError):
                members = (await self._api.call("GET", f"im/v1/chats/{chat}/members?page_size=100"))["data"]
                self._names |= {e["member_id"]: whole_characters(e.get("name", "")) for e in members.get("items", [])}
        return self._names[who]

    def _said(self, item: Json) -> tuple[str, str]:
        who = item.get("sender", {}).get("id") or "hidden"
        return speaker(self._names.get(who, ""), who), _named(_stored(item)[0], item.get("mentions") or [])


def is_press(whole: Json) -> bool:
    return bool(whole.get("header", {}).get("event_type") == "card.action.trigger")


def _stored(item: Json) -> tuple[str, list[RemoteFile]]:
    kind = item["msg_type"]
    return ("", []) if kind == "merge_forward" else _content(item["message_id"], kind, item["body"]["content"])


def _content(id_: str, kind: str, content: str) -> tuple[str, list[RemoteFile]]:
    body = parsed(content)
    if kind == "text":
        return body.get("text", ""), []
    if kind != "post":
        return "", [_file(id_, kind, body)]
    post = body if "content" in body else next((each for each in body.values() if isinstance(each, dict)), {})
    rows = post.get("content") or []
    files = [_file(id_, e["tag"], e) for row in rows for e in row if "image_key" in e or "file_key" in e]
    files += [_file(id_, "folder" if each.get("is_folder") else "file", each) for each in body.get("files") or []]
    return "\n".join([post.get("title") or "", *("".join(map(_element, row)) for row in rows)]), files


def _element(element: Json) -> str:
    text: str = element.get("text") or ""
    match element.get("tag"):
        case "a" if element.get("href", text) != text:
            return f"[{text}]({element['href']})"
        case "at":
            key: str = element.get("user_id", "")
            return key if key.startswith("@_") else f"@{element.get('user_name') or key}"
        case "code_block":
            return f"```{(element.get('language') or '').lower()}\n{text.rstrip()}\n```"
        case "emotion":
            return f"[{element.get('emoji_type')}]"
    return text


def _file(id_: str, kind: str, body: Json) -> RemoteFile:
    name, sort = whole_characters(body.get("file_name") or FILES.get(kind, kind)), "file"
    if kind in ("image", "img"):
        sort = "image"
    if kind not in FILES or not (key := body.get(f"{sort}_key")):
        return RemoteFile(name, "")
    return RemoteFile(name, f"{id_}/resources/{quote(key, safe='')}?type={sort}", voice=kind == "audio")


def _named(text: str, mentions: list[Json]) -> str:
    names = {"@_all": "@all"} | {each["key"]: f"@{each.get('name', '')}" for each in mentions}
    return whole_characters(re.sub(r"@_(user_[0-9]+|all)", lambda key: names.get(key[0], key[0]), text)).strip()
