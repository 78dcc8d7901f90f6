"""Sending a chat's replies in order. Each send is on the ledger before it is made, so one in doubt is known."""

import asyncio
from contextlib import suppress
from functools import lru_cache
from itertools import count
from typing import Any

from samestream.channels.adapter import Adapter, Button, ChannelError, ChatPlace
from samestream.channels.directory import ChatDirectory
from samestream.core.entries import (
    Attached,
    Bulletin,
    Delivery,
    DeliveryState,
    Entry,
    EntryDraft,
    Failure,
    Message,
    Order,
    Reply,
    Via,
)
from samestream.core.media import attachments
from samestream.core.trust.audiences import is_private, is_room
from samestream.i18n import Phrase, tell
from samestream.ledger import outbox
from samestream.ledger.outbox import PendingDelivery
from samestream.resident.resident import Resident
from samestream.resident.turn.event_feeds import explain_failure
from samestream.resident.work import work_views

SENDS, KEYED_SENDS = 2, 5  # of one part, that may each have arrived


class ReplySender:
    def __init__(self, resident: Resident, directory: ChatDirectory, adapter: Adapter) -> None:
        self._resident, self._ledger, self._directory, self._adapter = resident, resident.ledger, directory, adapter
        self._split = lru_cache(4)(adapter.parts)

    async def deliver(self, chat: int) -> None:
        """All that the chat is owed."""
        failures = 0
        while owed := self._next(chat):
            try:
                await self._send(owed)
                failures = 0
            except ChannelError as trouble:
                await self._bear(trouble, failures)
                failures += 1
        self._split.cache_clear()

    async def tell(self, place: ChatPlace, text: str) -> None:
        """For a notice or a command's output, which is not on the ledger and is not repeated."""
        for part in self._adapter.parts(text, markdown=False):
            for _ in range(5):
                try:
                    await self._adapter.send(place, part, "")
                    break
                except ChannelError as trouble:
                    if trouble.kind != "wait":
                        return
                    await asyncio.sleep(trouble.wait)

    def _next(self, chat: int) -> PendingDelivery | None:
        with self._ledger.database.reading() as connection:
            return outbox.oldest(connection, chat)

    async def _send(self, owed: PendingDelivery) -> None:
        exposed = await self._is_exposed(owed)
        ending, asked, chat = self._ending(owed), self._ledger.get(owed.message), self._directory.chats[owed.chat]
        via = (asked.body.via if asked and isinstance(asked.body, Message) else None) or Via("")
        if not ending or owed.part >= len(parts := self._parts(ending)):
            return self._mark(owed, "withheld", True)
        if exposed:
            return self._mark(owed, "withheld", True, Phrase("channel.exposed"))
        part, is_last = parts[owed.part], owed.part == len(parts) - 1
        if owed.doubts >= (KEYED_SENDS if self._adapter.keyed else SENDS):
            return self._mark(owed, "unknown", is_last, Phrase("channel.unsure"))
        self._mark(owed, "repeated" if owed.doubts else "begun")
        try:
            place = ChatPlace(chat.addresses[-1], via.thread, via.id if chat.group and not owed.part else "")
            await self._hand_over(place, part, f"{ending.digest.hex()[:16]}-{owed.part}", _buttons(ending) * is_last)
        except ChannelError as trouble:
            if trouble.is_lasting or (trouble.kind == "moved" and trouble.detail in chat.addresses):
                ends = is_last or not isinstance(part, Attached)
                return self._mark(owed, "refused", ends, Phrase("channel.refused", detail=trouble.detail))
            if trouble.kind != "doubt":
                self._mark(owed, "unsent")
            if trouble.kind == "moved":
                return self._directory.move(owed.chat, self._directory.chats[owed.chat], trouble.detail)
            raise
        self._mark(owed, "sent", is_last)

    def _ending(self, owed: PendingDelivery) -> Entry | None:
        ending = self._directory.fleeting.get(owed.seq) or self._ledger.get(owed.seq)
        return None if self._ledger.forgotten([owed.seq]) else ending

    async def _is_exposed(self, owed: PendingDelivery) -> bool:
        """Whether a reply that is for the owner would go to a group that may not hear it."""
        chats, ending = self._directory.chats, self._ending(owed)
        if not ending or ending.kind == "bulletin" or not chats[owed.chat].group or is_room(ending.audience):
            return False
        secluded = await self._adapter.is_secluded(chats[owed.chat].addresses[-1])
        self._resident.reload_config()
        own = secluded and self._directory.is_declared(chats[owed.chat]) and not chats[owed.chat].intruded
        return not own or is_private(ending.audience)

    def _mark(self, owed: PendingDelivery, state: DeliveryState, last: bool = False, why: Phrase | None = None) -> None:
        self._resident.writer.main.append(EntryDraft(Delivery(owed.part, state, last), cites=(owed.seq,)))
        if last:
            self._directory.fleeting.pop(owed.seq, None)
        if why:
            channel = self._directory.chats[owed.chat].channel
            self._resident.notices.add(Phrase("channel.undelivered", seq=owed.seq, channel=channel, why=why))

    async def _hand_over(self, place: ChatPlace, part: Any, key: str, buttons: list[Button]) -> None:
        if not isinstance(part, Attached):
            await self._adapter.send(place, part, key, buttons)
        elif file := self._ledger.file(part.seq):
            await self._adapter.send_file(place, file.name, attachments.content(file), key)

    def _parts(self, ending: Entry) -> list[Any]:
        match body := ending.body:
            case Reply():
                cut_short = f"\n\n({tell(f'stop.{body.stop}')})" if body.stop != "end" else ""
                text = self._split(body.text + cut_short, True) or self._split(body.text, False)
                return [*text, *(file for file in body.files if file.seq)]
            case Bulletin():
                return self._split(body.text, False)
            case Order():
                return self._split(
                    work_views.order_question(ending.seq, body, self._resident.config, slash=True), False
                )
            case Failure():
                return self._split(tell("channel.failed") if is_room(ending.audience) else explain_failure(body), False)
        return []

    async def _bear(self, trouble: ChannelError, failures: int) -> None:
        """Until the service answers again, so that an outage neither grows the ledger nor uses up a repeat."""
        for more in count():
            await asyncio.sleep(trouble.pause(failures + more))
            with suppress(ChannelError):
                if trouble.kind == "wait" or await self._adapter.check():
                    return


def _buttons(entry: Entry) -> list[Button]:
    if not isinstance(entry.body, Order):
        return []
    once = Button(tell("work.once"), f"/orders approve {entry.seq}")
    lending = [Button(tell("work.hour"), f"{once.command} --for 1h")] if entry.body.lendable else []
    return [once, *lending, Button(tell("work.no"), f"/orders deny {entry.seq}")]
