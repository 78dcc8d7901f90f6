"""This module looks up Discord's channels and roles, which a message names only by their ids."""

from samestream.channels.discord.api import DiscordApi
from samestream.core.text import JsonObject


class ChannelLookup:
    """This fetches channels and roles when they are first needed, and remembers them. A thread is a channel too."""

    def __init__(self, api: DiscordApi) -> None:
        self._api = api
        self._channels: dict[str, JsonObject] = {}
        self._roles_by_guild: dict[str, list[JsonObject]] = {}

    async def find_channel(self, channel_id: str) -> JsonObject | None:
        """Return the channel, or None if the bot cannot see it."""
        if channel_id not in self._channels:
            channel = await self._api.get_if_visible("/channels/{id}", channel_id)
            if channel:
                self._channels[channel_id] = channel
        return self._channels.get(channel_id)

    def remember_channels(self, channels: list[JsonObject]) -> None:
        for channel in channels:
            self._channels[channel["id"]] = channel

    async def find_roles(self, guild_id: str, needed_ids: list[str]) -> list[JsonObject]:
        """Return the known roles of a server. Fetch them anew only if a needed one is not among them."""
        known_ids = {role["id"] for role in self._roles_by_guild.get(guild_id, [])}
        if not known_ids.issuperset(needed_ids):
            self._roles_by_guild[guild_id] = await self._api.get_if_visible("/guilds/{id}/roles", guild_id) or []
        return self._roles_by_guild.get(guild_id, [])
