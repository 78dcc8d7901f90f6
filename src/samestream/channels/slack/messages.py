"""This module turns Slack's events, and the messages of its history, into chat messages."""

import re
import time
from contextlib import suppress
from xml.sax.saxutils import unescape

from msgspec.structs import replace

from samestream.channels.channel_error import ChannelError
from samestream.channels.quoted_text import OwnWords
from samestream.channels.slack.api import SlackApi
from samestream.channels.slack.history import MICROSECONDS_PER_SECOND, position_of
from samestream.core.channels.chat_message import ChatMessage, RemoteFile, speaker_label
from samestream.core.entries import Quote
from samestream.core.text import JsonObject, repair_characters

# An ordinary message has no subtype. Subtypes that are not listed here are Slack's own notices.
SPOKEN_SUBTYPES = (None, "file_share", "thread_broadcast", "me_message", "bot_message")
JOIN_TYPES = ("channel_join", "group_join", "member_joined_channel")
# Names and the first messages of threads are remembered for this long.
CACHE_SECONDS = 600
MAX_NAME_LOOKUPS_PER_TEXT = 20
# Slack writes a mention or a link as <target> or <target|label>.
_REFERENCE = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
# A block of code matches with no group, since > marks nothing in it. The group holds all that follows >>>, or a run
# of lines that begin with >. Slack escapes each > as &gt;.
_CODE_OR_QUOTATION = re.compile(r"(?ms)```.*?```|(^(?:&gt;){3}.*|(?:^&gt;(?:```.*?```|[^\n])*\n?)+)")
_QUOTATION_MARKS = re.compile(r"(?m)\A(&gt;){3} ?|^&gt; ?")


