"""This module holds the adapter for Discord."""

import io
import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NoReturn

import discord
from discord.http import handle_message_parameters

from samestream.channels import http
from samestream.channels.adapter import Button, ChatPlace, MessageHandler, MissedHistory
from samestream.channels.channel_error import ChannelError, ReplyRefusedError
from samestream.channels.discord import markup
from samestream.channels.discord.api import REQUEST_TIMEOUT_SECONDS, DiscordApi
from samestream.channels.discord.history import HistoryReader
from samestream.channels.discord.lookup import ChannelLookup
from samestream.channels.discord.messages import EventParser, parse_press
from samestream.channels.discord.permissions import find_readers
from samestream.channels.discord.sockets import CONTENT_INTENT_NAME, Gateway, MessageEvent
from samestream.core.channels.chat_message import ChatMessage, RemoteFile
from samestream.core.text import JsonObject
from samestream.home.channel_config import ChannelConfig
from samestream.home.http_client import client_for

MAX_FILE_BYTES = 10 * 2**20
# An id holds the milliseconds since Discord's epoch, shifted left by this many bits.
ID_TIME_SHIFT_BITS = 22
NONCE_BYTES = 12


class Discord:
    """This follows `Adapter` for Discord."""

    drops_duplicates = True

    def __init__(self, config: ChannelConfig, token: str) -> None:
        self._config = config
        self._api = DiscordApi(config, token)
        self._gateway = Gateway(self._api)
        lookup = ChannelLookup(self._api)
        self._history = HistoryReader(self._api, lookup)
        self._parser = EventParser(lookup, config.base_url)
        self._bot_user: JsonObject = {}

    async def check(self) -> str:
        """Return the bot's name, if the intents that the config needs are turned on."""
        self._bot_user = await self._api.get("/users/@me")
        application = await self._api.get("/applications/@me")
        flags = discord.ApplicationFlags._from_value(application.get("flags", 0))
        if not (flags.gateway_message_content or flags.gateway_message_content_limited):
            raise ChannelError("setting", CONTENT_INTENT_NAME)
        may_list_members = flags.gateway_guild_members or flags.gateway_guild_members_limited
        if self._config.own_groups and not may_list_members:
            raise ChannelError("setting", "own_groups: Server Members Intent")
        return f"@{self._bot_user['username']}"

    def position(self, at: float) -> int:
        """Return the lowest id that a message of that time can have."""
        milliseconds = max(int(at * 1000) - discord.utils.DISCORD_EPOCH, 0)
        return milliseconds << ID_TIME_SHIFT_BITS

    async def listen(self, hear: MessageHandler, missed: MissedHistory) -> NoReturn:
        """Connect first and read the history then, so that no message falls between the two."""
        await self.check()
        gateway = self._gateway
        async with gateway.connect():
            history = await self._history.read(missed)
            while True:
                # After a dropped connection, the history could move the position past messages that never arrived.
                gateway.raise_if_ended()
                events = list(gateway.events)
                presses = list(gateway.presses)
                await hear(await self._parse_batch(history, events, presses, missed.after))
                gateway.discard_oldest(len(events), len(presses))
                history = []
                if not gateway.events and not gateway.presses:
                    await gateway.wait_for_frame()

    async def fetch(self, file: RemoteFile, max_bytes: int) -> bytes:
        """Download a file. Its address is signed, so the token is not sent."""
        with http.as_channel_errors("CDN"):
            async with client_for(file.ref, REQUEST_TIMEOUT_SECONDS) as client:
                return await http.download(client, file.ref, max_bytes)

    async def is_secluded(self, chat: str) -> bool:
        """Return whether at most one account besides the bot has the permission to read the channel."""
        if not self._bot_user:
            self._bot_user = await self._api.get("/users/@me")
        readers = await find_readers(self._api, chat)
        if readers is None:
            return False
        other_readers = readers - {self._bot_user["id"]}
        return len(other_readers) <= 1

    def parts(self, text: str, markdown: bool) -> list[str]:
        return markup.split_reply(text, markdown)

    async def send(self, place: ChatPlace, part: str, key: str, buttons: Sequence[Button] = ()) -> None:
        """Send the part, and send it as a message of its own if Discord refuses it as a reply."""
        try:
            await self._post_message(place, key, text=part, buttons=buttons)
        except ReplyRefusedError:
            if not place.reply_to:
                raise
            await self._post_message(place._replace(reply_to=""), key, text=part, buttons=buttons)

    async def send_file(self, place: ChatPlace, name: str, data: bytes, key: str) -> None:
        """Send a file, unless it is larger than Discord allows."""
        if len(data) > MAX_FILE_BYTES:
            raise ChannelError("refused", f"{name} > 10 MiB")
        file = discord.File(io.BytesIO(data), name)
        await self._post_message(place._replace(reply_to=""), key, files=[file])

    async def typing(self, place: ChatPlace) -> None:
        await self._api.post("/channels/{id}/typing", place.thread or place.chat)

    async def close(self) -> None:
        await self._api.close()

    async def _parse_batch(
        self, history: list[JsonObject], events: list[MessageEvent], presses: list[JsonObject], after: int
    ) -> list[ChatMessage]:
        """Return the new messages, oldest first, then the edits, and then the presses.

        What came while the history was read is merged with it, or a later message could be heard before an earlier.
        """
        created = [event.message for event in events if not event.is_update]
        new_by_id = {int(message["id"]): message for message in created + history}
        edits = [event.message for event in events if event.is_update and self._is_new_edit(event.message, after)]
        parsed = []
        for message_id in sorted(new_by_id):
            parsed.append(await self._parser.parse_message(new_by_id[message_id], self._bot_user, is_edit=False))
        for message in edits:
            parsed.append(await self._parser.parse_message(message, self._bot_user, is_edit=True))
        parsed += [parse_press(press) for press in presses]
        return [message for message in parsed if message]

    def _is_new_edit(self, message: JsonObject, after: int) -> bool:
        """Return whether an update is an edit made since that position.

        A link's preview or a pin is an update too, and bears the time of the last edit if there ever was one.
        """
        edited_at = message.get("edited_timestamp")
        if not edited_at or "author" not in message:
            return False
        return self.position(datetime.fromisoformat(edited_at).timestamp()) >= after

    async def _post_message(
        self,
        place: ChatPlace,
        key: str,
        *,
        text: str = "",
        files: Sequence[discord.File] = (),
        buttons: Sequence[Button] = (),
    ) -> None:
        """Post a message that notifies nobody and shows no link preview."""
        reference: Any = discord.utils.MISSING
        if place.reply_to:
            reference = {"message_id": place.reply_to, "fail_if_not_exists": False}
        with handle_message_parameters(
            text,
            # The library repeats a send by itself, so even a message with no key needs a nonce.
            nonce=key or secrets.token_hex(NONCE_BYTES),
            files=files or discord.utils.MISSING,
            flags=discord.MessageFlags(suppress_embeds=True),
            allowed_mentions=discord.AllowedMentions.none(),
            mention_author=False,
            message_reference=reference,
        ) as parameters:
            if buttons and parameters.payload:
                parameters.payload["components"] = [markup.button_row(buttons)]
            await self._api.send_message(place.thread or place.chat, params=parameters)


adapter = Discord
