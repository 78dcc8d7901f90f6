"""A message as the shared rules want it."""

import re
import time
from datetime import datetime

from samestream.core.channels.admission import ChatMessage, RemoteFile, speaker
from samestream.core.entries import Quote
from samestream.core.text import Json, whole_characters

SAID = (0, 19)  # a message and a reply. Other types are Discord's own notices, under a user's name
DIRECT, THREADS, VOICE = 1, (10, 11, 12), 1 << 13
STICKERS = {1: "png", 2: "png", 4: "gif"}  # the other format is no picture
_QUOTED = re.compile(r"(?ms)```.*?```|^ *>>> (.*)|((?:^ *> [^\n]*\n?)+)")


def read(message: Json, edited: bool, channel: Json, roles: list[Json], me: Json, media: str) -> ChatMessage:
    author, answered = message["author"], message.get("referenced_message") or {}
    own_roles = [role["id"] for role in roles if (role.get("tags") or {}).get("bot_id") == me["id"]]
    names = {f"&{role['id']}": role["name"] for role in roles}
    names |= dict.fromkeys([me["id"], *(f"&{each}" for each in own_roles)], me["username"])
    own, quotes = _own_words(_text(message, names))
    forwarded = [each["message"] for each in message.get("message_snapshots", [])]
    for text in filter(None, (_shown(each, names) for each in forwarded)):
        quotes.append(Quote("forwarded", speaker("someone", "hidden"), text))
    if text := _shown(answered, names):
        quotes.insert(0, Quote("replied", speaker(_name(answered["author"]), answered["author"]["id"]), text))
    named = [each["id"] for each in (*message.get("mentions", []), answered.get("author")) if each]
    in_thread, spoken = channel["type"] in THREADS, bool(message.get("flags", 0) & VOICE)
    files = _files(message, media, spoken) + [file for each in forwarded for file in _files(each, media, False)]
    if answered and channel["type"] != DIRECT and answered["author"]["id"] != me["id"]:
        files += [file for file in _files(answered, media, False) if file.ref]
    return ChatMessage(
        channel["parent_id"] if in_thread else channel["id"],
        channel["type"] == DIRECT,
        message["id"],
        datetime.fromisoformat(message["edited_timestamp" if edited else "timestamp"]).timestamp(),
        author["id"],
        _name(author),
        re.sub(rf"^@{re.escape(whole_characters(me['username']))}\s+(?=/)", "", own),
        (*[Quote("edited")] * edited, *quotes) if own or not edited else (),
        thread=channel["id"] if in_thread else "",
        addressed=me["id"] in named or not {*own_roles}.isdisjoint(message.get("mention_roles", [])),
        bot=bool(author.get("bot") or author.get("system") or message.get("webhook_id")),
        files=() if edited else tuple(files),
        position=int(message["id"]),
        raw=whole_characters(message.get("content") or ""),
    )


def pressed(press: Json) -> ChatMessage | None:
    channel, who, command = press["channel"], press.get("member", press)["user"], press["data"]["custom_id"]
    if not command.startswith("/"):
        return None
    chat, thread = (channel["parent_id"], channel["id"]) if channel["type"] in THREADS else (channel["id"], "")
    return ChatMessage(
        chat, channel["type"] == DIRECT, press["id"], time.time(), who["id"], _name(who), command, thread=thread
    )


def _own_words(text: str) -> tuple[str, list[Quote]]:
    quotes = []

    def lift(found: re.Match[str]) -> str:
        if not found.lastindex:
            return found[0]
        quotes.append(Quote("quoted", "", (found[1] or re.sub(r"(?m)^ *> ", "", found[2] or "")).strip()))
        return ""

    return _QUOTED.sub(lift, text).strip(), quotes


def _text(message: Json, names: dict[str, str]) -> str:
    """A name is anyone's to choose, so it is kept to one line, where it can neither begin nor end a quotation."""
    names = {each["id"]: _name(each) for each in message.get("mentions", [])} | names

    def readable(found: re.Match[str]) -> str:
        return "@" + re.sub(r"[`\n]", "", names[found[1]]) if found[1] in names else found[2] or found[0]

    return whole_characters(re.sub(r"<@!?(&?[0-9]+)>|<a?(:\w+:)[0-9]+>", readable, message.get("content") or ""))


def _shown(message: Json, names: dict[str, str]) -> str:
    cards = [each.get(part) for each in message.get("embeds", []) for part in ("title", "description")]
    return whole_characters("\n".join(filter(None, [_text(message, names), *cards])))


def _files(message: Json, media: str, spoken: bool) -> list[RemoteFile]:
    attached = message.get("attachments", [])
    files = [RemoteFile(whole_characters(each["filename"]), each["url"], each["size"], spoken) for each in attached]
    for each in message.get("sticker_items", []):
        kind = STICKERS.get(each["format_type"])
        ref = f"{media}/stickers/{each['id']}.{kind}" if kind else ""
        files.append(RemoteFile(f"sticker.{kind}" if kind else "sticker", ref))
    return files + [RemoteFile("poll", "")] * bool(message.get("poll"))


def _name(user: Json) -> str:
    return whole_characters(user.get("global_name") or user["username"])
