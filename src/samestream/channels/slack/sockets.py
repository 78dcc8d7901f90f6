"""Socket Mode as one queue of frames. The library would drop a socket before it has the next, and retry for ever."""

import asyncio
from contextlib import suppress
from typing import Self, TypeAlias

import aiohttp
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from samestream.channels.adapter import ChannelError, Kind
from samestream.channels.slack.api import SILENT, WebApi
from samestream.core.text import Json, loads

PING = 10.0  # seconds of silence before a ping. Half as many more without a pong end the socket
GREETING = 15.0  # seconds in which a new socket must say hello
LOOK = 1.0
FINAL: dict[str, Kind] = {"link_disabled": "setting", "too_many_websockets": "conflict"}

Frame: TypeAlias = tuple["Socket", Json]


class Socket(SocketModeClient):
    """One socket, which is never opened again."""

    def __init__(self, web: WebApi, address: str, frames: asyncio.Queue[Frame]) -> None:
        super().__init__(web.app_token, SILENT, web.client, auto_reconnect_enabled=False, ping_interval=PING)
        self.wss_uri, self.proxy, self._frames = address, web.client.proxy, frames
        self.greeted, self.dismissed, self.reason = asyncio.Event(), asyncio.Event(), ""

    async def enqueue_message(self, message: str) -> None:
        with suppress(ValueError, TypeError):
            self._frames.put_nowait((self, frame := dict(loads(message))))
            if frame.get("type") == "disconnect":
                self.reason = str(frame.get("reason"))
                self.dismissed.set()
            self.greeted.set()
            if frame.get("type") == "interactive":
                await self.acknowledge(frame)

    async def acknowledge(self, frame: Json) -> None:
        """If the socket has gone, the envelope comes again."""
        if envelope := frame.pop("envelope_id", None):
            with suppress(OSError, aiohttp.ClientError):
                await self.send_socket_mode_response({"envelope_id": envelope})

    async def disconnect(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                await super().disconnect()  # type: ignore[no-untyped-call]


class SocketPool:
    """They are read and renewed in the background, however long the frames wait."""

    def __init__(self, web: WebApi) -> None:
        self._web = web
        self._frames: asyncio.Queue[Frame] = asyncio.Queue()
        self._lines: list[Socket] = []

    async def __aenter__(self) -> Self:
        self._keeper = asyncio.create_task(self._keep())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._keeper.cancel()
        await asyncio.gather(self._keeper, return_exceptions=True)
        await asyncio.gather(*(line.close() for line in self._lines))  # type: ignore[no-untyped-call]

    async def next(self) -> list[Frame]:
        while not (frames := self.waiting()):
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK):
                    return [await self._frames.get(), *self.waiting()]
        return frames

    def waiting(self) -> list[Frame]:
        if self._keeper.done():
            self._keeper.result()
        return [self._frames.get_nowait() for _ in range(self._frames.qsize())]

    async def _keep(self) -> None:
        """Slack gives notice before it closes a socket, and that one is still read while the next opens."""
        while True:
            self._lines.append(line := Socket(self._web, await self._web.socket_address(), self._frames))
            try:
                async with asyncio.timeout(GREETING):
                    await line.connect()  # type: ignore[no-untyped-call]
                    await line.greeted.wait()
            except TimeoutError:
                raise ChannelError("network", "Socket Mode") from None
            if len(self._lines) > 2:
                await self._lines[0].close()  # type: ignore[no-untyped-call]
                del self._lines[0]
            while not line.dismissed.is_set():
                if not await line.is_connected():
                    raise ChannelError("network", "Socket Mode")
                with suppress(TimeoutError):
                    async with asyncio.timeout(LOOK):
                        await line.dismissed.wait()
            if line.reason in FINAL:
                raise ChannelError(FINAL[line.reason], line.reason)
