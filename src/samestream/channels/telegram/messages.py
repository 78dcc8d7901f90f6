"""This module turns Telegram's updates into chat messages."""

import re
import time
from collections import deque
from collections.abc import Iterator

from msgspec.structs import replace

from samestream.channels.quoted_text import OwnWords, quotes_for_edit
from samestream.core.channels.chat_message import ChatMessage, RemoteFile, speaker_label
from samestream.core.entries import Quote
from samestream.core.text import JsonObject, repair_characters

# These fields of a message hold a file. An animation also fills `document`, so it must come before that.
DEFAULT_FILE_NAMES = {
    "photo": "photo.jpg",
    "animation": "animation.mp4",
    "document": "file",
    "voice": "voice.ogg",
    "audio": "audio",
    "video": "video.mp4",
    "video_note": "video.mp4",
    "sticker": "sticker.webp",
}
# These fields hold something that cannot be downloaded. The persona is told only that it was there.
NON_FILE_FIELDS = ("venue", "location", "contact", "poll", "dice", "story")
MAX_REMEMBERED_ALBUMS = 100
UTF16_UNIT_BYTES = 2


class EventParser:
    """This parses updates.

    It remembers which albums addressed the bot, because only an album's first picture says so.
    """

    def __init__(self) -> None:
        self._addressed_albums: deque[str] = deque(maxlen=MAX_REMEMBERED_ALBUMS)

    def parse_event(self, update: JsonObject, bot: JsonObject) -> Iterator[ChatMessage]:
        """Yield what an update reports: a press, people who joined, a chat's new id, or what was said."""
        press = _parse_press(update.get("callback_query") or {})
        if press:
            yield press
        message = update.get("message") or update.get("edited_message")
        if not message or "date" not in message or not message.get("from"):
            return
        empty = _without_content(message)
        for member in message.get("new_chat_members", []):
            if member["id"] != bot["id"]:
                yield replace(empty, sender=str(member["id"]), joined=True)
        old_chat_id = message.get("migrate_from_chat_id")
        if old_chat_id:
            yield replace(empty, chat=str(old_chat_id), moved_to=empty.chat)
        yield self._with_content(empty, message, bot, is_edit="edited_message" in update)

    def _with_content(self, empty: ChatMessage, message: JsonObject, bot: JsonObject, *, is_edit: bool) -> ChatMessage:
        """Fill in the message's text, quotes and files, and whether it addresses the bot."""
        text, quotes = split_own_words(message)
        answered = _answered_message(message)
        # The sender may have picked out only a part of the message that they answer.
        answered_text = (message.get("quote") or {}).get("text") or _text_of(answered)
        if answered_text:
            quotes.insert(0, Quote("replied", _author_of(answered), repair_characters(answered_text)))

        mention = _mention_pattern(bot["username"])
        answers_bot = answered.get("from", {}).get("id") == bot["id"]
        is_addressed = _links_to_user(message, bot["id"]) or bool(mention.search(text)) or answers_bot
        album = message.get("media_group_id")
        if album and (is_addressed or album in self._addressed_albums):
            is_addressed = True
            self._addressed_albums.append(album)

        files = _files_of(message)
        if not empty.direct and not answers_bot:
            # In a group, people show the bot a file by answering it. A voice note there is not their own speech.
            files += [replace(file, voice=False) for file in _files_of(answered) if file.ref]
        if is_edit:
            quotes = quotes_for_edit(text, quotes)
            files = []
        if text.startswith("/"):
            text = mention.sub("", text, count=1).strip()
        return replace(
            empty,
            text=text,
            quotes=tuple(quotes),
            addressed=is_addressed,
            files=tuple(files),
            moved_to=str(message.get("migrate_to_chat_id", "")),
        )


