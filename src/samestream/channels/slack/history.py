"""What was said while no socket was open, which Slack does not keep for the bot."""

from contextlib import suppress

from samestream.channels.adapter import unless_refused
from samestream.channels.slack.api import WebApi
from samestream.core.text import Json

MOST = 1000  # messages that are looked through in a chat, and in each of their threads


def position(ts: str) -> int:
    with suppress(ValueError):
        seconds, _, fraction = ts.partition(".")
        return int(seconds + fraction.ljust(6, "0"))
    return 0


async def since(web: WebApi, chat: str, after: int) -> list[Json]:
    """A reply is found only through its thread's first message, so older messages are read too."""
    found = await _read(web, "conversations.history", channel=chat)
    for first in [each for each in found if position(each.get("latest_reply", "")) > after]:
        oldest = f"{after // 1_000_000}.{after % 1_000_000:06}"
        found += await _read(web, "conversations.replies", channel=chat, ts=first["ts"], oldest=oldest)
    return list({each["ts"]: each for each in found if position(each.get("ts", "")) > after}.values())


async def _read(web: WebApi, method: str, **given: object) -> list[Json]:
    """A passing failure is raised, or later messages of other chats would move the position past these."""
    with unless_refused():
        return await web.pages(method, "messages", MOST, **given)
    return []