class EventParser:
    """This parses events and messages, and looks up the names and the threads that they refer to."""

    def __init__(self, api: SlackApi, bot_id: str) -> None:
        self._api = api
        self._bot_id = bot_id
        self._mention_pattern = rf"<@{re.escape(bot_id)}(?:\|[^<>]*)?>"
        self._cached_answers: dict[str, JsonObject] = {}
        self._cache_started_at = time.monotonic()

    async def parse_event(self, frame: JsonObject) -> list[ChatMessage]:
        """Return what a frame of Socket Mode reports. An `app_mention` is skipped: it also comes as a message."""
        payload = frame.get("payload") or {}
        if frame.get("type") == "slash_commands":
            return [await self._parse_slash_command(payload)]
        if frame.get("type") == "interactive":
            return _parse_press(payload)
        event = payload.get("event") or {}
        chat = event.get("channel", "")
        event_type = event.get("type")
        if event_type in JOIN_TYPES:
            join_message = event | {"subtype": event_type, "ts": event.get("event_ts", "")}
            return await self.parse_message(join_message, chat)
        if event_type != "message":
            return []
        if event.get("subtype") == "message_changed":
            return await self._parse_edit(event.get("message") or {}, event.get("previous_message") or {}, chat)
        return await self.parse_message(event, chat)

    async def parse_message(self, message: JsonObject, chat: str) -> list[ChatMessage]:
        """Return a list of the message, which is empty if that is a notice or is the bot's own."""
        sender = _sender_of(message)
        ts = message.get("ts", "")
        subtype = message.get("subtype")
        if sender in ("", self._bot_id) or not position_of(ts) or subtype not in SPOKEN_SUBTYPES + JOIN_TYPES:
            return []
        empty = ChatMessage(
            chat=chat, direct=_is_direct(chat), id=ts, at=float(ts), sender=sender, position=position_of(ts)
        )
        if subtype in JOIN_TYPES:
            return [replace(empty, joined=True)]
        return [await self._with_content(empty, message)]

    async def _with_content(self, empty: ChatMessage, message: JsonObject) -> ChatMessage:
        """Fill in the message's text, quotes, files and thread, and whether it addresses the bot."""
        raw_text = message.get("text") or ""
        own_text, quotations = _split_own_words(raw_text)
        quotes = [replace(quote, text=await self._readable_text(quote.text)) for quote in quotations]
        files = [_remote_file(file, empty.sender) for file in message.get("files") or []]
        for attachment in message.get("attachments") or []:
            if attachment.get("is_share"):
                quotes.append(await self._quote_forwarded(attachment))
                files += [_remote_file(file, sender=None) for file in attachment.get("files") or []]

        thread = _thread_of(message)
        thread_start = await self._find_thread_start(empty.chat, thread) if thread else {}
        start_text = await self._readable_text(thread_start.get("text") or "")
        if start_text:
            start_author = speaker_label(await self._author_name(thread_start), _sender_of(thread_start))
            quotes.insert(0, Quote("replied", start_author, start_text))

        mentions_bot = bool(re.search(self._mention_pattern, own_text))
        answers_bot = self._bot_id in (message.get("parent_user_id"), _sender_of(thread_start))
        # Drop a mention of the bot that stands before a command.
        own_text = re.sub(rf"^{self._mention_pattern}\s*(?=/)", "", own_text)
        return replace(
            empty,
            name=await self._author_name(message),
            text=await self._readable_text(own_text),
            quotes=tuple(quotes),
            thread=thread,
            implied=float(thread or 0),
            addressed=mentions_bot or answers_bot,
            bot=bool(message.get("bot_id")) or empty.sender == "USLACKBOT",
            files=tuple(files),
            raw=repair_characters(raw_text),
        )

    async def _parse_edit(self, message: JsonObject, previous: JsonObject, chat: str) -> list[ChatMessage]:
        """Return the edit, if the text has changed. A link's preview and a new reply also change a message."""
        edit_ts = (message.get("edited") or {}).get("ts", "")
        edited_at = position_of(edit_ts) / MICROSECONDS_PER_SECOND
        if not edited_at or message.get("text") == previous.get("text"):
            return []
        edits = []
        for parsed in await self.parse_message(message, chat):
            if parsed.text:
                quotes = (Quote("edited"), *parsed.quotes)
                edits.append(replace(parsed, at=edited_at, quotes=quotes, files=(), position=0))
        return edits

    async def _parse_slash_command(self, payload: JsonObject) -> ChatMessage:
        """Return `/samestream status` as the message `/status`."""
        chat = payload.get("channel_id", "")
        sender = payload.get("user_id", "")
        # It can be typed anywhere, even in a direct chat between two people, which is not the sender's with the bot.
        is_direct = _is_direct(chat) and chat == await self._api.open_direct_chat(sender)
        typed = await self._readable_text(payload.get("text") or "")
        command = typed.lstrip("/") or "help"
        name = await self._user_name(sender)
        return ChatMessage(
            chat=chat,
            direct=is_direct,
            id=payload.get("trigger_id", ""),
            at=time.time(),
            sender=sender,
            name=name,
            text=f"/{command}",
            addressed=True,
        )

    async def _quote_forwarded(self, attachment: JsonObject) -> Quote:
        name = repair_characters(attachment.get("author_name") or "")
        author = speaker_label(name, attachment.get("author_id") or "hidden")
        return Quote("forwarded", author, await self._readable_text(attachment.get("text") or ""))

    async def _find_thread_start(self, chat: str, thread: str) -> JsonObject:
        """Return the first message of the thread, or an empty one."""
        answer = await self._cached_call("conversations.replies", channel=chat, ts=thread, limit=1)
        messages: list[JsonObject] = answer.get("messages") or []
        return messages[0] if messages else {}

    async def _readable_text(self, text: str) -> str:
        """Return the text as people see it, without Slack's references and escapes."""
        user_ids = list(dict.fromkeys(re.findall(r"<@(\w+)", text)))
        names = {f"@{user_id}": await self._user_name(user_id) for user_id in user_ids[:MAX_NAME_LOOKUPS_PER_TEXT]}
        text = _REFERENCE.sub(lambda match: _spell_out(match[1], match[2] or "", names), text)
        return repair_characters(unescape(text)).strip()

    async def _author_name(self, message: JsonObject) -> str:
        """Return the name of the message's author. A bot's message may have no user, but bears a name itself."""
        user_id = message.get("user")
        if user_id:
            return await self._user_name(user_id)
        return repair_characters(message.get("username", ""))

    async def _user_name(self, user_id: str) -> str:
        answer = await self._cached_call("users.info", user=user_id)
        user = answer.get("user") or {}
        profile = user.get("profile") or {}
        return repair_characters(profile.get("display_name") or profile.get("real_name") or user.get("name") or "")

    async def _cached_call(self, method: str, **parameters: object) -> JsonObject:
        """Return the answer to a call, from the cache if it is there, or an empty one if the call fails."""
        if time.monotonic() - self._cache_started_at > CACHE_SECONDS:
            self._cached_answers = {}
            self._cache_started_at = time.monotonic()
        key = f"{method} {parameters}"
        if key not in self._cached_answers:
            # A message is worth hearing even without the name or the quote that this would add.
            with suppress(ChannelError):
                self._cached_answers[key] = await self._api.call(method, **parameters)
        return self._cached_answers.get(key, {})


