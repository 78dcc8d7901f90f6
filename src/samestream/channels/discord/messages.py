"""This module turns Discord's messages and presses into chat messages."""

import re
import time
from datetime import datetime

from samestream.channels.adapter import ChatPlace
from samestream.channels.discord.lookup import ChannelLookup
from samestream.channels.quoted_text import OwnWords, quotes_for_edit
from samestream.core.channels.chat_message import ChatMessage, RemoteFile, speaker_label
from samestream.core.entries import Quote
from samestream.core.text import JsonObject, repair_characters

DEFAULT_MEDIA_URL = "https://media.discordapp.net"
# These are a plain message and a reply. The other types are Discord's own notices, under a user's name.
SPOKEN_MESSAGE_TYPES = (0, 19)
DIRECT_CHANNEL_TYPE = 1
THREAD_CHANNEL_TYPES = (10, 11, 12)
VOICE_MESSAGE_FLAG = 1 << 13
# A sticker of the remaining format is not a picture.
STICKER_EXTENSIONS = {1: "png", 2: "png", 4: "gif"}
# A block of code matches with no group, since > marks nothing in it. Group 1 is all that follows >>>, and group 2
# is a run of lines that begin with >.
_CODE_OR_QUOTATION = re.compile(r"(?ms)```.*?```|^ *>>> (.*)|((?:^ *> [^\n]*\n?)+)")
# Group 1 is the id of a user, or & and the id of a role. Group 2 is the :name: of a custom emoji.
_MENTION_OR_EMOJI = re.compile(r"<@!?(&?[0-9]+)>|<a?(:\w+:)[0-9]+>")


class EventParser:
    """This parses messages, and looks up the channel and the roles that each names."""

    def __init__(self, lookup: ChannelLookup, base_url: str | None) -> None:
        self._lookup = lookup
        self._media_url = (base_url or DEFAULT_MEDIA_URL).rstrip("/")

    async def parse_message(self, message: JsonObject, bot: JsonObject, *, is_edit: bool) -> ChatMessage | None:
        """Return the message, or None if it is a notice, is the bot's own, or is in a channel that is out of sight."""
        if message.get("type") not in SPOKEN_MESSAGE_TYPES or message["author"]["id"] == bot["id"]:
            return None
        channel = await self._lookup.find_channel(message["channel_id"])
        if not channel:
            return None
        roles = []
        if channel.get("guild_id"):
            roles = await self._lookup.find_roles(channel["guild_id"], message.get("mention_roles", []))
        return self._build_message(message, channel, roles, bot, is_edit=is_edit)

    def _build_message(
        self, message: JsonObject, channel: JsonObject, roles: list[JsonObject], bot: JsonObject, *, is_edit: bool
    ) -> ChatMessage:
        """Put the chat message together from what has been looked up."""
        # Discord gives a bot a role of its own, and people often mention that in place of the bot.
        bot_role_ids = [role["id"] for role in roles if (role.get("tags") or {}).get("bot_id") == bot["id"]]
        names = {f"&{role['id']}": role["name"] for role in roles}
        names[bot["id"]] = bot["username"]
        for role_id in bot_role_ids:
            names[f"&{role_id}"] = bot["username"]

        is_direct = channel["type"] == DIRECT_CHANNEL_TYPE
        text, quotations = _split_own_words(_readable_text(message, names))
        quotes = _replied_quotes(message, names) + quotations + _forwarded_quotes(message, names)
        files = self._all_files(message, bot, is_direct=is_direct)
        if is_edit:
            quotes = quotes_for_edit(text, quotes)
            files = []

        author = message["author"]
        place = _place_of(channel)
        timestamp = message["edited_timestamp" if is_edit else "timestamp"]
        mention_before_command = rf"^@{re.escape(repair_characters(bot['username']))}\s+(?=/)"
        return ChatMessage(
            chat=place.chat,
            direct=is_direct,
            id=message["id"],
            at=datetime.fromisoformat(timestamp).timestamp(),
            sender=author["id"],
            name=_name_of(author),
            text=re.sub(mention_before_command, "", text),
            quotes=tuple(quotes),
            thread=place.thread,
            addressed=_addresses_bot(message, bot["id"], bot_role_ids),
            bot=bool(author.get("bot") or author.get("system") or message.get("webhook_id")),
            files=tuple(files),
            position=int(message["id"]),
            raw=repair_characters(message.get("content") or ""),
        )

    def _all_files(self, message: JsonObject, bot: JsonObject, *, is_direct: bool) -> list[RemoteFile]:
        """Return the message's own files, those that it forwards, and in a group those that it answers."""
        is_voice = bool(message.get("flags", 0) & VOICE_MESSAGE_FLAG)
        files = self._files_of(message, is_voice=is_voice)
        for forwarded in _forwarded_messages(message):
            files += self._files_of(forwarded, is_voice=False)
        answered = _answered_message(message)
        if answered and not is_direct and answered["author"]["id"] != bot["id"]:
            files += [file for file in self._files_of(answered, is_voice=False) if file.ref]
        return files

    def _files_of(self, message: JsonObject, *, is_voice: bool) -> list[RemoteFile]:
        """Return one message's attachments, stickers and poll. What cannot be downloaded has no `ref`."""
        files = []
        for attachment in message.get("attachments", []):
            name = repair_characters(attachment["filename"])
            files.append(RemoteFile(name, attachment["url"], size=attachment["size"], voice=is_voice))
        for sticker in message.get("sticker_items", []):
            extension = STICKER_EXTENSIONS.get(sticker["format_type"])
            if extension:
                url = f"{self._media_url}/stickers/{sticker['id']}.{extension}"
                files.append(RemoteFile(f"sticker.{extension}", url))
            else:
                files.append(RemoteFile("sticker", ref=""))
        if message.get("poll"):
            files.append(RemoteFile("poll", ref=""))
        return files


