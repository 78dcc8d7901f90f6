"""This module keeps one connection at a time to Discord's gateway, and queues what arrives on it.

The library's own loop is not used, because it reconnects silently and for ever.
"""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, NamedTuple

import aiohttp
import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket
from yarl import URL

from samestream.channels.channel_error import ChannelError
from samestream.channels.discord.api import REQUEST_TIMEOUT_SECONDS, DiscordApi
from samestream.core.channels.retries_and_resends import LONG_PAUSE_SECONDS
from samestream.core.text import JsonObject

INTENTS = discord.Intents(guilds=True, messages=True, message_content=True)
CONTENT_INTENT_NAME = "Message Content Intent"
# The first sessions of a day may follow one another after the short gap, and later ones only after the long gap.
QUICK_SESSIONS_PER_DAY = 20
SHORT_SESSION_GAP_SECONDS = 5
LONG_SESSION_GAP_SECONDS = 300
CLOSE_TIMEOUT_SECONDS = 2
# Discord's own close codes begin at 4000. Trying again does not cure one of 4004 or above.
UNKNOWN_ERROR_CODE = 4000
BAD_TOKEN_CODE = 4004
DISALLOWED_INTENT_CODE = 4014


class MessageEvent(NamedTuple):
    """This holds a message that was created or updated. Not every update is an edit."""

    message: JsonObject
    is_update: bool


class Gateway:
    """This queues the messages and presses that arrive.

    They stay queued across connections, until they are discarded.
    """

    def __init__(self, api: DiscordApi) -> None:
        self._api = api
        self._client = discord.Client(intents=INTENTS, max_messages=None)
        self._client.http = api
        self.events: deque[MessageEvent] = deque()
        self.presses: deque[JsonObject] = deque()
        self._acknowledgements: set[asyncio.Task[None]] = set()
        # This is the last socket, if its session can be resumed.
        self._resumable: DiscordWebSocket | None = None
        self._frame_arrived = asyncio.Event()
        self._is_ready = False
        self._last_session_at = -math.inf
        # These replace the library's own parsers, which keep a cache of every server.
        self._client._connection.parsers = {
            "READY": self._on_ready,
            "RESUMED": self._on_ready,
            "MESSAGE_CREATE": lambda message: self.events.append(MessageEvent(message, is_update=False)),
            "MESSAGE_UPDATE": lambda message: self.events.append(MessageEvent(message, is_update=True)),
            "INTERACTION_CREATE": self._on_interaction,
        }

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[None]:
        """Hold a connection for the length of the block. From its start, every new message is added to `events`."""
        socket = await self._open_socket()
        self._reader = asyncio.create_task(self._read_frames(socket))
        self._reader.add_done_callback(lambda _: self._frame_arrived.set())
        try:
            with _as_channel_errors():
                async with asyncio.timeout(REQUEST_TIMEOUT_SECONDS):
                    while not self._is_ready:
                        await self.wait_for_frame()
            yield
        finally:
            self._resumable = socket if self._is_ready and socket.session_id else None
            tasks = [self._reader, *self._acknowledgements]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            # A peer that has gone never answers the close, and the socket is not used again.
            with suppress(TimeoutError):
                await asyncio.wait_for(socket.close(), CLOSE_TIMEOUT_SECONDS)

    def raise_if_ended(self) -> None:
        """Raise what ended the connection, if it has ended."""
        if self._reader.done():
            self._reader.result()

    async def wait_for_frame(self) -> None:
        """Wait for the next frame, even if that is only the answer to a heartbeat, or for the connection's end."""
        self.raise_if_ended()
        self._frame_arrived.clear()
        await self._frame_arrived.wait()

    def discard_oldest(self, event_count: int, press_count: int) -> None:
        """Take the events and presses that have been dealt with off the queues."""
        for _ in range(event_count):
            self.events.popleft()
        for _ in range(press_count):
            self.presses.popleft()

    async def _open_socket(self) -> DiscordWebSocket:
        """Resume the last session, or begin a new one. If a resumption comes to nothing, the next session is new."""
        previous = self._resumable
        self._resumable = None
        self._is_ready = False
        self._client.loop = asyncio.get_running_loop()
        options: dict[str, Any]
        if previous:
            options = {
                "gateway": previous.gateway,
                "session": previous.session_id,
                "sequence": previous.sequence,
                "resume": True,
            }
        else:
            options = {"gateway": await self._wait_for_new_session(), "initial": True}
        with _as_channel_errors():
            opening = DiscordWebSocket.from_client(self._client, **options)
            return await asyncio.wait_for(opening, REQUEST_TIMEOUT_SECONDS)

    async def _wait_for_new_session(self) -> URL:
        """Wait until a new session may begin, and return the gateway's address.

        Discord resets the token at 1,000 new sessions in a day, so they stop at half of that. Discord's own count
        is used, because it also sees a resident that keeps restarting.
        """
        gateway = await self._api.get("/gateway/bot")
        limit = gateway["session_start_limit"]
        used = limit["total"] - limit["remaining"]
        if used >= limit["total"] / 2:
            wait = min(limit["reset_after"] / 1000, LONG_PAUSE_SECONDS)
            raise ChannelError("wait", f"IDENTIFY {used}/{limit['total']}", wait=wait)
        gap = SHORT_SESSION_GAP_SECONDS if used < QUICK_SESSIONS_PER_DAY else LONG_SESSION_GAP_SECONDS
        await asyncio.sleep(max(self._last_session_at + gap - time.monotonic(), 0))
        self._last_session_at = time.monotonic()
        return URL(gateway["url"])

    async def _read_frames(self, socket: DiscordWebSocket) -> None:
        _preserve_close_code(socket)
        with _as_channel_errors():
            while True:
                await socket.poll_event()
                self._frame_arrived.set()

    def _on_ready(self, _: JsonObject) -> None:
        self._is_ready = True

    def _on_interaction(self, interaction: JsonObject) -> None:
        """Queue the press of a button, and acknowledge it at once."""
        if interaction["type"] != discord.InteractionType.component.value:
            return
        self.presses.append(interaction)
        task = asyncio.create_task(self._api.acknowledge_press(interaction))
        self._acknowledgements.add(task)
        task.add_done_callback(self._acknowledgements.discard)


