"""Telegram's Bot API, by long polling, so no public address is needed."""

import re
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NoReturn

import httpx2
from msgspec.structs import replace

from samestream.channels import http
from samestream.channels.adapter import Button, ChannelError, ChatPlace, FormattingRefusedError, Hear, MissedHistory
from samestream.core.channels import styled_text
from samestream.core.channels.admission import ChatMessage, RemoteFile, speaker
from samestream.core.channels.styled_text import Span, StyledText, units
from samestream.core.entries import Quote
from samestream.core.text import Json, loads, whole_characters
from samestream.home.chat_apps import ChannelConfig
from samestream.home.http import client_for

LONGEST, MOST_ENTITIES, POLL = 4096, 100, 25
FILES = {
    "photo": "photo.jpg", "animation": "animation.mp4", "document": "file", "voice": "voice.ogg", "audio": "audio",
    "video": "video.mp4", "video_note": "video.mp4", "sticker": "sticker.webp",
}  # fmt: skip
UPDATES = ("message", "edited_message", "callback_query")
NO_FILES = ("venue", "location", "contact", "poll", "dice", "story")
_NAME = r"https?://\S+|(?<![A-Za-z0-9_])(@[A-Za-z0-9_]{3,})"


class Telegram:
    keyed = False

    def __init__(self, config: ChannelConfig, token: str) -> None:
        if not re.fullmatch(r"[0-9]+:[\w-]+", token, re.ASCII):
            raise ChannelError("token", config.token_env)
        self._url, self._token = (config.base_url or "https://api.telegram.org").rstrip("/"), token
        self._client: httpx2.AsyncClient | None = None
        self._me: Json = {}
        self._albums: deque[str] = deque(maxlen=100)  # that were addressed to the bot

    async def check(self) -> str:
        self._me = await self._call("getMe")
        return f"@{self._me.get('username')}"

    def position(self, at: float) -> int:
        return 0

    async def listen(self, hear: Hear, missed: MissedHistory) -> NoReturn:
        """An offset acknowledges for good. After a quiet week ids start anywhere, so each is sent only once."""
        await self.check()
        offset, wait = None, 0
        while True:
            updates = await self._call("getUpdates", offset=offset, timeout=wait, allowed_updates=UPDATES)
            for press in filter(None, (update.get("callback_query") for update in updates)):
                with suppress(ChannelError):  # one that has waited is too old to answer, and still counts
                    await self._call("answerCallbackQuery", callback_query_id=press["id"])
            await hear([heard for update in updates for heard in self._read(update)])
            offset, wait = (updates[-1]["update_id"] + 1, 0) if updates else (None, POLL)

    async def fetch(self, file: RemoteFile, most: int) -> bytes:
        path = (await self._call("getFile", file_id=file.ref)).get("file_path")
        with http.explained(self._url):
            return await http.download(self._http(), f"{self._url}/file/bot{self._token}/{path}", most)

    async def is_secluded(self, chat: str) -> bool:
        try:
            is_public = not {"username", "linked_chat_id"}.isdisjoint(await self._call("getChat", chat_id=int(chat)))
            return not is_public and await self._call("getChatMemberCount", chat_id=int(chat)) <= 2
        except ChannelError as trouble:
            if trouble.kind not in ("refused", "moved"):
                raise
            return trouble.kind == "moved" and await self.is_secluded(trouble.detail)

    def parts(self, text: str, markdown: bool) -> list[StyledText]:
        whole = styled_text.rendered(text) if markdown else StyledText(text, [])
        return styled_text.split(_quiet(whole), LONGEST, MOST_ENTITIES)

    async def send(self, place: ChatPlace, part: StyledText, key: str, buttons: Sequence[Button] = ()) -> None:
        answers = place.reply_to and {"message_id": int(place.reply_to), "allow_sending_without_reply": True}
        more = {"reply_parameters": answers or None, "link_preview_options": {"is_disabled": True}} | _where(place)
        if buttons:
            more["reply_markup"] = {
                "inline_keyboard": [[{"text": b.label, "callback_data": b.command} for b in buttons]]
            }
        try:
            await self._call("sendMessage", **_message(part), **more)
        except FormattingRefusedError:
            await self._call("sendMessage", **_message(_quiet(StyledText(part.text, []))), **more)

    async def send_file(self, place: ChatPlace, name: str, data: bytes, key: str) -> None:
        await self._call("sendDocument", {"document": (name, data)}, **_where(place))

    async def typing(self, place: ChatPlace) -> None:
        await self._call("sendChatAction", action="typing", **_where(place))

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    def _http(self) -> httpx2.AsyncClient:
        self._client = self._client or client_for(self._url, POLL + 10)
        return self._client

    async def _call(self, method: str, files: Json | None = None, /, **given: object) -> Any:
        given = {name: value for name, value in given.items() if value is not None}
        with http.explained(self._url):
            body: Json = {"data": given, "files": files} if files else {"json": given}
            response = await self._http().post(f"{self._url}/bot{self._token}/{method}", **body)
        answer: Json = {}
        with suppress(ValueError, TypeError, RecursionError):
            answer = dict(loads(response.content))
        if answer.get("ok") and "result" in answer:
            return answer["result"]
        status, more = response.status_code, answer.get("parameters") or {}
        detail = str(answer.get("description") or f"HTTP {status}").replace(self._token, "[secret]")[:200]
        if moved := more.get("migrate_to_chat_id"):
            raise ChannelError("moved", str(moved))
        if status == 429:
            raise ChannelError("wait", detail, float(more.get("retry_after") or 1))
        kind: Any = {401: "token", 404: "token", 409: "conflict", 400: "refused", 403: "refused"}.get(status, "doubt")
        if kind == "refused" and re.search("entit|URL", detail):
            raise FormattingRefusedError(kind, detail)
        raise ChannelError(kind, detail)

    def _read(self, update: Json) -> Iterator[ChatMessage]:
        yield from _pressed(update.get("callback_query") or {})
        message = update.get("message") or update.get("edited_message")
        if not message or "date" not in message or not (sender := message.get("from")):
            return
        chat, edited = message["chat"], "edited_message" in update
        heard = ChatMessage(
            str(chat["id"]),
            chat["type"] == "private",
            str(message["message_id"]),
            message.get("edit_date") or message["date"],
            str(sender["id"]),
            _name(sender),
            thread=_thread(message),
            bot=bool(sender.get("is_bot")),
            first_at=message["date"],
        )
        for member in message.get("new_chat_members", []):
            if member["id"] != self._me["id"]:
                yield replace(heard, sender=str(member["id"]), joined=True)
        if old := message.get("migrate_from_chat_id"):
            yield replace(heard, chat=str(old), moved_to=heard.chat)
        own, quotes = _own_words(message)
        answered = message.get("reply_to_message") or {}
        answered = {} if "forum_topic_created" in answered else answered  # which all of a topic's messages answer
        if said := (message.get("quote") or {}).get("text") or _text(answered):
            quotes.insert(0, Quote("replied", _author(answered), whole_characters(said)))
        mention = re.compile(
            rf"(?i)(?:(?<!\w)|(?<=^/)\b|(?<=[a-z])(?=@))@{re.escape(self._me['username'])}(?![a-z0-9_])"
        )
        named = any(each.get("user", {}).get("id") == self._me["id"] for each in message.get("entities", []))
        addressed = bool(mention.search(own)) or named or answered.get("from", {}).get("id") == self._me["id"]
        files, album = _files(message), message.get("media_group_id")
        if album and (addressed := addressed or album in self._albums):  # only its first picture has the caption
            self._albums.append(album)
        if not heard.direct and answered.get("from", {}).get("id") != self._me["id"]:
            files += tuple(replace(file, voice=False) for file in _files(answered) if file.ref)
        yield replace(
            heard,
            text=mention.sub("", own, count=1).strip() if own.startswith("/") else own,
            quotes=(*[Quote("edited")] * (edited and bool(own)), *quotes) if own or not edited else (),
            addressed=addressed,
            files=() if edited else files,
            moved_to=str(message.get("migrate_to_chat_id", "")),
        )


