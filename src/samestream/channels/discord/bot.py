"""The adapter: listening without a gap, and sending once without pinging anyone."""

import io
import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NoReturn

import discord
from discord.http import handle_message_parameters

from samestream.channels import http
from samestream.channels.adapter import Button, ChannelError, ChatPlace, Hear, MissedHistory, ReplyRefusedError
from samestream.channels.discord import messages
from samestream.channels.discord.api import PATIENCE, RestClient
from samestream.channels.discord.lookup import ChannelLookup
from samestream.channels.discord.sockets import CONTENT, Gateway
from samestream.core.channels import discord_markdown, styled_text
from samestream.core.channels.admission import ChatMessage, RemoteFile
from samestream.core.text import Json
from samestream.home.chat_apps import ChannelConfig
from samestream.home.http import client_for

ROW, BUTTON, GREY = 1, 2, 2
LONGEST, LARGEST = 2000, 10 * 2**20


class Discord:
    keyed = True

    def __init__(self, config: ChannelConfig, token: str) -> None:
        self._config, self._rest = config, RestClient(config, token)
        self._gateway, self._lookup = Gateway(self._rest), ChannelLookup(self._rest)
        self._media = (config.base_url or "https://media.discordapp.net").rstrip("/")
        self._me: Json = {}

    async def check(self) -> str:
        self._me = await self._rest.get("/users/@me")
        flags = discord.ApplicationFlags._from_value((await self._rest.get("/applications/@me")).get("flags", 0))
        if not (flags.gateway_message_content or flags.gateway_message_content_limited):
            raise ChannelError("setting", CONTENT)
        if self._config.own_groups and not (flags.gateway_guild_members or flags.gateway_guild_members_limited):
            raise ChannelError("setting", "own_groups: Server Members Intent")
        return f"@{self._me['username']}"

    def position(self, at: float) -> int:
        return max(int(at * 1000) - discord.utils.DISCORD_EPOCH, 0) << 22

    async def listen(self, hear: Hear, missed: MissedHistory) -> NoReturn:
        """What comes while history is read is merged with it, or a later message could be heard before an earlier."""
        await self.check()
        events, presses = self._gateway.events, self._gateway.presses
        async with self._gateway.connected():
            history = await self._lookup.history(missed)
            while True:
                self._gateway.confirm()
                taken, pressed = list(events), list(presses)
                new = {int(each["id"]): each for each in [each for each, update in taken if not update] + history}
                said = [(new[id_], False) for id_ in sorted(new)]
                said += [(each, True) for each, update in taken if update and self._is_edit(each, missed.after)]
                batch = [await self._read(*each) for each in said] + [messages.pressed(each) for each in pressed]
                await hear([heard for heard in batch if heard])
                for _ in taken:
                    events.popleft()
                for _ in pressed:
                    presses.popleft()
                history = []
                if not (events or presses):
                    await self._gateway.stirred()

    async def fetch(self, file: RemoteFile, most: int) -> bytes:
        """The address is signed, so it is asked for without the token."""
        with http.explained("CDN"):
            async with client_for(file.ref, PATIENCE) as client:
                return await http.download(client, file.ref, most)

    async def is_secluded(self, chat: str) -> bool:
        self._me = self._me or await self._rest.get("/users/@me")
        readers = await self._lookup.readers(chat)
        return readers is not None and len(readers - {self._me["id"]}) <= 1

    def parts(self, text: str, markdown: bool) -> list[str]:
        return list(
            discord_markdown.pieces(
                styled_text.rendered(text) if markdown else styled_text.StyledText(text, []), LONGEST
            )
        )

    async def send(self, place: ChatPlace, part: str, key: str, buttons: Sequence[Button] = ()) -> None:
        try:
            await self._post(place, key, part, buttons=buttons)
        except ReplyRefusedError:
            if not place.reply_to:
                raise
            await self.send(place._replace(reply_to=""), part, key, buttons)

    async def send_file(self, place: ChatPlace, name: str, data: bytes, key: str) -> None:
        if len(data) > LARGEST:
            raise ChannelError("refused", f"{name} > 10 MiB")
        file = discord.File(io.BytesIO(data), name)
        await self._post(place._replace(reply_to=""), key, "", file)

    async def typing(self, place: ChatPlace) -> None:
        await self._rest.post("/channels/{id}/typing", place.thread or place.chat)

    async def close(self) -> None:
        await self._rest.close()

    def _is_edit(self, message: Json, after: int) -> bool:
        """A link's preview or a pin is an update too, and bears the time of the last edit if there was one."""
        at = message.get("edited_timestamp")
        return bool(at and "author" in message and self.position(datetime.fromisoformat(at).timestamp()) >= after)

    async def _read(self, message: Json, edited: bool) -> ChatMessage | None:
        if message.get("type") not in messages.SAID or message["author"]["id"] == self._me["id"]:
            return None
        if not (channel := await self._lookup.channel(message["channel_id"])):
            return None
        guild = channel.get("guild_id")
        roles = await self._lookup.roles(guild, message.get("mention_roles", [])) if guild else []
        return messages.read(message, edited, channel, roles, self._me, self._media)

    async def _post(
        self, place: ChatPlace, nonce: str, text: str, *files: discord.File, buttons: Sequence[Button] = ()
    ) -> None:
        answers: Any = {"message_id": place.reply_to, "fail_if_not_exists": False}
        with handle_message_parameters(
            text,
            nonce=nonce or secrets.token_hex(12),  # the library repeats a send by itself
            files=files or discord.utils.MISSING,
            flags=discord.MessageFlags(suppress_embeds=True),
            allowed_mentions=discord.AllowedMentions.none(),
            mention_author=False,
            message_reference=answers if place.reply_to else discord.utils.MISSING,
        ) as message:
            if buttons and message.payload:
                row = [{"type": BUTTON, "style": GREY, "label": b.label, "custom_id": b.command} for b in buttons]
                message.payload["components"] = [{"type": ROW, "components": row}]
            await self._rest.send_message(place.thread or place.chat, params=message)


adapter = Discord