def split_own_words(message: JsonObject) -> OwnWords:
    """Set apart what was forwarded, written by an inline bot or marked as a quotation.

    The addresses behind links are added at the end, since the text alone does not show them.
    """
    text = _text_of(message)
    entities = message.get("entities") or message.get("caption_entities") or []
    links = "".join(f"\n{repair_characters(entity['url'])}" for entity in entities if entity.get("url"))
    if _is_second_hand(message):
        forwarded = Quote("forwarded", _author_of(message), text + links)
        return OwnWords("", [forwarded] if text else [])

    # Offsets count units of UTF-16. Cutting from the end keeps the earlier offsets valid.
    encoded = text.encode("utf-16-le")
    quotations = [entity for entity in entities if entity["type"].endswith("blockquote")]
    quotes = []
    for quotation in sorted(quotations, key=lambda entity: -entity["offset"]):
        start = quotation["offset"] * UTF16_UNIT_BYTES
        end = start + quotation["length"] * UTF16_UNIT_BYTES
        quotes.append(Quote("quoted", "", encoded[start:end].decode("utf-16-le", "replace")))
        encoded = encoded[:start] + encoded[end:]
    quotes.reverse()
    own_text = encoded.decode("utf-16-le", "replace").strip()
    return OwnWords(own_text + links, quotes)


def _parse_press(press: JsonObject) -> ChatMessage | None:
    """Return the press of a button as its command, said by whoever pressed it."""
    message = press.get("message")
    command = press.get("data", "")
    if not message or not command.startswith("/"):
        return None
    return ChatMessage(
        chat=str(message["chat"]["id"]),
        direct=message["chat"]["type"] == "private",
        id=f"press-{press['id']}",
        at=time.time(),
        sender=str(press["from"]["id"]),
        name=_name_of(press["from"]),
        text=repair_characters(command),
        thread=_thread_of(message),
    )


def _without_content(message: JsonObject) -> ChatMessage:
    """Return a chat message that says only who spoke, where and when."""
    sender = message["from"]
    return ChatMessage(
        chat=str(message["chat"]["id"]),
        direct=message["chat"]["type"] == "private",
        id=str(message["message_id"]),
        at=message.get("edit_date") or message["date"],
        sender=str(sender["id"]),
        name=_name_of(sender),
        thread=_thread_of(message),
        bot=bool(sender.get("is_bot")),
        first_at=message["date"],
    )


def _answered_message(message: JsonObject) -> JsonObject:
    """Return the message that this one answers, or an empty one."""
    answered: JsonObject = message.get("reply_to_message") or {}
    # Every message in a topic counts as an answer to the topic's creation.
    if "forum_topic_created" in answered:
        return {}
    return answered


def _mention_pattern(username: str) -> re.Pattern[str]:
    """Return a pattern for the bot's @name, where it stands alone or follows a letter, as in `/status@name`."""
    return re.compile(rf"(?i)(?:(?<!\w)|(?<=^/)\b|(?<=[a-z])(?=@))@{re.escape(username)}(?![a-z0-9_])")


def _links_to_user(message: JsonObject, user_id: int) -> bool:
    """Return whether the text mentions the user through an entity, which needs no @name."""
    return any(entity.get("user", {}).get("id") == user_id for entity in message.get("entities", []))


def _files_of(message: JsonObject) -> list[RemoteFile]:
    """Return what the message carries besides text. That is one thing at most."""
    for field, default_name in DEFAULT_FILE_NAMES.items():
        if field not in message:
            continue
        # A photo comes in several sizes, with the largest last.
        file = message[field][-1] if field == "photo" else message[field]
        name = repair_characters(file.get("file_name") or default_name)
        is_own_speech = field == "voice" and not _is_second_hand(message)
        return [RemoteFile(name, file["file_id"], size=file.get("file_size", 0), voice=is_own_speech)]
    for field in NON_FILE_FIELDS:
        if field in message:
            return [RemoteFile(field, ref="")]
    return []


def _is_second_hand(message: JsonObject) -> bool:
    return "forward_origin" in message or "via_bot" in message


def _author_of(message: JsonObject) -> str:
    """Return who first wrote the message. The id is included, because anyone can take any name."""
    origin = message.get("forward_origin") or {"sender_user": message.get("via_bot") or message.get("from")}
    author = origin.get("sender_user") or origin.get("chat") or origin.get("sender_chat") or {}
    name = repair_characters(origin.get("sender_user_name", "")) or _name_of(author)
    return speaker_label(name, str(author.get("id", "hidden")))


def _thread_of(message: JsonObject) -> str:
    if not message.get("is_topic_message"):
        return ""
    return str(message.get("message_thread_id", ""))


def _text_of(message: JsonObject) -> str:
    return repair_characters(message.get("text") or message.get("caption") or "")


def _name_of(user_or_chat: JsonObject) -> str:
    full_name = f"{user_or_chat.get('first_name', '')} {user_or_chat.get('last_name', '')}".strip()
    return repair_characters(user_or_chat.get("title") or full_name)
