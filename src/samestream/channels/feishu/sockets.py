"""The long connection.

The SDK finds the address, and reads, joins and writes the frames. Its `start` is not used: that takes over an event
loop, retries in silence, cannot be stopped, and acknowledges as soon as a handler that cannot await has returned.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Literal, NoReturn
from urllib.parse import parse_qs, urlsplit

from anyio import to_thread
from lark_channel.ws import client as sdk  # type: ignore[import-untyped]
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from samestream.channels.adapter import ChannelError
from samestream.channels.feishu.api import FeishuApi, parsed
from samestream.channels.feishu.messages import is_press
from samestream.core.text import Json
from samestream.home.addresses import is_loopback_url

TIMEOUT = 15
sdk.logger.disabled = True  # it prints, and the address that it would print holds a key


class Socket(sdk.Client):  # type: ignore[misc]
    def __init__(self, api: FeishuApi) -> None:
        super().__init__(api.app_id, api.secret, event_handler=self, domain=api.url)
        self._api, self._trust_env_proxy = api, not is_loopback_url(api.url)
        self._event: Json = {}
        self._arrived: asyncio.Queue[tuple[Json, bytes] | None] = asyncio.Queue()  # each with its acknowledgement

    async def follow(self, take: Callable[[Json], Awaitable[None]]) -> NoReturn:
        """`take` gets an empty event at once. Frames are read while it works."""
        socket, service = await self._open()
        self._socket = socket
        tasks = [asyncio.create_task(self._read(socket)), asyncio.create_task(self._ping(socket, service))]
        try:
            await take({})
            while arrived := await self._arrived.get():
                await take(arrived[0])
                if not is_press(arrived[0]):
                    await self._acknowledge(arrived[1])
            raise ChannelError("network", f"{self._api.url}: closed with {socket.close_code}")
        finally:
            for task in tasks:
                task.cancel()
            await socket.close()

    async def _open(self) -> tuple[ClientConnection, int]:
        try:
            url = await to_thread.run_sync(partial(self._get_conn_url, timeout=TIMEOUT), abandon_on_cancel=True)
            service = int(parse_qs(urlsplit(url).query)[sdk.SERVICE_ID][0])
            proxy: Literal[True] | None = None if is_loopback_url(url) else True
            return await connect(url, proxy=proxy, open_timeout=TIMEOUT, close_timeout=1, logger=sdk.logger), service
        except sdk.ClientException as error:
            raise ChannelError("setting", self._api.hidden(str(error))) from None
        except InvalidStatus as error:
            headers = error.response.headers
            if headers.get(sdk.HEADER_HANDSHAKE_AUTH_ERRCODE) == str(sdk.EXCEED_CONN_LIMIT):
                raise ChannelError("conflict", str(sdk.EXCEED_CONN_LIMIT)) from None
            forbidden = headers.get(sdk.HEADER_HANDSHAKE_STATUS) == str(sdk.FORBIDDEN)
            raise ChannelError("setting" if forbidden else "network", f"HTTP {error.response.status_code}") from None
        except Exception as error:  # the SDK lets through whatever its own libraries raise
            raise ChannelError("network", f"{self._api.url}: {type(error).__name__}") from None

    async def _read(self, socket: ClientConnection) -> None:
        with suppress(ConnectionClosed):
            async for frame in socket:
                await self._handle_message(frame)
        self._arrived.put_nowait(None)

    async def _ping(self, socket: ClientConnection, service: int) -> None:
        with suppress(ConnectionClosed):
            while True:
                await socket.send(sdk._new_ping_frame(service).SerializeToString())
                await asyncio.sleep(self._ping_interval)

    async def _acknowledge(self, acknowledgement: bytes) -> None:
        with suppress(ConnectionClosed):  # those behind it need not wait to be sent again
            await self._socket.send(acknowledgement)

    def _do_without_validation(self, event: bytes) -> Json | None:
        """The SDK calls this with each whole event, and then `_write_message` with its acknowledgement."""
        self._event = parsed(event)
        return {} if is_press(self._event) else None  # an answer that leaves the card as it is

    async def _write_message(self, acknowledgement: bytes) -> None:
        self._arrived.put_nowait((self._event, acknowledgement))
        if is_press(self._event):
            await self._acknowledge(acknowledgement)
