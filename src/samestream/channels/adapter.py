"""What a chat service's module must supply. It is named as its table under [channels], and has an `adapter`."""

from collections.abc import Awaitable, Callable, Sequence
from importlib import import_module
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from samestream.core.chats import Heard
from samestream.home.config import ChannelConfig
from samestream.words import Words

Hear: TypeAlias = Callable[[Sequence[Heard], bool], Awaitable[None]]  # with whether the service has no more
Kind: TypeAlias = Literal["no_token", "token", "network", "conflict", "wait", "doubt", "refused", "moved"]

LONGEST_PAUSE = 60.0


class Trouble(Exception):
    """Of a send, every kind but `doubt` means that it was not delivered."""

    def __init__(self, kind: Kind, detail: str = "", wait: float = 0) -> None:
        self.kind, self.detail, self.wait = kind, detail, wait

    @property
    def words(self) -> Words:
        return Words(f"channel.{self.kind}", detail=self.detail)

    def pause(self, failures: int) -> float:
        return self.wait or float(min(0.5 * 2 ** min(failures, 10), LONGEST_PAUSE))


class Place(NamedTuple):
    chat: str
    thread: str = ""
    reply_to: str = ""


class Adapter(Protocol):
    keyed: bool  # the service drops a second send with the same key

    async def check(self) -> str:
        """The name that people know it by there."""

    async def listen(self, hear: Hear) -> None:
        """For ever. It acknowledges nothing until `hear` has returned, and calls that at once when it has caught up."""

    def parts(self, text: str, markdown: bool) -> list[Any]:
        """Each can be sent alone. The same text always gives the same parts."""

    async def send(self, place: Place, part: Any, key: str) -> None: ...

    async def typing(self, place: Place) -> None: ...

    async def close(self) -> None: ...


def adapter_for(name: str, config: ChannelConfig, token: str | None) -> Adapter:
    if not token:
        raise Trouble("no_token", config.token_env)
    made: Adapter = import_module(f"samestream.channels.{name}").adapter(config, token)
    return made


async def bot_name(name: str, config: ChannelConfig, token: str | None) -> str:
    adapter = adapter_for(name, config, token)
    try:
        return await adapter.check()
    finally:
        await adapter.close()
