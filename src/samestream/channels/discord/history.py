"""This module reads what was said while the bot was not connected, which Discord does not keep for it."""

from samestream.channels.adapter import MissedHistory
from samestream.channels.channel_error import suppress_refusal
from samestream.channels.discord.api import DiscordApi
from samestream.channels.discord.lookup import ChannelLookup
from samestream.core.text import JsonObject

PAGE_SIZE = 100
# At most this many pages are read of each channel or thread.
MAX_PAGES = 10


class HistoryReader:
    """This reads the owner's direct chat, the admitted channels and their threads."""

    def __init__(self, api: DiscordApi, lookup: ChannelLookup) -> None:
        self._api = api
        self._lookup = lookup

    async def read(self, missed: MissedHistory) -> list[JsonObject]:
        """Return the messages that were missed, in no particular order."""
        direct_chats = await self._open_direct_chat(missed.owner) if missed.owner else []
        groups = []
        for group_id in missed.groups:
            group = await self._lookup.find_channel(group_id)
            if group:
                groups.append(group)
        threads = await self._threads_with_news(groups, missed)
        self._lookup.remember_channels(direct_chats + threads)

        messages = []
        for channel in direct_chats + threads + groups:
            messages += await self._messages_after(channel["id"], missed.after)
        return messages

    async def _open_direct_chat(self, owner: str) -> list[JsonObject]:
        """Return a list of the owner's direct chat, which is empty if Discord will not open one."""
        with suppress_refusal():
            return [await self._api.post("/users/@me/channels", json={"recipient_id": owner})]
        return []

    async def _threads_with_news(self, groups: list[JsonObject], missed: MissedHistory) -> list[JsonObject]:
        """Return the groups' threads in which something was missed.

        Discord lists archived threads by channel, and active ones only for a whole server.
        """
        listings = []
        for group in groups:
            path = "/channels/{id}/threads/archived/public"
            listings.append(await self._api.get_if_visible(path, group["id"], limit=PAGE_SIZE))
        for guild_id in {group["guild_id"] for group in groups if "guild_id" in group}:
            listings.append(await self._api.get_if_visible("/guilds/{id}/threads/active", guild_id))

        threads = []
        for listing in listings:
            if listing:
                threads += [thread for thread in listing["threads"] if _has_news(thread, missed)]
        return threads

    async def _messages_after(self, channel_id: str, after: int) -> list[JsonObject]:
        """Read from the latest message backwards, so that it is the oldest that the limit leaves out."""
        messages: list[JsonObject] = []
        for pages_read in range(1, MAX_PAGES + 1):
            query = {"limit": PAGE_SIZE}
            if messages:
                query["before"] = min(int(message["id"]) for message in messages)
            page = await self._api.get_if_visible("/channels/{id}/messages", channel_id, **query) or []
            messages += [message for message in page if int(message["id"]) > after]
            if len(messages) < pages_read * PAGE_SIZE:
                break
        return messages


def _has_news(thread: JsonObject, missed: MissedHistory) -> bool:
    return thread["parent_id"] in missed.groups and int(thread.get("last_message_id") or 0) > missed.after
