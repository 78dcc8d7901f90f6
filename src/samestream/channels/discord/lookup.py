"""What a message does not say of its place, what was said there meanwhile, and who can read it."""

from samestream.channels.adapter import MissedHistory, unless_refused
from samestream.channels.discord.api import RestClient
from samestream.core.text import Json

PAGE, PAGES = 100, 10  # of the latest messages of each channel or thread
MEMBERS = 1000
VIEW, ADMINISTRATOR = 1 << 10, 1 << 3


class ChannelLookup:
    def __init__(self, rest: RestClient) -> None:
        self._rest = rest
        self._channels: dict[str, Json] = {}
        self._roles: dict[str, list[Json]] = {}

    async def channel(self, id_: str) -> Json | None:
        if id_ not in self._channels and (found := await self._rest.peek("/channels/{id}", id_)):
            self._channels[id_] = found
        return self._channels.get(id_)

    async def roles(self, guild: str, wanted: list[str]) -> list[Json]:
        if not {each["id"] for each in self._roles.get(guild, [])} >= set(wanted):
            self._roles[guild] = await self._rest.peek("/guilds/{id}/roles", guild) or []
        return self._roles.get(guild, [])

    async def history(self, missed: MissedHistory) -> list[Json]:
        places = await self._direct(missed.owner) if missed.owner else []
        groups = [found for each in missed.groups if (found := await self.channel(each))]
        threads = [await self._rest.peek("/channels/{id}/threads/archived/public", g["id"], limit=PAGE) for g in groups]
        for guild in {each["guild_id"] for each in groups if "guild_id" in each}:
            threads.append(await self._rest.peek("/guilds/{id}/threads/active", guild))
        for thread in [thread for found in threads if found for thread in found["threads"]]:
            if thread["parent_id"] in missed.groups and int(thread.get("last_message_id") or 0) > missed.after:
                places.append(thread)
        self._channels |= {each["id"]: each for each in places}
        return [message for each in places + groups for message in await self._since(each["id"], missed.after)]

    async def readers(self, chat: str) -> set[str] | None:
        """None if they cannot all be known. Nothing here is remembered, since anyone can be let in at any time."""
        channel = await self._rest.peek("/channels/{id}", chat) or {}
        if "permission_overwrites" not in channel:
            return None
        guild = await self._rest.peek("/guilds/{id}", channel["guild_id"])
        members = await self._rest.peek("/guilds/{id}/members", channel["guild_id"], limit=MEMBERS)
        if not guild or not members or len(members) >= MEMBERS:
            return None
        return {each["user"]["id"] for each in members if _can_view(each, guild, channel)}

    async def _direct(self, owner: str) -> list[Json]:
        with unless_refused():
            return [await self._rest.post("/users/@me/channels", json={"recipient_id": owner})]
        return []

    async def _since(self, channel: str, after: int) -> list[Json]:
        """From the latest backwards, so that it is the oldest that the bound leaves out."""
        found: list[Json] = []
        for pages in range(1, PAGES + 1):
            before = {"before": min(int(each["id"]) for each in found)} if found else {}
            page = await self._rest.peek("/channels/{id}/messages", channel, limit=PAGE, **before) or []
            found += [each for each in page if int(each["id"]) > after]
            if len(found) < pages * PAGE:
                break
        return found


def _can_view(member: Json, guild: Json, channel: Json) -> bool:
    """A channel overrides the server for everyone, then for roles, then for the member. At each, allowing wins."""
    user, everyone = member["user"]["id"], guild["id"]
    granted = [int(role["permissions"]) for role in guild["roles"] if role["id"] in (everyone, *member["roles"])]
    can = any(each & VIEW for each in granted)
    for ids in ([everyone], member["roles"], [user]):
        rules = [each for each in channel["permission_overwrites"] if each["id"] in ids]
        allowed, denied = (any(int(rule[way]) & VIEW for rule in rules) for way in ("allow", "deny"))
        can = allowed or (can and not denied)
    return can or user == guild["owner_id"] or any(each & ADMINISTRATOR for each in granted)
