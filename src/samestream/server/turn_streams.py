"""This module follows a turn for a caller, and sends what happens in it as a stream of the API's events."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

import msgspec
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from samestream.agent.live_updates import Question
from samestream.agent.settings import Settings
from samestream.core.api.events import (
    EVENT_STREAM,
    KEEP_ALIVE_SECONDS,
    MESSAGE_HEADER,
    DoneEvent,
    FailedEvent,
    QuestionEvent,
    ReplyFile,
    TurnEvent,
)
from samestream.core.entries import Entry, Failure, Order, Reply
from samestream.errors import SamestreamError
from samestream.i18n import Phrase
from samestream.ledger.work import WorkItems
from samestream.resident.custody.role_keeper import RoleKeeper
from samestream.resident.identity.devices import Devices
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.identity.receipts import Receipts
from samestream.resident.turn.attendance import Attendance
from samestream.resident.turn.event_feeds import FeedItem, explain_failure
from samestream.resident.turn.inbox import Inbox
from samestream.resident.work.work_views import order_info
from samestream.server.listeners import Listener
from samestream.server.responses import to_notice

EMPTY_COMMENT = b":\n\n"  # A reader of server-sent events skips it.


class EventStream(StreamingResponse):
    """This sends the events of one turn as server-sent events. An empty batch becomes a comment, for a sign of life."""

    media_type = EVENT_STREAM

    def __init__(self, message_seq: int, batches: AsyncIterator[list[TurnEvent]], *, watches_caller: bool) -> None:
        headers = {MESSAGE_HEADER: str(message_seq), "Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        super().__init__(_encode_batches(batches), headers=headers)
        self._watches_caller = watches_caller

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Send the events. Starlette's watch for a caller who leaves early would delay the turn, so it is optional.

        Without the watch, the stream still ends when its turn does.
        """
        if self._watches_caller:
            await super().__call__(scope, receive, send)
        else:
            await self.stream_response(send)


class TurnStreams:
    """This opens streams of events.

    Each lasts until its turn ends, or until its caller may no longer be told anything.
    """

    def __init__(
        self,
        inbox: Inbox,
        attendance: Attendance,
        devices: Devices,
        role_keeper: RoleKeeper,
        receipts: Receipts,
        work_items: WorkItems,
        settings: Settings,
    ) -> None:
        self._inbox = inbox
        self._attendance = attendance
        self._devices = devices
        self._role_keeper = role_keeper
        self._receipts = receipts
        self._work_items = work_items
        self._settings = settings

    def open(self, message_seq: int, line: OpenLine, listener: Listener) -> EventStream:
        """Return the events of the turn that takes this message, from that turn's start."""
        batches = self._follow(message_seq, line, is_remote=listener.is_outward)
        watches_caller = listener.is_outward or self._attendance.is_attended(message_seq)
        return EventStream(message_seq, batches, watches_caller=watches_caller)

    async def _follow(self, message_seq: int, line: OpenLine, *, is_remote: bool) -> AsyncIterator[list[TurnEvent]]:
        """Yield the turn's events in the batches in which they come, so that each batch costs one write."""
        batches = self._inbox.follow(message_seq)
        if is_remote:
            batches = _add_pulse(batches)
        # A caller whose stream ends early dials again, and finds whichever node has taken over.
        with suppress(SamestreamError):
            async for batch in batches:
                if line.device in self._devices.revoked or self._role_keeper.has_stepped_down:
                    return
                yield [self._to_event(item, line) for item in batch]

    def _to_event(self, item: FeedItem, line: OpenLine) -> TurnEvent:
        """Return the event for an item of the feed. An entry in the feed is the outcome of the turn."""
        match item:
            case Entry(body=Reply() as reply):
                files = tuple(ReplyFile(file.seq, file.name) for file in reply.files if file.seq)
                return DoneEvent(
                    seq=item.seq,
                    text=reply.text,
                    stop=reply.stop,
                    answers=item.cites[1:],  # All but the first of these are the messages that it answers.
                    receipt=self._receipts.for_line(line, item.seq),
                    files=files,
                )
            case Entry():
                failure = item.body if isinstance(item.body, Failure) else Failure("lost")
                return FailedEvent(f"cause.{failure.cause}", explain_failure(failure), seq=item.seq, answers=item.cites)
            case SamestreamError():
                return FailedEvent(item.code, str(item))
            case Question():
                # The feed is read from its start after a lost line, when some of these may have been answered.
                orders = [order for order in self._work_items.open(Order) if order.seq in item.orders]
                waiting = [order_info(order, self._settings.config) for order in orders if order.state == "waiting"]
                return QuestionEvent(tuple(waiting), waits=item.waits and bool(waiting))
            case Phrase():
                return to_notice(item)
        return item


async def _add_pulse(batches: AsyncIterator[list[FeedItem]]) -> AsyncIterator[list[FeedItem]]:
    """Yield the batches, and an empty one after each silence, by which a caller tells a slow turn from a dead line."""
    next_batch = asyncio.ensure_future(anext(batches, None))
    try:
        while True:
            finished, _ = await asyncio.wait([next_batch], timeout=KEEP_ALIVE_SECONDS)
            if not finished:
                yield []
                continue
            batch = next_batch.result()
            if not batch:
                return
            next_batch = asyncio.ensure_future(anext(batches, None))
            yield batch
    finally:
        next_batch.cancel()


async def _encode_batches(batches: AsyncIterator[list[TurnEvent]]) -> AsyncIterator[bytes]:
    async for events in batches:
        if events:
            yield b"".join(b"data: %b\n\n" % msgspec.json.encode(event) for event in events)
        else:
            yield EMPTY_COMMENT
