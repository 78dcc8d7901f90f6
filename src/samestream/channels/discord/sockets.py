"""One connection at a time. The library's own loop reconnects silently and for ever, so it is not used."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

import aiohttp
import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket
from yarl import URL

from samestream.channels.adapter import ChannelError
from samestream.channels.discord.api import PATIENCE, RestClient
from samestream.core.text import Json

INTENTS = discord.Intents(guilds=True, messages=True, message_content=True)
CONTENT = "Message Content Intent"
FREE, SOON, SELDOM = 20, 5, 300  # after so many sessions in a day, the seconds between two go from this to that
FATAL = 900  # seconds before another try after a close that repeating will not cure


class Gateway:
    def __init__(self, rest: RestClient) -> None:
        self._rest, self._client = rest, discord.Client(intents=INTENTS, max_messages=None)
        self._client.http = rest
        self.events: deque[tuple[Json, bool]] = deque()  # messages not yet heard, with whether each is an update
        self.presses: deque[Json] = deque()
        self._acknowledging: set[asyncio.Task[None]] = set()
        self._session: DiscordWebSocket | None = None
        self._stirred, self._ready, self._identified = asyncio.Event(), False, -float("inf")
        self._client._connection.parsers = {  # in place of those that keep a cache of every server
            "READY": self._begin,
            "RESUMED": self._begin,
            "MESSAGE_CREATE": lambda message: self.events.append((message, False)),
            "MESSAGE_UPDATE": lambda message: self.events.append((message, True)),
            "INTERACTION_CREATE": self._press,
        }

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        """From the start of the block, every new message comes to `events`."""
        socket = await self._open()
        self._pump = asyncio.create_task(self._poll(socket))
        self._pump.add_done_callback(lambda _: self._stirred.set())
        try:
            with _explained():
                async with asyncio.timeout(PATIENCE):
                    while not self._ready:
                        await self.stirred()
            yield
        finally:
            self._session = socket if self._ready and socket.session_id else None
            for task in (tasks := [self._pump, *self._acknowledging]):
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            with suppress(TimeoutError):
                await asyncio.wait_for(socket.close(), 2)

    def confirm(self) -> None:
        """Raises what ended the connection, if it has ended."""
        if self._pump.done():
            self._pump.result()

    async def stirred(self) -> None:
        """Until the next frame, be it only the answer to a heartbeat."""
        self.confirm()
        self._stirred.clear()
        await self._stirred.wait()

    async def _open(self) -> DiscordWebSocket:
        """A session is resumed once. If that comes to nothing, the next is a new one."""
        old, self._session, self._ready = self._session, None, False
        self._client.loop = asyncio.get_running_loop()
        if old:
            how: Any = {"gateway": old.gateway, "session": old.session_id, "sequence": old.sequence, "resume": True}
        else:
            how = {"gateway": await self._allowed(), "initial": True}
        with _explained():
            return await asyncio.wait_for(DiscordWebSocket.from_client(self._client, **how), PATIENCE)

    async def _allowed(self) -> URL:
        """Discord resets the token at 1,000 new sessions in a day. Its own count also sees a loop of restarts."""
        found = await self._rest.get("/gateway/bot")
        limit = found["session_start_limit"]
        if (used := limit["total"] - limit["remaining"]) >= limit["total"] / 2:
            raise ChannelError("wait", f"IDENTIFY {used}/{limit['total']}", min(limit["reset_after"] / 1000, FATAL))
        await asyncio.sleep(max(self._identified + (SOON if used < FREE else SELDOM) - time.monotonic(), 0))
        self._identified = time.monotonic()
        return URL(found["url"])

    async def _poll(self, socket: DiscordWebSocket) -> None:
        async def noting(timeout: float | None = None) -> aiohttp.WSMessage:
            """The library answers a close before it looks at the code, which is lost if the peer has gone by then."""
            frame = await receive(timeout)
            if frame.type is aiohttp.WSMsgType.CLOSE and frame.data > 4000:
                socket._close_code = frame.data
            return frame

        receive, socket.socket.receive = socket.socket.receive, noting  # type: ignore[method-assign]
        with _explained():
            while True:
                await socket.poll_event()
                self._stirred.set()

    def _begin(self, _: Json) -> None:
        self._ready = True

    def _press(self, interaction: Json) -> None:
        if interaction["type"] == discord.InteractionType.component.value:
            self.presses.append(interaction)
            self._acknowledging.add(task := asyncio.create_task(self._rest.acknowledge(interaction)))
            task.add_done_callback(self._acknowledging.discard)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except discord.ConnectionClosed as error:
        detail = CONTENT if error.code == 4014 else f"gateway: {error.code}"
        if error.code >= 4004:
            raise ChannelError("token" if error.code == 4004 else "setting", detail, FATAL) from None
        raise ChannelError("network", detail) from None
    except (ReconnectWebSocket, aiohttp.ClientError, OSError, ValueError) as error:
        raise ChannelError("network", f"gateway: {type(error).__name__}") from None