def _parse_press(payload: JsonObject) -> list[ChatMessage]:
    """Return the press of a button as its command, said by whoever pressed it."""
    chat = (payload.get("channel") or {}).get("id", "")
    actions = payload.get("actions")
    if payload.get("type") != "block_actions" or not actions:
        return []
    command = actions[0].get("value") or ""
    if not command.startswith("/"):
        return []
    press = ChatMessage(
        chat=chat,
        direct=_is_direct(chat),
        id=payload["trigger_id"],
        at=time.time(),
        sender=payload["user"]["id"],
        text=command,
    )
    return [press]


def _split_own_words(text: str) -> OwnWords:
    """Take the quotations out of a text. Both are still in Slack's markup."""
    quotations = [quotation for quotation in _CODE_OR_QUOTATION.findall(text) if quotation]
    quotes = [Quote("quoted", "", _QUOTATION_MARKS.sub("", quotation)) for quotation in quotations]
    own_text = _CODE_OR_QUOTATION.sub(lambda match: "" if match[1] else match[0], text)
    return OwnWords(own_text.strip(), quotes)


def _spell_out(target: str, label: str, names: dict[str, str]) -> str:
    """Return the readable form of a reference to a user (@), a channel (#), a group of people (!) or an address."""
    sign = target[0]
    if sign in "@#":
        return sign + (names.get(target) or label or target[1:])
    if sign == "!":
        return label or f"@{target[1:]}"
    if not label:
        return target
    # Slack makes a link of a typed address, and keeps what was typed as its label.
    without_scheme = re.sub(r"^\w+:(//)?", "", target)
    if label in (target, without_scheme):
        return label
    return f"{label} ({target})"


def _remote_file(file: JsonObject, sender: str | None) -> RemoteFile:
    """Return a file of a message. A recording is a voice note only if the message's own sender made it."""
    name = repair_characters(file.get("name") or file.get("title") or "file")
    is_at_slack = not file.get("is_external") and file.get("mode") not in ("tombstone", "hidden_by_limit")
    is_voice = file.get("subtype") == "slack_audio" and file.get("user", "") == sender
    ref = file.get("id", "") if is_at_slack else ""
    return RemoteFile(name, ref, size=file.get("size") or 0, voice=is_voice)


def _thread_of(message: JsonObject) -> str:
    """Return the `ts` of the thread that the message is a reply in. The first message belongs to the chat itself."""
    thread: str = message.get("thread_ts") or ""
    return "" if thread == message["ts"] else thread


def _sender_of(message: JsonObject) -> str:
    return str(message.get("user") or message.get("bot_id") or "")


def _is_direct(chat: str) -> bool:
    return chat.startswith("D")