adapter = Telegram


def _pressed(press: Json) -> Iterator[ChatMessage]:
    if (message := press.get("message")) and (command := press.get("data", "")).startswith("/"):
        chat, who = message["chat"], press["from"]
        heard = ChatMessage(
            str(chat["id"]), chat["type"] == "private", f"press-{press['id']}", time.time(), str(who["id"])
        )
        yield replace(heard, name=_name(who), text=whole_characters(command), thread=_thread(message))


def _thread(message: Json) -> str:
    return str(message.get("message_thread_id", "")) if message.get("is_topic_message") else ""


def _own_words(message: Json) -> tuple[str, list[Quote]]:
    """What was forwarded, written by an inline bot or set as a quotation is not the sender's."""
    text = _text(message)
    marks = message.get("entities") or message.get("caption_entities") or []
    links = "".join(f"\n{whole_characters(each['url'])}" for each in marks if each.get("url"))
    if "forward_origin" in message or "via_bot" in message:
        return "", [Quote("forwarded", _author(message), text + links)] * bool(text)
    wide, quotes = text.encode("utf-16-le"), []
    for each in sorted((m for m in marks if m["type"].endswith("blockquote")), key=lambda m: -m["offset"]):
        start, end = each["offset"] * 2, (each["offset"] + each["length"]) * 2
        quotes.append(Quote("quoted", "", wide[start:end].decode("utf-16-le", "replace")))
        wide = wide[:start] + wide[end:]
    return wide.decode("utf-16-le", "replace").strip() + links, quotes[::-1]


