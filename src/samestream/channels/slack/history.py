"""This module reads what was said while no socket was open, which Slack does not keep for the bot."""

from samestream.channels.channel_error import suppress_refusal
from samestream.channels.slack.api import SlackApi
from samestream.core.text import JsonObject

# At most this many messages are looked through in a chat, and in each of their threads.
MAX_MESSAGES = 1000
# A position in Slack is a time in microseconds.
MICROSECONDS_PER_SECOND = 1_000_000


def position_of(ts: str) -> int:
    """Return the position for a `ts`, which is both a message's time and its id, or 0 if it is malformed."""
    seconds, _, fraction = ts.partition(".")
    try:
        return int(seconds + fraction.ljust(6, "0"))
    except ValueError:
        # Callers pass over a message whose position is 0.
        return 0


async def messages_after(api: SlackApi, chat: str, after: int) -> list[JsonObject]:
    """Return the messages of a chat and its threads that come after the position, each once.

    A reply is found only through the first message of its thread, so older messages are read too.
    """
    messages = await _read_messages(api, "conversations.history", channel=chat)
    thread_starts = [message for message in messages if position_of(message.get("latest_reply", "")) > after]
    for start in thread_starts:
        messages += await _read_messages(
            api, "conversations.replies", channel=chat, ts=start["ts"], oldest=_ts_of(after)
        )
    new_by_ts = {message["ts"]: message for message in messages if position_of(message.get("ts", "")) > after}
    return list(new_by_ts.values())


def _ts_of(position: int) -> str:
    seconds, microseconds = divmod(position, MICROSECONDS_PER_SECOND)
    return f"{seconds}.{microseconds:06}"


async def _read_messages(api: SlackApi, method: str, **parameters: object) -> list[JsonObject]:
    """Return the messages, or none if Slack refuses for good.

    A failure that may pass is raised. Otherwise later messages of other chats would move the position past these.
    """
    with suppress_refusal():
        return await api.fetch_pages(method, field="messages", max_items=MAX_MESSAGES, **parameters)
    return []
