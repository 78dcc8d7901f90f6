"""Accepted messages and chores, done one at a time, and the live events of each turn."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import TypeAlias

from samestream.core import limits
from samestream.core.entries import Draft, Entry, Message
from samestream.mind.asking import Emit, Happening
from samestream.mind.sleeper import Sleeper
from samestream.mind.turn import Turn
from samestream.resident.chores import Chore, Chores, log_fault
from samestream.words import SamestreamError

Item: TypeAlias = Happening | Entry | SamestreamError  # a feed ends with the turn's last entry, or with an error

DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


@dataclass
class Feed:
    messages: list[int]
    items: list[Item] = field(default_factory=list)


class Inbox:
    """`before_turn` brings the asker's setting up to date; `on_change` hears when `busy` may have changed."""

    def __init__(
        self, sleeper: Sleeper, before_turn: Callable[[Emit, bool], Awaitable[None]], on_change: Callable[[], None]
    ):
        self._sleeper, self._asker, self._stream = sleeper, sleeper.asker, sleeper.asker.setting.stream
        self.chores = Chores()
        self._before_turn, self._on_change = before_turn, on_change
        self._feeds: deque[Feed] = deque(maxlen=16)  # kept a while, for callers that come to listen late
        self._news = asyncio.Event()
        self._worker: asyncio.Task[None] | None = None
        self._running: tuple[Turn, asyncio.Task[Entry]] | None = None
        self._halt: SamestreamError | None = None
        self._closed = self._troubled = False
        self.busy = False

    def accept(self, text: str, key: str, line: str, now: datetime) -> int:
        """The message is on the disk when this returns."""
        if flaw := limits.objection(text):
            raise SamestreamError(f"message.{flaw}")
        if (seq := self._stream.ledger.message_with(key)) is None:
            if len(self._stream.bench.queued) >= limits.QUEUE:
                raise SamestreamError("message.queue_full", limit=limits.QUEUE)
            clock = f"{DAYS[now.weekday()]} {now:%Y-%m-%d %H:%M %Z}"
            message = Message(self._asker.setting.secrets.scrub(text), clock, line, key)
            seq = self._stream.append(Draft(message, "owner"))[0].seq
            self.chores.give_way()
        self.wake()
        return seq

    def add(self, chore: Chore) -> Chore:
        if not chore.yields:
            self.chores.give_way()
        self.chores.waiting.append(chore)
        self.wake()
        if self._closed:
            self.chores.give_up(SamestreamError("resident.closing"))
        return chore

    def cut_in(self, chore: Chore) -> Chore:
        """Interrupt whatever runs, and do this next."""
        self.interrupt(None)
        self.add(chore)
        self.chores.waiting.sort(key=lambda each: each is not chore)
        return chore

    def drop_feeds(self) -> None:
        self._feeds.clear()

    def wake(self) -> None:
        if not self.busy and not self._closed:
            self.busy, self._halt = True, None
            self._on_change()
            self._worker = asyncio.create_task(self._work())

    def interrupt(self, line: str | None) -> None:
        if self._running and line in (None, self._running[0].line):
            self._running[1].cancel()
        if line is None:
            self.chores.interrupt()

    async def close(self) -> None:
        """A turn under way is left for the next start."""
        self._closed = True
        if self._worker:
            self._worker.cancel()
            await asyncio.wait([self._worker])
        self._halt = SamestreamError("resident.stopping")
        self.chores.give_up(SamestreamError("resident.closing"))
        self._announce()

    async def follow(self, seq: int) -> AsyncIterator[list[Item]]:
        """All that happens in the turn that takes this message, from its start, in batches."""
        feed, sent = None, 0
        while True:
            news = self._news
            feed = feed or next((feed for feed in self._feeds if seq in feed.messages), None)
            if not feed and (ending := self._stream.ledger.outcome(seq)):
                feed = Feed([seq], [ending])
            if feed and (batch := feed.items[sent:]):
                sent += len(batch)
                yield batch
                if isinstance(batch[-1], Entry | SamestreamError):
                    return
            elif self._halt:
                yield [self._halt]
                return
            else:
                await news.wait()

    async def _work(self) -> None:
        try:
            while (waiting := self._stream.ledger.waiting()) or self.chores.waiting:
                if chore := self.chores.urgent or (None if waiting else self.chores.waiting[0]):
                    await self._before_turn(lambda _: None, self._troubled)
                    await self.chores.do(chore)
                    self._troubled = bool(chore.error)
                else:
                    await self._answer(waiting)
        except SamestreamError as error:  # nothing can be written; the next message tries again
            self._halt, self._troubled = SamestreamError("resident.stalled", why=error), True
            self.chores.give_up(error)
            if self._feeds and not any(isinstance(item, Entry) for item in self._feeds[0].items):
                self._feeds.popleft().items.append(self._halt)
        finally:
            self.busy = False
            self._on_change()
            self._announce()

    async def _answer(self, waiting: dict[int, int]) -> None:
        first, bench = next(iter(waiting)), self._stream.bench
        queued = {message.seq: message for message in bench.queued}
        message = queued.get(first) or next((row.entry for row in bench.rows if row.entry.seq == first), None)
        body = message.body if message and isinstance(message.body, Message) else None
        resumed = [seq for seq in waiting if seq != first and seq not in queued]  # the rest of a turn that was cut off
        feed = Feed([first, *resumed] if body else [first])
        self._feeds.appendleft(feed)

        def emit(item: Item) -> None:
            feed.items += [*self._stream.news.take(), item] if self._stream.news else [item]
            self._announce()

        await self._before_turn(emit, self._troubled)
        self._troubled = False
        turn = Turn(self._sleeper, body.line if body else "", feed.messages, emit)
        if not body or waiting[first] > limits.CRASHES:
            emit(turn.fail("crashed" if body else "lost"))
        else:
            emit(ending := await self._run(turn))
            if ending.kind == "reply" and self._sleeper.may_be_due:
                self.chores.waiting.append(Chore(self._sleeper.between_turns))

    async def _run(self, turn: Turn) -> Entry:
        self._running = turn, asyncio.create_task(turn.run())
        try:
            return await self._running[1]
        except asyncio.CancelledError:
            if self._closed:
                raise
            return turn.interrupted()
        except SamestreamError:
            raise
        except Exception as error:
            log_fault(error)
            self._troubled = True
            return turn.fail("crashed", type(error).__name__)
        finally:
            self._running = None

    def _announce(self) -> None:
        self._news.set()
        self._news = asyncio.Event()
