"""This module listens to one chat app through outages, and keeps its position in the app's history."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence

from samestream.channels.adapter import Adapter
from samestream.channels.background_tasks import BackgroundTasks
from samestream.channels.catch_up import missed_history
from samestream.channels.channel_error import ChannelError
from samestream.channels.chat_directory import ChatDirectory
from samestream.channels.message_receiver import MessageReceiver
from samestream.channels.typing_and_notices import ChatResponder
from samestream.core.channels.chat_message import ChatMessage, post_name
from samestream.core.channels.retries_and_resends import STEADY_SECONDS
from samestream.errors import SamestreamError
from samestream.i18n import Phrase
from samestream.resident.faults import log_fault

MAX_REMEMBERED_MESSAGES = 500


class ChannelListener:
    """This stands for one chat app while it is configured. It listens from when it is made until it is closed."""

    def __init__(
        self,
        name: str,
        adapter: Adapter,
        directory: ChatDirectory,
        receiver: MessageReceiver,
        responder: ChatResponder,
        tasks: BackgroundTasks,
    ) -> None:
        self._name = name
        self._adapter = adapter
        self._directory = directory
        self._receiver = receiver
        self.responder = responder
        self._tasks = tasks
        # This says why the channel is not listening. It is None while all is well.
        self.problem: Phrase | None = Phrase("channel.connecting")
        # A service sends a message again if its batch broke off, or if it was acknowledged late.
        self._already_received: deque[object] = deque(maxlen=MAX_REMEMBERED_MESSAGES)
        tasks.start(self._listen())

    async def close(self) -> None:
        await self._tasks.close()
        await self._adapter.close()

    async def _listen(self) -> None:
        """Listen for ever. After a failure, note the problem and connect again, with growing pauses."""
        failures = 0
        while True:
            started_at = time.monotonic()
            try:
                await self._adapter.listen(
                    self._on_messages, missed_history(self._name, self._adapter, self._directory)
                )
            except ChannelError as error:
                self.problem = error.phrase
                failure = error
            except SamestreamError as error:
                # Nothing was acknowledged, so the service sends it all again.
                self.problem = Phrase("notice.plain", why=error)
                failure = ChannelError("wait")
            except Exception as error:
                log_fault(error)
                self.problem = Phrase("fix.crashed")
                failure = ChannelError("wait")
            if time.monotonic() - started_at > STEADY_SECONDS:
                failures = 0
            else:
                failures += 1
            await asyncio.sleep(failure.pause_seconds(failures))

    async def _on_messages(self, messages: Sequence[ChatMessage]) -> None:
        """Pass each new message to the receiver. A call also shows that the connection works."""
        for message in messages:
            identity = (post_name(self._name, message), message.sender, message.joined)
            if not message.edited and identity in self._already_received:
                continue
            had_effect = await self._receiver.receive(message)
            if had_effect:
                self._directory.advance_position(self._name, message.position)
            self._already_received.append(identity)
        self.problem = None
