"""This module keeps the live events of the latest turns, for whoever follows them."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeAlias

from samestream.agent.live_updates import LiveUpdate
from samestream.core.entries import Entry, Failure
from samestream.core.turn import limits
from samestream.errors import SamestreamError
from samestream.i18n import tell, tell_cause

MAX_KEPT_FEEDS = 16  # The latest feeds are kept for callers that come to listen late.

FeedItem: TypeAlias = LiveUpdate | Entry | SamestreamError  # A feed ends with the turn's last entry, or with an error.


@dataclass
class EventFeed:
    """This holds what has happened so far in the turn that answers these messages."""

    messages: list[int]
    visit: int
    items: list[FeedItem] = field(default_factory=list)


def explain_failure(failure: Failure) -> str:
    """Return what the owner is told of a failed turn: the cause, what to do, and what became of the message."""
    cause = tell_cause(failure.cause, failure.detail)
    advice = tell(f"fix.{failure.cause}")
    fate = tell("turn.set_aside" if limits.sets_turn_aside(failure) else "turn.kept")
    return " ".join(sentence for sentence in (cause, advice, fate) if sentence)


class EventFeeds:
    """A turn adds to its feed and never waits for a reader. Each reader goes through the feed at its own pace."""

    def __init__(self) -> None:
        self._kept: deque[EventFeed] = deque(maxlen=MAX_KEPT_FEEDS)  # The newest comes first.
        self._changed = asyncio.Event()  # This is set, and then replaced, whenever anything has happened.
        self._followers: Counter[int] = Counter()  # This counts the readers by the seq of the message that they follow.

    def begin(self, messages: list[int], visit: int) -> EventFeed:
        feed = EventFeed(messages, visit)
        self._kept.appendleft(feed)
        return feed

    def is_followed(self, messages: Iterable[int]) -> bool:
        return any(seq in self._followers for seq in messages)

    async def wait_for_change(self) -> None:
        await self._changed.wait()

    def notify(self) -> None:
        """Wake all who wait for something to happen."""
        self._changed.set()
        self._changed = asyncio.Event()

    def end_with_error(self, error: SamestreamError) -> None:
        """End the newest feed, unless its turn has ended. It is not kept, since the turn may be taken up again."""
        if not self._kept:
            return
        has_ended = any(isinstance(item, Entry) for item in self._kept[0].items)
        if not has_ended:
            feed = self._kept.popleft()
            feed.items.append(error)

    def clear(self, visit: int | None = None) -> None:
        """Drop one visit's feeds, or all, so that text which has been erased cannot be read from them."""
        remaining = [] if visit is None else [feed for feed in self._kept if feed.visit != visit]
        self._kept = deque(remaining, maxlen=MAX_KEPT_FEEDS)

    async def follow(
        self, seq: int, ending_without_feed: Callable[[], FeedItem | None]
    ) -> AsyncIterator[list[FeedItem]]:
        """Yield, in batches, all that happens in the turn that takes this message.

        While the message has no feed, `ending_without_feed` is asked whether there is any use in waiting for one.
        """
        self._followers += Counter([seq])
        self.notify()
        try:
            async for batch in self._batches(seq, ending_without_feed):
                yield batch
        finally:
            self._followers -= Counter([seq])  # This also removes a count that has come to 0.
            self.notify()

    async def _batches(
        self, seq: int, ending_without_feed: Callable[[], FeedItem | None]
    ) -> AsyncIterator[list[FeedItem]]:
        feed = None
        sent_count = 0
        while True:
            changed = self._changed
            if not feed:
                feed = self._feed_of(seq)
            if not feed:
                ending = ending_without_feed()
                if ending:
                    yield [ending]
                    return
            elif len(feed.items) > sent_count:
                batch = feed.items[sent_count:]
                sent_count += len(batch)
                yield batch
                if isinstance(batch[-1], Entry | SamestreamError):
                    return
                continue  # More may have come while the caller had the batch.
            await changed.wait()

    def _feed_of(self, seq: int) -> EventFeed | None:
        return next((feed for feed in self._kept if seq in feed.messages), None)