def _preserve_close_code(socket: DiscordWebSocket) -> None:
    """Make the socket note a close code as it arrives.

    The library answers a close before it looks at the code, and the code is lost if the peer has gone by then.
    """
    receive = socket.socket.receive

    async def receive_and_note_code(timeout: float | None = None) -> aiohttp.WSMessage:
        """Return the next frame, and store its code where the library looks for it."""
        frame = await receive(timeout)
        if frame.type is aiohttp.WSMsgType.CLOSE and frame.data > UNKNOWN_ERROR_CODE:
            socket._close_code = frame.data
        return frame

    socket.socket.receive = receive_and_note_code  # type: ignore[method-assign]


@contextmanager
def _as_channel_errors() -> Iterator[None]:
    """Raise the gateway's failures in the block as `ChannelError`."""
    try:
        yield
    except discord.ConnectionClosed as error:
        detail = CONTENT_INTENT_NAME if error.code == DISALLOWED_INTENT_CODE else f"gateway: {error.code}"
        if error.code == BAD_TOKEN_CODE:
            raise ChannelError("token", detail, wait=LONG_PAUSE_SECONDS) from None
        if error.code > BAD_TOKEN_CODE:
            raise ChannelError("setting", detail, wait=LONG_PAUSE_SECONDS) from None
        raise ChannelError("network", detail) from None
    except (ReconnectWebSocket, aiohttp.ClientError, OSError, ValueError) as error:
        raise ChannelError("network", f"gateway: {type(error).__name__}") from None
