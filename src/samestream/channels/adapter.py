"""What a chat app's module must supply. It has the name that home/chat_apps.py gives the app, and an `adapter`."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any, Literal, NamedTuple, NoReturn, Protocol, TypeAlias

from samestream.core.channels.admission import ChatMessage, RemoteFile
from samestream.home.chat_apps import CHANNELS, ChannelConfig
from samestream.i18n import Phrase

Hear: TypeAlias = Callable[[Sequence[ChatMessage]], Awaitable[None]]
Kind: TypeAlias = Literal[
    "no_token", "no_library", "token", "setting", "network", "conflict", "wait", "doubt", "refused", "moved"
]

LONGEST_PAUSE = 60.0
SKEW = 60  # seconds by which a service's clock may differ


class ChannelError(Exception):
    """Of a send, every kind but `doubt` means that it was not delivered."""

    def __init__(self, kind: Kind, detail: str = "", wait: float = 0) -> None:
        self.kind, self.detail, self.wait = kind, detail, wait

    @property
    def words(self) -> Phrase:
        return Phrase(f"channel.{self.kind}", detail=self.detail)

    @property
    def is_lasting(self) -> bool:
        """Whether asking again will not help."""
        return self.kind in ("refused", "setting")

    def pause(self, failures: int) -> float:
        return self.wait or float(min(0.5 * 2 ** min(failures, 10), LONGEST_PAUSE))


class FormattingRefusedError(ChannelError):
    """The service refused the message's styles or links. It may still take the plain text."""


class ReplyRefusedError(ChannelError):
    """The service refused the message as a reply. It may still take it as a message of its own."""


@contextmanager
def unless_refused() -> Iterator[None]:
    try:
        yield
    except ChannelError as trouble:
        if not trouble.is_lasting:
            raise


class ChatPlace(NamedTuple):
    chat: str
    thread: str = ""
    reply_to: str = ""


class Button(NamedTuple):
    label: str
    command: str  # ASCII that begins with a slash, of at most 60 bytes


class MissedHistory(NamedTuple):
    """Where to look for what was said while nobody listened, in a service that does not keep it for the bot."""

    after: int  # a position
    owner: str | None
    groups: Sequence[str]


class Adapter(Protocol):
    """It is made of its config and its secrets, in the order of `secret_names`. It fails with `ChannelError`."""

    keyed: bool  # the service drops a second send with the same key

    async def check(self) -> str:
        """The name that people know it by there."""

    def position(self, at: float) -> int:
        """That of a message of that time, in an order across all chats. 0 if the service resends what was missed."""

    async def listen(self, hear: Hear, missed: MissedHistory) -> NoReturn:
        """For ever: first what was missed, oldest first, and then what comes.

        It acknowledges nothing until `hear` has returned, lets its errors through, never has two calls of it under
        way, and calls it once it is connected, even with nothing. Only the press of a button is acknowledged at once,
        since the service shows an error after a few seconds and does not send it again.
        """

    async def fetch(self, file: RemoteFile, most: int) -> bytes:
        """It stops reading once it has more than `most` bytes."""

    async def is_secluded(self, chat: str) -> bool:
        """Whether only the bot and one other can read that group."""

    def parts(self, text: str, markdown: bool) -> list[Any]:
        """Each can be sent alone. The same text always gives the same parts."""

    async def send(self, place: ChatPlace, part: Any, key: str, buttons: Sequence[Button] = ()) -> None:
        """A key has at most 25 characters. An empty one is none.

        Up to three buttons go with a plain part in a direct chat. A press is heard as its command, from who pressed.
        """

    async def send_file(self, place: ChatPlace, name: str, data: bytes, key: str) -> None: ...

    async def typing(self, place: ChatPlace) -> None:
        """It is called every few seconds of a turn. `reply_to` is the message that is being answered."""

    async def close(self) -> None: ...


def library(name: str) -> ModuleType:
    try:
        return import_module(f"samestream.channels.{name}.bot")
    except ModuleNotFoundError:
        raise ChannelError("no_library", CHANNELS[name].app.extra or name) from None


def adapter_for(name: str, config: ChannelConfig, secret: Callable[[str], str | None]) -> Adapter:
    for missing in [each for each in config.secret_names if not secret(each)]:
        raise ChannelError("no_token", missing)
    made: Adapter = library(name).adapter(config, *map(secret, config.secret_names))
    return made


async def bot_name(name: str, config: ChannelConfig, secret: Callable[[str], str | None]) -> str:
    adapter = adapter_for(name, config, secret)
    try:
        return await adapter.check()
    finally:
        await adapter.close()
