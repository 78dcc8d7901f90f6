"""This module works out from Discord's permissions who can read a channel."""

from samestream.channels.discord.api import DiscordApi
from samestream.core.text import JsonObject

# Discord lists at most this many members at once.
MAX_MEMBERS = 1000
ADMINISTRATOR_BIT = 1 << 3
VIEW_CHANNEL_BIT = 1 << 10


async def find_readers(api: DiscordApi, channel_id: str) -> set[str] | None:
    """Return the ids of all who can read the channel, or None if they cannot all be known.

    Nothing here is cached, because anyone can be let in at any time.
    """
    channel = await api.get_if_visible("/channels/{id}", channel_id) or {}
    if "permission_overwrites" not in channel:
        return None
    guild = await api.get_if_visible("/guilds/{id}", channel["guild_id"])
    members = await api.get_if_visible("/guilds/{id}/members", channel["guild_id"], limit=MAX_MEMBERS)
    if not guild or not members or len(members) >= MAX_MEMBERS:
        return None
    return {member["user"]["id"] for member in members if _can_view(member, guild, channel)}


def _can_view(member: JsonObject, guild: JsonObject, channel: JsonObject) -> bool:
    """Return whether the member can read the channel.

    A channel overrides the server's permissions in three steps: for everyone, for the member's roles, and for the
    member. Within a step, allowing wins over denying. The server's owner and its administrators can read everything.
    """
    user_id = member["user"]["id"]
    # The role that everyone has bears the id of the server.
    everyone_id = guild["id"]
    role_ids = [everyone_id, *member["roles"]]
    permissions = [int(role["permissions"]) for role in guild["roles"] if role["id"] in role_ids]
    can_view = any(bits & VIEW_CHANNEL_BIT for bits in permissions)
    for step_ids in ([everyone_id], member["roles"], [user_id]):
        overwrites = [overwrite for overwrite in channel["permission_overwrites"] if overwrite["id"] in step_ids]
        if any(int(overwrite["allow"]) & VIEW_CHANNEL_BIT for overwrite in overwrites):
            can_view = True
        elif any(int(overwrite["deny"]) & VIEW_CHANNEL_BIT for overwrite in overwrites):
            can_view = False
    return can_view or user_id == guild["owner_id"] or any(bits & ADMINISTRATOR_BIT for bits in permissions)
