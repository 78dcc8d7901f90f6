"""Slack's events and messages as what was heard."""

import re
import time
from contextlib import suppress
from xml.sax.saxutils import unescape

from msgspec.structs import replace

from samestream.channels.adapter import ChannelError
from samestream.channels.slack.api import WebApi
from samestream.channels.slack.history import position
from samestream.core.channels.admission import ChatMessage, RemoteFile, speaker
from samestream.core.entries import Quote
from samestream.core.text import Json, whole_characters

SPOKEN = (None, "file_share", "thread_broadcast", "me_message", "bot_message")
JOINS = ("channel_join", "group_join", "member_joined_channel")
FRESH = 600  # seconds for which names and the first messages of threads are remembered
MOST_NAMES = 20  # that are looked up for one text
_MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_QUOTED = re.compile(r"(?ms)```.*?```|(^(?:&gt;){3}.*|(?:^&gt;(?:```.*?```|[^\n])*\n?)+)")


class EventParser:
    def __init__(self, web: WebApi, me: str) -> None:
        self._web, self._me, self._mention = web, me, rf"<@{re.escape(me)}(?:\|[^<>]*)?>"
        self._known: dict[str, Json] = {}
        self._since = time.monotonic()

    async def envelope(self, frame: Json) -> list[ChatMessage]:
        """An `app_mention` is left out, as the same words come as a `message`."""
        payload = frame.get("payload") or {}
        if frame.get("type") == "slash_commands":
            return [await self._command(payload)]
        if frame.get("type") == "interactive":
            return _pressed(payload)
        event = payload.get("event") or {}
        chat, kind = event.get("channel", ""), event.get("type")
        if kind in JOINS:
            return await self.message(event | {"subtype": kind, "ts": event.get("event_ts", "")}, chat)
        if kind == "message" and event.get("subtype") == "message_changed":
            return await self._edit(event.get("message") or {}, event.get("previous_message") or {}, chat)
        return await self.message(event, chat) if kind == "message" else []

    async def message(self, message: Json, chat: str) -> list[ChatMessage]:
        sender, ts, kind = _sender(message), message.get("ts", ""), message.get("subtype")
        if sender in ("", self._me) or not position(ts) or kind not in SPOKEN + JOINS:
            return []
        heard = ChatMessage(chat, chat.startswith("D"), ts, float(ts), sender, position=position(ts))
        if kind in JOINS:
            return [replace(heard, joined=True)]
        own, quoted = _own_words(message.get("text") or "")
        quotes = [Quote("quoted", "", await self._readable(each)) for each in quoted]
        files = [_offered(file, sender) for file in message.get("files") or []]
        for shared in [each for each in message.get("attachments") or [] if each.get("is_share")]:
            author = speaker(whole_characters(shared.get("author_name") or ""), shared.get("author_id") or "hidden")
            quotes.append(Quote("forwarded", author, await self._readable(shared.get("text") or "")))
            files += [_offered(file, None) for file in shared.get("files") or []]
        thread, first = "" if message.get("thread_ts") == ts else message.get("thread_ts") or "", {}
        if thread:
            found = await self._recall("conversations.replies", channel=chat, ts=thread, limit=1)
            first = (found.get("messages") or [{}])[0]
        if said := await self._readable(first.get("text") or ""):
            quotes.insert(0, Quote("replied", speaker(await self._author(first), _sender(first)), said))
        heard = replace(
            heard,
            name=await self._author(message),
            text=await self._readable(re.sub(rf"^{self._mention}\s*(?=/)", "", own)),
            quotes=tuple(quotes),
            thread=thread,
            implied=float(thread or 0),
            addressed=bool(re.search(self._mention, own))
            or self._me in (message.get("parent_user_id"), _sender(first)),
            bot=bool(message.get("bot_id")) or sender == "USLACKBOT",
            files=tuple(files),
            raw=whole_characters(message.get("text") or ""),
        )
        return [heard]

    async def _edit(self, message: Json, before: Json, chat: str) -> list[ChatMessage]:
        """A link's preview and a new reply also change a message."""
        at = position((message.get("edited") or {}).get("ts", "")) / 1_000_000
        if not at or message.get("text") == before.get("text"):
            return []
        return [
            replace(heard, at=at, quotes=(Quote("edited"), *heard.quotes), files=(), position=0)
            for heard in await self.message(message, chat)
            if heard.text
        ]

    async def _command(self, given: Json) -> ChatMessage:
        """It can be typed anywhere, even in a direct chat of two people."""
        chat, sender = given.get("channel_id", ""), given.get("user_id", "")
        direct = chat.startswith("D") and chat == await self._web.direct_chat(sender)
        text = "/" + ((await self._readable(given.get("text") or "")).lstrip("/") or "help")
        name = await self._name(sender)
        return ChatMessage(chat, direct, given.get("trigger_id", ""), time.time(), sender, name, text, addressed=True)

    async def _readable(self, text: str) -> str:
        named = [*dict.fromkeys(re.findall(r"<@(\w+)", text))][:MOST_NAMES]
        names = {f"@{user}": await self._name(user) for user in named}

        def plain(found: re.Match[str]) -> str:
            target, label = found[1], found[2] or ""
            if target[0] in "@#":
                return target[0] + (names.get(target) or label or target[1:])
            if target[0] == "!":
                return label or f"@{target[1:]}"
            typed = label in (target, re.sub(r"^\w+:(//)?", "", target))
            return label if label and typed else f"{label} ({target})" if label else target

        text = unescape(_MARKUP.sub(plain, text))
        return whole_characters(text).strip()

    async def _author(self, message: Json) -> str:
        return (
            await self._name(user) if (user := message.get("user")) else whole_characters(message.get("username", ""))
        )

    async def _name(self, user: str) -> str:
        about = (await self._recall("users.info", user=user)).get("user") or {}
        profile = about.get("profile") or {}
        return whole_characters(profile.get("display_name") or profile.get("real_name") or about.get("name") or "")

    async def _recall(self, method: str, **given: object) -> Json:
        """A message is heard even without what this would add."""
        if time.monotonic() - self._since > FRESH:
            self._known, self._since = {}, time.monotonic()
        if (key := f"{method} {given}") not in self._known:
            with suppress(ChannelError):
                self._known[key] = await self._web.call(method, **given)
        return self._known.get(key, {})


def _pressed(given: Json) -> list[ChatMessage]:
    chat, command = (given.get("channel") or {}).get("id", ""), (given.get("actions") or [{}])[0].get("value") or ""
    if given.get("type") != "block_actions" or not command.startswith("/"):
        return []
    return [
        ChatMessage(chat, chat.startswith("D"), given["trigger_id"], time.time(), given["user"]["id"], text=command)
    ]


def _sender(message: Json) -> str:
    return str(message.get("user") or message.get("bot_id") or "")


def _own_words(text: str) -> tuple[str, list[str]]:
    """Apart from the quotations. In a block of code, > marks none."""
    quoted = [re.sub(r"(?m)\A(&gt;){3} ?|^&gt; ?", "", each) for each in _QUOTED.findall(text) if each]
    return _QUOTED.sub(lambda found: "" if found[1] else found[0], text).strip(), quoted


def _offered(file: Json, sender: str | None) -> RemoteFile:
    kept = not file.get("is_external") and file.get("mode") not in ("tombstone", "hidden_by_limit")
    voice = file.get("subtype") == "slack_audio" and file.get("user", "") == sender
    name = whole_characters(file.get("name") or file.get("title") or "file")
    return RemoteFile(name, file.get("id", "") if kept else "", file.get("size") or 0, voice)
