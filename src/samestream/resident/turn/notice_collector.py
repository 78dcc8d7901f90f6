"""This module gives the owner their notices outside a turn."""

from samestream.agent.turn.notices import PendingNotices
from samestream.i18n import Phrase
from samestream.resident.trust.expiry_timer import ExpiryTimer
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.operations import OperationQueue


class NoticeCollector:
    """This waits for the work that may add notices, so that the owner hears how that work went."""

    def __init__(self, notices: PendingNotices, expiry: ExpiryTimer, operations: OperationQueue, inbox: Inbox) -> None:
        self._notices = notices
        self._expiry = expiry
        self._operations = operations
        self._inbox = inbox

    async def collect(self, lane: int) -> list[Phrase]:
        """Wait for any sleep or closing under way, and return what the owner has not been told."""
        self._expiry.check()
        operation = self._operations.next_urgent
        if operation:
            await operation.done.wait()
        await self._inbox.wait_for_closings(lane)
        return self._notices.take()

    async def collect_after_closing(self, lane: int | None, wait: bool = True) -> list[Phrase]:
        """Return the notices for an owner who has just closed a visit, and say if the close has to wait."""
        is_delayed = wait and not await self._inbox.wait_for_closings(lane)
        notices = self._notices.take()
        if is_delayed:
            notices.append(Phrase("closed.soon"))
        return notices
