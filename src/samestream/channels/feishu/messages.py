"""This module turns Feishu's events into chat messages."""

import re
import time
from contextlib import suppress
from typing import Literal

from msgspec.structs import replace

from samestream.channels.channel_error import ChannelError, suppress_refusal
from samestream.channels.feishu.api import FeishuApi
from samestream.channels.feishu.message_content import Content, parse_content, spell_out_mentions
from samestream.core.channels.chat_message import ChatMessage, RemoteFile, speaker_label
from samestream.core.entries import Quote
from samestream.core.text import JsonObject, repair_characters


class EventParser:
    """This parses events.

    An event lacks its sender's name and the text that it answers or forwards, so those are fetched. An `item` here is a
    message as the HTTP API gives it, which has other fields than a message in an event.
    """

    def __init__(self, api: FeishuApi, bot: JsonObject) -> None:
        self._api = api
        self._bot_id = bot.get("open_id")
        # In an item, the bot's own messages bear the id of the app.
        self._names_by_id: dict[str, str] = {api.app_id: bot.get("app_name", "")}

    async def parse_event(self, envelope: JsonObject) -> list[ChatMessage]:
        """Return what an event reports: a message, people who joined, a press, or nothing of interest."""
        header = envelope.get("header", {})
        event = envelope.get("event", {})
        event_type = header.get("event_type")
        if event_type == "im.message.receive_v1":
            return [await self._parse_message(event["message"], event["sender"])]
        if event_type == "im.chat.member.user.added_v1":
            return _parse_joins(event, header["create_time"])
        if is_press(envelope):
            return await self._parse_press(event, header["event_id"])
        return []

    async def _parse_press(self, event: JsonObject, event_id: str) -> list[ChatMessage]:
        """Return the press of a button as its command, said by whoever pressed it."""
        value = event["action"].get("value")
        chat = event["context"].get("open_chat_id")
        if not chat or not isinstance(value, dict):
            return []
        command = str(value.get("command"))
        if not command.startswith("/"):
            return []
        # The event does not say what kind of chat it is. If Feishu will not tell either, it counts as a group.
        is_direct = False
        with suppress_refusal():
            answer = await self._api.call("GET", f"im/v1/chats/{chat}")
            is_direct = answer["data"].get("chat_mode") == "p2p"
        sender = event["operator"]["open_id"]
        return [ChatMessage(chat=chat, direct=is_direct, id=event_id, at=time.time(), sender=sender, text=command)]

    async def _parse_message(self, message: JsonObject, sender: JsonObject) -> ChatMessage:
        """Return the message, with what it answers and what it forwards."""
        message_id = message["message_id"]
        sender_id = sender["sender_id"].get("open_id") or ""
        is_direct = message["chat_type"] == "p2p"
        thread = _thread_of(message)
        mentions = message.get("mentions") or []
        bot_keys = [mention["key"] for mention in mentions if mention["id"].get("open_id") == self._bot_id]
        text, files = parse_content(message_id, message["message_type"], message["content"])
        for key in bot_keys:
            # Drop a mention of the bot that stands before a command.
            text = re.sub(rf"^\s*{re.escape(key)}\s*(?=/)", "", text)

        answered_items = await self._fetch_items(message.get("parent_id"))
        answered = answered_items[0] if answered_items else None
        answers_bot = answered is not None and self._is_from_bot(answered)
        quotes = self._quote_items("replied", answered_items)
        if answered is not None and not thread and not answers_bot:
            # A file cannot mention the bot, so people answer the file and ask about it there.
            files += [replace(file, voice=False) for file in _content_of(answered).files if file.ref]

        if message["message_type"] == "merge_forward":
            merged_items = [item for item in await self._fetch_items(message_id) if item.get("upper_message_id")]
            if merged_items:
                quotes += self._quote_items("forwarded", merged_items)
                # The first file only stood for the forward as a whole.
                files = _forwarded_files(merged_items) + files[1:]

        thread_started_at: float = 0
        if thread and answered is not None:
            thread_started_at = int(answered.get("create_time") or 1) / 1000
        return ChatMessage(
            chat=message["chat_id"],
            direct=is_direct,
            id=message_id,
            at=int(message["create_time"]) / 1000,
            sender=sender_id,
            name="" if is_direct else await self._find_name(message["chat_id"], sender_id),
            text=spell_out_mentions(text, mentions),
            quotes=tuple(quotes),
            thread=thread,
            implied=thread_started_at,
            addressed=bool(bot_keys) or answers_bot,
            bot=sender.get("sender_type") != "user",
            files=tuple(files),
            raw=repair_characters(message["content"]),
        )

    async def _fetch_items(self, message_id: str | None) -> list[JsonObject]:
        """Return that message, followed by any that were merged into it. Leave out what is deleted or out of sight."""
        if not message_id:
            return []
        with suppress_refusal():
            answer = await self._api.call("GET", f"im/v1/messages/{message_id}")
            return [item for item in answer["data"]["items"] if not item.get("deleted")]
        return []

    async def _find_name(self, chat: str, user_id: str) -> str:
        """Return the user's name, or an empty one. The chat's members are fetched only once for each unknown user."""
        if user_id not in self._names_by_id:
            self._names_by_id[user_id] = ""
            # The message is worth hearing without the name, since people are told apart by their ids.
            with suppress(ChannelError):
                answer = await self._api.call("GET", f"im/v1/chats/{chat}/members?page_size=100")
                for member in answer["data"].get("items", []):
                    self._names_by_id[member["member_id"]] = repair_characters(member.get("name", ""))
        return self._names_by_id[user_id]

    def _is_from_bot(self, item: JsonObject) -> bool:
        return item.get("sender", {}).get("id") in (self._api.app_id, self._bot_id)

    def _quote_items(self, how: Literal["replied", "forwarded"], items: list[JsonObject]) -> list[Quote]:
        """Return a quote for each item that has text."""
        quotes = []
        for item in items:
            author_id = item.get("sender", {}).get("id") or "hidden"
            author = speaker_label(self._names_by_id.get(author_id, ""), author_id)
            text = spell_out_mentions(_content_of(item).text, item.get("mentions") or [])
            if text:
                quotes.append(Quote(how, author, text))
        return quotes


def is_press(envelope: JsonObject) -> bool:
    return bool(envelope.get("header", {}).get("event_type") == "card.action.trigger")


def _parse_joins(event: JsonObject, create_time: str) -> list[ChatMessage]:
    """Return a message for each person who joined. A join is no message at Feishu, so its time serves as the id."""
    at = int(create_time) / 1000
    user_ids = [user["user_id"]["open_id"] for user in event["users"]]
    return [
        ChatMessage(chat=event["chat_id"], direct=False, id=create_time, at=at, sender=user_id, joined=True)
        for user_id in user_ids
    ]


def _thread_of(message: JsonObject) -> str:
    """Return the id of the thread's first message. That names the thread, since only a reply can go into one."""
    if not message.get("thread_id"):
        return ""
    first_id: str = message.get("root_id") or message["message_id"]
    return first_id


def _content_of(item: JsonObject) -> Content:
    """Return what an item says. A merged forward says nothing itself, because its messages are items of their own."""
    if item["msg_type"] == "merge_forward":
        return Content("", [])
    return parse_content(item["message_id"], item["msg_type"], item["body"]["content"])


def _forwarded_files(items: list[JsonObject]) -> list[RemoteFile]:
    """Return the files in a merged forward by their names alone, because Feishu does not serve them."""
    files = []
    for item in items:
        files += [RemoteFile(file.name, ref="") for file in _content_of(item).files]
    return files
