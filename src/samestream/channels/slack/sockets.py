"""This module keeps Slack's Socket Mode connected, and puts the frames of all its sockets in one queue.

The library's own reconnection is not used. It would drop a socket before it has the next, and retry for ever.
"""

import asyncio
from contextlib import suppress
from typing import NamedTuple, Self

import aiohttp
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from samestream.channels.channel_error import ChannelError, ErrorKind
from samestream.channels.slack.api import SILENT_LOGGER, SlackApi
from samestream.core.text import JsonObject, parse_json

# A socket is pinged after this many seconds of silence. It ends after half as many more without a pong.
PING_SECONDS = 10.0
# A new socket must say hello within this many seconds.
GREETING_TIMEOUT_SECONDS = 15.0
# Whoever waits checks this often, in seconds, whether the connection has failed.
CHECK_SECONDS = 1.0
CLOSE_TIMEOUT_SECONDS = 1
# The socket that Slack has last dismissed stays open beside the current one.
MAX_OPEN_SOCKETS = 2
# A new socket does not help if Slack dismisses one for these reasons.
KIND_BY_FINAL_REASON: dict[str, ErrorKind] = {"link_disabled": "setting", "too_many_websockets": "conflict"}


class Frame(NamedTuple):
    """This holds a frame with the socket that it came on, which is where it must be acknowledged."""

    socket: "Socket"
    body: JsonObject


class Socket(SocketModeClient):
    """This stands for one socket, which is never opened again once it has closed."""

    def __init__(self, api: SlackApi, url: str, frames: asyncio.Queue[Frame]) -> None:
        super().__init__(
            api.app_token, SILENT_LOGGER, api.client, auto_reconnect_enabled=False, ping_interval=PING_SECONDS
        )
        self.wss_uri = url
        self.proxy = api.client.proxy
        self._frames = frames
        # This is set by the first frame.
        self.greeted = asyncio.Event()
        # This is set when Slack gives notice that it will close the socket.
        self.dismissed = asyncio.Event()
        self.dismissal_reason = ""

    async def enqueue_message(self, message: str) -> None:
        """Queue a frame. The library calls this for each, and only a press is acknowledged at once."""
        # A frame that is not a JSON object says nothing, and has no id to acknowledge.
        with suppress(ValueError, TypeError):
            body = dict(parse_json(message))
            self._frames.put_nowait(Frame(self, body))
            if body.get("type") == "disconnect":
                self.dismissal_reason = str(body.get("reason"))
                self.dismissed.set()
            self.greeted.set()
            if body.get("type") == "interactive":
                await self.acknowledge(body)

    async def acknowledge(self, body: JsonObject) -> None:
        """Acknowledge a frame. Its id is taken out of it, so that a second call does nothing."""
        envelope_id = body.pop("envelope_id", None)
        if not envelope_id:
            return
        # If the socket has gone, Slack sends the frame again.
        with suppress(OSError, aiohttp.ClientError):
            await self.send_socket_mode_response({"envelope_id": envelope_id})

    async def disconnect(self) -> None:
        """Close the connection, without waiting long for Slack's answer."""
        # A peer that has gone never answers the close, and the socket is not used again.
        with suppress(TimeoutError):
            async with asyncio.timeout(CLOSE_TIMEOUT_SECONDS):
                await super().disconnect()  # type: ignore[no-untyped-call]


class SocketPool:
    """This reads and renews sockets in the background during an `async with`, however long the frames wait."""

    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._frames: asyncio.Queue[Frame] = asyncio.Queue()
        self._sockets: list[Socket] = []

    async def __aenter__(self) -> Self:
        self._renewal = asyncio.create_task(self._keep_connected())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._renewal.cancel()
        await asyncio.gather(self._renewal, return_exceptions=True)
        await asyncio.gather(*(socket.close() for socket in self._sockets))  # type: ignore[no-untyped-call]

    async def wait_for_frames(self) -> list[Frame]:
        """Return the queued frames, as soon as there is one."""
        while not (frames := self.take_frames()):
            # The time-out only lets the loop notice that the connection has failed.
            with suppress(TimeoutError):
                async with asyncio.timeout(CHECK_SECONDS):
                    first_frame = await self._frames.get()
                    return [first_frame, *self.take_frames()]
        return frames

    def take_frames(self) -> list[Frame]:
        """Return the frames that are queued already. If the connection has failed, raise that instead."""
        if self._renewal.done():
            self._renewal.result()
        return [self._frames.get_nowait() for _ in range(self._frames.qsize())]

    async def _keep_connected(self) -> None:
        """Open a new socket whenever Slack dismisses one. The old one is still read while the next opens."""
        while True:
            socket = await self._open_socket()
            if len(self._sockets) > MAX_OPEN_SOCKETS:
                await self._sockets[0].close()  # type: ignore[no-untyped-call]
                del self._sockets[0]
            await _wait_for_dismissal(socket)
            reason = socket.dismissal_reason
            if reason in KIND_BY_FINAL_REASON:
                raise ChannelError(KIND_BY_FINAL_REASON[reason], reason)

    async def _open_socket(self) -> Socket:
        """Open a socket and wait for its first frame. It is listed before that, so that it is closed in any case."""
        url = await self._api.fetch_socket_url()
        socket = Socket(self._api, url, self._frames)
        self._sockets.append(socket)
        try:
            async with asyncio.timeout(GREETING_TIMEOUT_SECONDS):
                await socket.connect()  # type: ignore[no-untyped-call]
                await socket.greeted.wait()
        except TimeoutError:
            raise ChannelError("network", "Socket Mode") from None
        return socket


async def _wait_for_dismissal(socket: Socket) -> None:
    """Wait until Slack gives notice for the socket, and raise if it ends without notice."""
    while not socket.dismissed.is_set():
        if not await socket.is_connected():
            raise ChannelError("network", "Socket Mode")
        # The time-out only means that it is time to check the connection again.
        with suppress(TimeoutError):
            async with asyncio.timeout(CHECK_SECONDS):
                await socket.dismissed.wait()
