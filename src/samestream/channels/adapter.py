"""This module defines what the adapter of a chat app must do, and the values that it is given."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple, NoReturn, Protocol, TypeAlias

from samestream.core.channels.chat_message import ChatMessage, RemoteFile

MessageHandler: TypeAlias = Callable[[Sequence[ChatMessage]], Awaitable[None]]

# A service's clock may differ from ours by this much.
CLOCK_SKEW_SECONDS = 60


class ChatPlace(NamedTuple):
    """This says where a message goes, by the service's own ids."""

    chat: str
    thread: str = ""
    reply_to: str = ""  # This is the id of the message that is answered.


class Button(NamedTuple):
    """This stands for a command, which a press runs as if it had been typed."""

    label: str
    command: str  # It is ASCII, begins with a slash, and has at most 60 bytes.


class MissedHistory(NamedTuple):
    """This says where to look for what was said while nobody listened, if a service does not keep it for the bot."""

    after: int  # Only messages after this position are wanted. See `Adapter.position`.
    owner: str | None
    groups: Sequence[str]


class Adapter(Protocol):
    """This speaks to one chat service.

    An adapter is made from its config, followed by its secrets in the order of `secret_names`. Every failure of its
    methods is a `ChannelError`.
    """

    # The service drops a second send with the same key, so a send that is in doubt can be repeated more often.
    drops_duplicates: bool

    async def check(self) -> str:
        """Make sure that the service accepts the bot, and return the name that people know it by there."""

    def position(self, at: float) -> int:
        """Return the position of a message sent at that time. Positions order the messages of all chats.

        Return 0 if the service itself sends again what the bot missed.
        """

    async def listen(self, hear: MessageHandler, missed: MissedHistory) -> NoReturn:
        """Pass messages to `hear` for ever: first those that were missed, oldest first, and then new ones.

        - Call `hear` as soon as the connection stands, even with no messages.
        - Never have two calls of `hear` under way, and let its errors through.
        - Acknowledge nothing to the service until `hear` has returned. Only the press of a button is acknowledged at
          once, because the service shows an error after a few seconds and does not send the press again.
        """

    async def fetch(self, file: RemoteFile, max_bytes: int) -> bytes:
        """Download a file. Stop once there are more than `max_bytes`, so that the caller sees that it is too large."""

    async def is_secluded(self, chat: str) -> bool:
        """Return whether only the bot and one other account can read that group."""

    def parts(self, text: str, markdown: bool) -> list[Any]:
        """Split a text into parts that can each be sent alone.

        The same text must always give the same parts, because a delivery resumes by the number of the part.
        """

    async def send(self, place: ChatPlace, part: Any, key: str, buttons: Sequence[Button] = ()) -> None:
        """Send one part. The key has at most 25 characters and marks a repeat; an empty key means that there is none.

        Up to three buttons may go with a plain part in a direct chat. `listen` reports a press as the button's
        command, said by whoever pressed it.
        """

    async def send_file(self, place: ChatPlace, name: str, data: bytes, key: str) -> None:
        """Send a file. The key is as for `send`."""

    async def typing(self, place: ChatPlace) -> None:
        """Show that the persona is at work on the message `place.reply_to`. A turn calls this every few seconds."""

    async def close(self) -> None:
        """Release the adapter's connections."""