def _files(message: Json) -> tuple[RemoteFile, ...]:
    """A photo comes in several sizes, the largest last."""
    for kind in [kind for kind in FILES if kind in message]:
        file = message[kind][-1] if kind == "photo" else message[kind]
        name, spoken = (
            whole_characters(file.get("file_name") or FILES[kind]),
            {"forward_origin", "via_bot"}.isdisjoint(message),
        )
        return (RemoteFile(name, file["file_id"], file.get("file_size", 0), kind == "voice" and spoken),)
    return tuple(RemoteFile(kind, "") for kind in NO_FILES if kind in message)[:1]


def _author(message: Json) -> str:
    """With the id, since anyone can take any name."""
    origin = message.get("forward_origin") or {"sender_user": message.get("via_bot") or message.get("from")}
    who = origin.get("sender_user") or origin.get("chat") or origin.get("sender_chat") or {}
    return speaker(whole_characters(origin.get("sender_user_name", "")) or _name(who), str(who.get("id", "hidden")))


def _text(message: Json) -> str:
    return whole_characters(message.get("text") or message.get("caption") or "")


def _name(who: Json) -> str:
    return whole_characters(who.get("title") or f"{who.get('first_name', '')} {who.get('last_name', '')}".strip())


def _where(place: ChatPlace) -> Json:
    return {"chat_id": int(place.chat), "message_thread_id": int(place.thread) if place.thread else None}


def _quiet(whole: StyledText) -> StyledText:
    """Telegram notifies whoever is named with an @, unless that is set as code."""
    code = [span for span in whole.spans if span.style in ("code", "pre")]
    names = [Span("code", *each.span(1)) for each in re.finditer(_NAME, whole.text) if each[1]]
    return StyledText(whole.text, whole.spans + [n for n in names if not any(s.start <= n.start < s.end for s in code)])


def _message(part: StyledText) -> Json:
    entities = []
    for span in part.spans:
        offset, length = units(part.text[: span.start]), units(part.text[span.start : span.end])
        detail = {"url" if span.style == "text_link" else "language": span.detail} if span.detail else {}
        entities.append({"type": span.style, "offset": offset, "length": length, **detail})
    return {"text": part.text, "entities": entities}
