"""This module knows whether the owner is there to answer the running turn, and lets that turn wait while they are."""

import asyncio
from collections.abc import Callable

from samestream.core.work import order_rules
from samestream.resident.turn.backlog import Backlog
from samestream.resident.turn.event_feeds import EventFeeds
from samestream.resident.turn.inbox import Inbox


class Attendance:
    """A message is *attended* if its sender has said that they will answer questions. Only memory holds this.

    The owner counts as there for as long as somebody follows the events of that message's turn.
    """

    def __init__(self, inbox: Inbox, backlog: Backlog, feeds: EventFeeds) -> None:
        self._inbox = inbox
        self._backlog = backlog
        self._feeds = feeds
        self._attended: set[int] = set()

    @property
    def is_turn_attended(self) -> bool:
        """This is true if the latest message of the running turn is attended."""
        turn = self._inbox.running_turn
        return turn is not None and max(turn.messages) in self._attended

    @property
    def is_resident_stopping(self) -> bool:
        return self._inbox.closed

    def is_attended(self, message: int) -> bool:
        return message in self._attended

    def mark_attended(self, message: int) -> None:
        """Take the sender's word, unless the message is held. Whoever then renews the contract may follow its turn."""
        live_visit = self._backlog.visit_of(message)
        if not live_visit or live_visit.state.held:
            return
        self._attended = {seq for seq in self._attended if seq in self._backlog}
        self._attended.add(message)

    def look_again(self) -> None:
        """Have a turn that waits test its condition again."""
        self._feeds.notify()

    async def wait_while(self, condition: Callable[[], bool]) -> None:
        """Wait while the condition holds, but only if the owner is there and nothing else needs the resident.

        An owner who has left, or has let the time run out, is not waited for again in that turn.
        """
        turn = self._inbox.running_turn
        if not turn or not self.is_turn_attended:
            return
        try:
            async with asyncio.timeout(order_rules.OWNER_WAIT_SECONDS):
                while condition() and not self._inbox.has_other_work:
                    await self._wait_for_change(turn.messages)
        except TimeoutError:
            # The caller finds that its condition still holds, and goes on without the owner.
            self._attended.difference_update(turn.messages)

    async def _wait_for_change(self, messages: list[int]) -> None:
        """Wait for anything to happen. Raise `TimeoutError` if nobody follows the turn, and nobody comes back soon."""
        seconds = None if self._feeds.is_followed(messages) else order_rules.RECONNECT_SECONDS
        async with asyncio.timeout(seconds):
            await self._feeds.wait_for_change()