def parse_press(press: JsonObject) -> ChatMessage | None:
    """Return the press of a button as its command, said by whoever pressed it."""
    channel = press["channel"]
    # In a server the user is within `member`, and in a direct chat at the top.
    user = press.get("member", press)["user"]
    command = press["data"]["custom_id"]
    if not command.startswith("/"):
        return None
    place = _place_of(channel)
    return ChatMessage(
        chat=place.chat,
        direct=channel["type"] == DIRECT_CHANNEL_TYPE,
        id=press["id"],
        at=time.time(),
        sender=user["id"],
        name=_name_of(user),
        text=command,
        thread=place.thread,
    )


def _place_of(channel: JsonObject) -> ChatPlace:
    """Return the chat and thread. Discord makes a thread a channel, but here it belongs to its parent's chat."""
    if channel["type"] in THREAD_CHANNEL_TYPES:
        return ChatPlace(channel["parent_id"], thread=channel["id"])
    return ChatPlace(channel["id"])


def _addresses_bot(message: JsonObject, bot_id: str, bot_role_ids: list[str]) -> bool:
    """Return whether the message mentions the bot or its role, or answers the bot."""
    users = [*message.get("mentions", []), _answered_message(message).get("author")]
    if bot_id in [user["id"] for user in users if user]:
        return True
    return any(role_id in bot_role_ids for role_id in message.get("mention_roles", []))


def _answered_message(message: JsonObject) -> JsonObject:
    return message.get("referenced_message") or {}


def _forwarded_messages(message: JsonObject) -> list[JsonObject]:
    return [snapshot["message"] for snapshot in message.get("message_snapshots", [])]


def _replied_quotes(message: JsonObject, names: dict[str, str]) -> list[Quote]:
    answered = _answered_message(message)
    text = _text_with_embeds(answered, names)
    if not text:
        return []
    author = answered["author"]
    return [Quote("replied", speaker_label(_name_of(author), author["id"]), text)]


def _forwarded_quotes(message: JsonObject, names: dict[str, str]) -> list[Quote]:
    """Return what the message forwards. Discord does not say who wrote it."""
    texts = [_text_with_embeds(forwarded, names) for forwarded in _forwarded_messages(message)]
    return [Quote("forwarded", speaker_label("someone", "hidden"), text) for text in texts if text]


def _split_own_words(text: str) -> OwnWords:
    """Take the quotations out of a text."""
    quotes = []

    def take_out(match: re.Match[str]) -> str:
        """Keep a block of code in the text, and move a quotation to `quotes`."""
        is_code = not match.lastindex
        if is_code:
            return match[0]
        quoted = match[1] or re.sub(r"(?m)^ *> ", "", match[2] or "")
        quotes.append(Quote("quoted", "", quoted.strip()))
        return ""

    own_text = _CODE_OR_QUOTATION.sub(take_out, text).strip()
    return OwnWords(own_text, quotes)


def _readable_text(message: JsonObject, names: dict[str, str]) -> str:
    """Return the message's text, with names in place of the ids in mentions and emoji."""
    names = {user["id"]: _name_of(user) for user in message.get("mentions", [])} | names

    def spell_out(match: re.Match[str]) -> str:
        """Return the name for a mention or an emoji. A mention of an unknown id stays as it is."""
        if match[1] in names:
            # Anyone can choose any name, so it must not be able to begin or end a quotation or a block of code.
            return "@" + re.sub(r"[`\n]", "", names[match[1]])
        return match[2] or match[0]

    return repair_characters(_MENTION_OR_EMOJI.sub(spell_out, message.get("content") or ""))


def _text_with_embeds(message: JsonObject, names: dict[str, str]) -> str:
    lines = [_readable_text(message, names)]
    for embed in message.get("embeds", []):
        lines += [embed.get("title"), embed.get("description")]
    return repair_characters("\n".join(line for line in lines if line))


def _name_of(user: JsonObject) -> str:
    return repair_characters(user.get("global_name") or user["username"])
