"""The live events of the latest turns, for whoever follows them."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from samestream.agent.live_updates import LiveUpdate
from samestream.core import limits
from samestream.core.entries import Entry, Failure
from samestream.errors import SamestreamError
from samestream.i18n import tell, tell_cause

FeedItem: TypeAlias = LiveUpdate | Entry | SamestreamError  # a feed ends with the turn's last entry, or with an error


@dataclass
class EventFeed:
    messages: list[int]
    visit: int
    items: list[FeedItem] = field(default_factory=list)


def explain_failure(failure: Failure) -> str:
    why = tell_cause(failure.cause, failure.detail)
    fate = "turn.set_aside" if failure.cause in limits.BLOCKING else "turn.kept"
    return " ".join(filter(None, [why, tell(f"fix.{failure.cause}"), tell(fate)]))


class EventFeeds:
    def __init__(self) -> None:
        self._kept: deque[EventFeed] = deque(maxlen=16)  # for callers that come to listen late
        self._changed = asyncio.Event()  # set, and then replaced, whenever anything has happened

    def begin(self, messages: list[int], visit: int) -> EventFeed:
        self._kept.appendleft(feed := EventFeed(messages, visit))
        return feed

    async def wait_for_change(self) -> None:
        await self._changed.wait()

    def notify(self) -> None:
        """Wake all who wait for something to happen."""
        self._changed.set()
        self._changed = asyncio.Event()

    def end_with_error(self, error: SamestreamError) -> None:
        if self._kept and not any(isinstance(item, Entry) for item in self._kept[0].items):
            self._kept.popleft().items.append(error)

    def clear(self, visit: int | None = None) -> None:
        self._kept = deque((feed for feed in self._kept if visit not in (None, feed.visit)), self._kept.maxlen)

    async def follow(self, seq: int, otherwise: Callable[[], FeedItem | None]) -> AsyncIterator[list[FeedItem]]:
        """All that happens in the turn that takes this message, in batches. `otherwise` ends one that has no feed."""
        feed, sent = None, 0
        while True:
            changed = self._changed
            feed = feed or next((feed for feed in self._kept if seq in feed.messages), None)
            if feed and (batch := feed.items[sent:]):
                sent += len(batch)
                yield batch
                if isinstance(batch[-1], Entry | SamestreamError):
                    return
            elif not feed and (ending := otherwise()):
                yield [ending]
                return
            else:
                await changed.wait()
