"""This module defines what the adapter of a chat app must do, and the values that it is given."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any, Literal, NamedTuple, NoReturn, Protocol, TypeAlias

from samestream.core.channels.admission import ChatMessage, RemoteFile
from samestream.home.chat_apps import CHANNELS, ChannelConfig
from samestream.i18n import Phrase

MessageHandler: TypeAlias = Callable[[Sequence[ChatMessage]], Awaitable[None]]

ErrorKind: TypeAlias = Literal[
    "no_token",  # A secret that the app needs is not set.
    "no_library",  # The app's extra is not installed.
    "token",  # A secret is malformed, or the service rejects it.
    "setting",  # The bot is not set up for this at the service.
    "network",  # The request did not reach the service.
    "conflict",  # Another program is listening as the same bot.
    "wait",  # The service asks for a pause.
    "doubt",  # The request may or may not have taken effect.
    "refused",  # The service will not do this.
    "moved",  # The chat has a new id, which is the error's detail.
]

FIRST_PAUSE_SECONDS = 0.5
MAX_PAUSE_SECONDS = 60.0
MAX_DOUBLINGS = 10
# A service's clock may differ from ours by this much.
CLOCK_SKEW_SECONDS = 60


class ChannelError(Exception):
    """Reports a failure of a chat app. For a send, every kind but `doubt` means that nothing was delivered."""

    def __init__(self, kind: ErrorKind, detail: str = "", wait: float = 0) -> None:
        self.kind = kind
        self.detail = detail
        # The next try must wait this many seconds. With 0, the pause grows with the number of failures.
        self.wait = wait

    @property
    def words(self) -> Phrase:
        return Phrase(f"channel.{self.kind}", detail=self.detail)

    @property
    def is_lasting(self) -> bool:
        """Return whether the same request would only fail again."""
        return self.kind in ("refused", "setting")

    def pause_seconds(self, failures: int) -> float:
        """Return how long to wait before the next try, after so many failures in a row."""
        if self.wait:
            return self.wait
        pause = FIRST_PAUSE_SECONDS * 2 ** min(failures, MAX_DOUBLINGS)
        return float(min(pause, MAX_PAUSE_SECONDS))


class FormattingRefusedError(ChannelError):
    """The service refused the message's styles or links. It may still take the plain text."""


class ReplyRefusedError(ChannelError):
    """The service refused the message as a reply. It may still take it as a message of its own."""


@contextmanager
def suppress_refusal() -> Iterator[None]:
    """Leave the block quietly if the service refuses for good. A failure that may pass is raised."""
    try:
        yield
    except ChannelError as error:
        if not error.is_lasting:
            raise


class ChatPlace(NamedTuple):
    """Says where a message goes, by the service's own ids."""

    chat: str
    thread: str = ""
    reply_to: str = ""  # This is the id of the message that is answered.


class Button(NamedTuple):
    """Stands for a command, which a press runs as if it had been typed."""

    label: str
    command: str  # It is ASCII, begins with a slash, and has at most 60 bytes.


class MissedHistory(NamedTuple):
    """Says where to look for what was said while nobody listened, in a service that does not keep it for the bot."""

    after: int  # Only messages after this position are wanted. See `Adapter.position`.
    owner: str | None
    groups: Sequence[str]


class Adapter(Protocol):
    """Speaks to one chat service.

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


def library(name: str) -> ModuleType:
    """Import the `bot` module of a chat app. That loads the app's libraries, so it waits until the app is used."""
    try:
        return import_module(f"samestream.channels.{name}.bot")
    except ModuleNotFoundError:
        raise ChannelError("no_library", CHANNELS[name].app.extra or name) from None


def adapter_for(name: str, config: ChannelConfig, get_secret: Callable[[str], str | None]) -> Adapter:
    """Make the adapter of a chat app. This does not yet reach the service."""
    missing = [variable for variable in config.secret_names if not get_secret(variable)]
    if missing:
        raise ChannelError("no_token", missing[0])
    adapter_class = library(name).adapter
    secret_values = [get_secret(variable) for variable in config.secret_names]
    adapter: Adapter = adapter_class(config, *secret_values)
    return adapter


async def bot_name(name: str, config: ChannelConfig, get_secret: Callable[[str], str | None]) -> str:
    """Ask the service for the bot's name, which also proves that the secrets and settings work."""
    adapter = adapter_for(name, config, get_secret)
    try:
        return await adapter.check()
    finally:
        await adapter.close()
