"""This module keeps Feishu's long connection, on which events arrive.

The SDK finds the address, and reads, joins and writes the frames. Its `start` is not used. That takes over an event
loop, retries in silence, cannot be stopped, and acknowledges as soon as a handler that cannot await has returned.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Literal, NamedTuple, NoReturn
from urllib.parse import parse_qs, urlsplit

from anyio import to_thread
from lark_channel.ws import client as sdk  # type: ignore[import-untyped]
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from samestream.channels.channel_error import ChannelError
from samestream.channels.feishu.api import FeishuApi, parse_object
from samestream.channels.feishu.messages import is_press
from samestream.core.text import JsonObject
from samestream.home.hosts_and_ports import is_loopback_url

CONNECT_TIMEOUT_SECONDS = 15
CLOSE_TIMEOUT_SECONDS = 1

# The SDK's logger prints, and the address that it would print holds a key.
sdk.logger.disabled = True


class ArrivedEvent(NamedTuple):
    """This holds an event with the frame that acknowledges it, which is sent once the event has been dealt with."""

    event: JsonObject
    acknowledgement: bytes


class OpenedSocket(NamedTuple):
    """This holds a WebSocket with the id that its pings must bear."""

    socket: ClientConnection
    service_id: int


class Socket(sdk.Client):  # type: ignore[misc]
    """This stands for one connection. It is also the SDK's event handler, and holds back the SDK's acknowledgements."""

    def __init__(self, api: FeishuApi) -> None:
        super().__init__(api.app_id, api.secret, event_handler=self, domain=api.url)
        self._api = api
        # The SDK reads this when it asks for the address.
        self._trust_env_proxy = not is_loopback_url(api.url)
        self._latest_event: JsonObject = {}
        # None marks the end of the connection.
        self._arrivals: asyncio.Queue[ArrivedEvent | None] = asyncio.Queue()

    async def listen(self, on_event: Callable[[JsonObject], Awaitable[None]]) -> NoReturn:
        """Pass each event on and then acknowledge it, until the connection ends.

        `on_event` gets an empty event as soon as the connection stands. Frames go on being read while it works.
        """
        socket, service_id = await self._open_socket()
        self._socket = socket
        reader = asyncio.create_task(self._read_frames())
        pinger = asyncio.create_task(self._send_pings(service_id))
        try:
            await on_event({})
            while arrival := await self._arrivals.get():
                await on_event(arrival.event)
                if not is_press(arrival.event):
                    await self._acknowledge(arrival.acknowledgement)
            raise ChannelError("network", f"{self._api.url}: closed with {socket.close_code}")
        finally:
            reader.cancel()
            pinger.cancel()
            await socket.close()

    async def _open_socket(self) -> OpenedSocket:
        """Ask for an address, which the SDK does with a blocking call, and connect to it."""
        try:
            find_url = partial(self._get_conn_url, timeout=CONNECT_TIMEOUT_SECONDS)
            url = await to_thread.run_sync(find_url, abandon_on_cancel=True)
            query = parse_qs(urlsplit(url).query)
            service_id = int(query[sdk.SERVICE_ID][0])
            # True means the environment's proxy.
            proxy: Literal[True] | None = None if is_loopback_url(url) else True
            socket = await connect(
                url,
                proxy=proxy,
                open_timeout=CONNECT_TIMEOUT_SECONDS,
                close_timeout=CLOSE_TIMEOUT_SECONDS,
                logger=sdk.logger,
            )
        except sdk.ClientException as error:
            raise ChannelError("setting", self._api.redact(str(error))) from None
        except InvalidStatus as error:
            raise _handshake_error(error) from None
        except Exception as error:
            # The SDK lets through whatever its own libraries raise.
            raise ChannelError("network", f"{self._api.url}: {type(error).__name__}") from None
        return OpenedSocket(socket, service_id)

    async def _read_frames(self) -> None:
        # `listen` reports the close, after the events that came before it.
        with suppress(ConnectionClosed):
            async for frame in self._socket:
                await self._handle_message(frame)
        self._arrivals.put_nowait(None)

    async def _send_pings(self, service_id: int) -> None:
        # The reader sees the close too, and passes it on.
        with suppress(ConnectionClosed):
            while True:
                await self._socket.send(sdk._new_ping_frame(service_id).SerializeToString())
                await asyncio.sleep(self._ping_interval)

    async def _acknowledge(self, acknowledgement: bytes) -> None:
        # If the connection has closed, Feishu sends this event again. Those queued behind it need not wait for that.
        with suppress(ConnectionClosed):
            await self._socket.send(acknowledgement)

    # The SDK calls the next two by name: the first with each whole event, and then the second with its acknowledgement.

    def _do_without_validation(self, event: bytes) -> JsonObject | None:
        """Note the event. A press gets an empty answer, which leaves the card as it is."""
        self._latest_event = parse_object(event)
        return {} if is_press(self._latest_event) else None

    async def _write_message(self, acknowledgement: bytes) -> None:
        """Queue the event. Only a press is acknowledged at once."""
        self._arrivals.put_nowait(ArrivedEvent(self._latest_event, acknowledgement))
        if is_press(self._latest_event):
            await self._acknowledge(acknowledgement)


def _handshake_error(error: InvalidStatus) -> ChannelError:
    """Return the error for a refused handshake. Feishu gives the reason in headers."""
    headers = error.response.headers
    if headers.get(sdk.HEADER_HANDSHAKE_AUTH_ERRCODE) == str(sdk.EXCEED_CONN_LIMIT):
        return ChannelError("conflict", str(sdk.EXCEED_CONN_LIMIT))
    is_forbidden = headers.get(sdk.HEADER_HANDSHAKE_STATUS) == str(sdk.FORBIDDEN)
    return ChannelError("setting" if is_forbidden else "network", f"HTTP {error.response.status_code}")
