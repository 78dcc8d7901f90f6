"""This module sends a chat what the outbox owes it, in order and part by part.

Each send is recorded on the ledger before it is made. After a crash it is therefore known which part may or may not
have arrived.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import count
from typing import Any

from samestream.agent.live_visit import LiveVisit
from samestream.agent.settings import Settings
from samestream.agent.turn.notices import PendingNotices
from samestream.channels.adapter import Adapter, Button, ChatPlace
from samestream.channels.channel_error import ChannelError
from samestream.channels.chat_directory import ChatDirectory
from samestream.channels.order_buttons import buttons_for
from samestream.core.channels.retries_and_resends import MAX_DOUBTFUL_SENDS, MAX_DOUBTFUL_SENDS_IF_DEDUPLICATED
from samestream.core.entries import (
    Attached,
    Bulletin,
    Chat,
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
from samestream.core.trust.audiences import HEARS_EVERYTHING, is_private, is_room
from samestream.i18n import Phrase, tell
from samestream.ledger import outbox
from samestream.ledger.outbox import PendingDelivery
from samestream.ledger.retractions import is_made_private, retractions_in_turn
from samestream.ledger.store import Ledger
from samestream.resident.channels.chat_filter import ChatFilter
from samestream.resident.turn.event_feeds import explain_failure
from samestream.resident.work import work_views

# The key of a send begins with this much of the entry's digest.
KEY_DIGEST_CHARS = 16
MAX_CACHED_TEXTS = 4


class ReplySender:
    """This delivers the replies, failures, bulletins and orders that are owed to the chats of one app."""

    def __init__(
        self,
        adapter: Adapter,
        directory: ChatDirectory,
        instant_replies: dict[int, Entry],
        ledger: Ledger,
        main: LiveVisit,
        notices: PendingNotices,
        chat_filter: ChatFilter,
        settings: Settings,
        reload_config: Callable[[], None],
    ) -> None:
        self._adapter = adapter
        self._directory = directory
        self._instant_replies = instant_replies
        self._ledger = ledger
        self._main = main
        self._notices = notices
        self._chat_filter = chat_filter
        self._settings = settings
        self._reload_config = reload_config
        # A reply is looked up anew for each of its parts, and should be split only once.
        self._split = lru_cache(MAX_CACHED_TEXTS)(adapter.parts)

    async def deliver(self, chat_seq: int) -> None:
        """Send all that the chat is owed, and wait out any outage on the way."""
        failures = 0
        while pending := self._oldest_pending(chat_seq):
            try:
                await self._deliver_part(pending)
                failures = 0
            except ChannelError as error:
                await self._wait_for_service(error, failures)
                failures += 1
        # The text may be erased later, so it must not stay in memory.
        self._split.cache_clear()

    def _oldest_pending(self, chat_seq: int) -> PendingDelivery | None:
        with self._ledger.database.reading() as connection:
            return outbox.oldest(connection, chat_seq)

    async def _deliver_part(self, pending: PendingDelivery) -> None:
        """Send the next part of an entry, or record why it is not sent. Raise if it should be tried again."""
        is_exposed = await self._would_expose(pending)
        # The entry is read after that wait, because it may have been erased meanwhile.
        entry = self._entry_to_send(pending)
        place = self._place_for(pending)
        is_kept_local = entry is not None and self._is_kept_local(entry, pending.chat)
        parts = self._parts_of(entry, is_kept_local) if entry else []
        if not entry or pending.part >= len(parts):
            self._record(pending, "withheld", is_last=True)
            return
        if is_exposed:
            self._record(pending, "withheld", is_last=True, problem=Phrase("channel.exposed"))
            return

        is_last = pending.part == len(parts) - 1
        max_sends = MAX_DOUBTFUL_SENDS_IF_DEDUPLICATED if self._adapter.drops_duplicates else MAX_DOUBTFUL_SENDS
        if pending.doubts >= max_sends:
            self._record(pending, "unknown", is_last=is_last, problem=Phrase("channel.unsure"))
            return
        await self._send_part(pending, entry, parts[pending.part], place, is_last=is_last, is_kept_local=is_kept_local)

    async def _send_part(
        self, pending: PendingDelivery, entry: Entry, part: Any, place: ChatPlace, *, is_last: bool, is_kept_local: bool
    ) -> None:
        """Record the send, make it, and record how it went. Of an entry that `is_kept_local`, the part only tells."""
        chat = self._directory.chats[pending.chat]
        self._record(pending, "repeated" if pending.doubts else "begun")
        key = f"{entry.digest.hex()[:KEY_DIGEST_CHARS]}-{pending.part}"
        buttons = buttons_for(entry) if is_last and not is_kept_local else []
        try:
            await self._hand_over(place, part, key, buttons)
        except ChannelError as error:
            if _is_final(error, chat):
                # A refused file leaves the other files to be sent. Refused text ends the whole reply.
                ends_reply = is_last or not isinstance(part, Attached)
                problem = Phrase("channel.refused", detail=error.detail)
                self._record(pending, "refused", is_last=ends_reply, problem=problem)
                return
            if error.kind != "doubt":
                self._record(pending, "unsent")
            if error.kind == "moved":
                self._directory.move_chat(pending.chat, self._directory.chats[pending.chat], error.detail)
                return
            raise
        self._record(pending, "withheld" if is_kept_local else "sent", is_last=is_last)
        if is_kept_local and entry.kind != "failure":
            waits = Phrase("channel.kept_local", seq=entry.seq, before=entry.seq - 1, channel=chat.channel)
            self._notices.add(waits.heard_by(HEARS_EVERYTHING))

    async def _hand_over(self, place: ChatPlace, part: Any, key: str, buttons: list[Button]) -> None:
        """Give one part to the adapter. A file that has been erased since the reply was written is skipped."""
        if not isinstance(part, Attached):
            await self._adapter.send(place, part, key, buttons)
            return
        file = self._ledger.file(part.seq)
        if file:
            await self._adapter.send_file(place, file.name, attachments.bytes_of(file), key)

    def _entry_to_send(self, pending: PendingDelivery) -> Entry | None:
        """Return the entry that is owed, or None if it has been erased or forgotten."""
        entry = self._instant_replies.get(pending.seq) or self._ledger.get(pending.seq)
        if not self._ledger.forgotten_among([pending.seq]):
            return entry
        # The reply to "forget that" is forgotten as soon as it is written, and is still owed.
        ends_retraction = (
            entry and entry.kind in ("reply", "failure") and retractions_in_turn(self._ledger, entry.cites)
        )
        return entry if ends_retraction else None

    def _place_for(self, pending: PendingDelivery) -> ChatPlace:
        """Return the thread of the message that is answered. In a group, the first part also points to that message."""
        question = self._ledger.get(pending.message)
        chat = self._directory.chats[pending.chat]
        via = Via("")
        if question and isinstance(question.body, Message) and question.body.via:
            via = question.body.via
        is_reply = chat.group and pending.part == 0
        return ChatPlace(chat.addresses[-1], via.thread, reply_to=via.id if is_reply else "")

    async def _would_expose(self, pending: PendingDelivery) -> bool:
        """Return whether an entry that is meant for the owner would go to a group that may not hear it."""
        entry = self._entry_to_send(pending)
        if not entry or entry.kind == "bulletin":
            return False
        chat = self._directory.chats[pending.chat]
        if not chat.group:
            return False
        if is_room(entry.audience):
            return is_made_private(self._ledger, entry)  # It may repeat a note that has since been unshared.
        is_secluded = await self._adapter.is_secluded(chat.addresses[-1])
        # The config and the chat may both have changed while the service was asked.
        self._reload_config()
        chat = self._directory.chats[pending.chat]
        is_own_group = is_secluded and self._directory.is_declared_own(chat) and not chat.intruded
        return not is_own_group or is_private(entry.audience)

    def _is_kept_local(self, entry: Entry, chat: int) -> bool:
        """Return whether the chat's service may not read the entry."""
        # Only `send` makes such a bulletin. No grant covers one with local-only text, so the owner has approved it.
        is_let_out = entry.kind == "bulletin" and entry.actor == "agent"
        return not is_let_out and not self._chat_filter.hears_entry(chat, entry)

    def _parts_of(self, entry: Entry, is_kept_local: bool) -> list[Any]:
        """Return the parts of the entry's text as the adapter splits it, followed by a reply's files."""
        body = entry.body
        match body:
            case Failure() if is_kept_local:
                text = explain_failure(Failure(body.cause))  # A provider's own words can quote the request.
            case Reply() | Bulletin() | Order() if is_kept_local:
                text = tell(f"channel.local_{entry.kind}", seq=entry.seq, before=entry.seq - 1)
            case Reply():
                return self._parts_of_reply(body)
            case Bulletin():
                text = body.text
            case Order():
                text = work_views.order_question(entry.seq, body, self._settings.config, slash=True)
            case Failure():
                text = tell("channel.failed") if is_room(entry.audience) else explain_failure(body)
            case _:
                return []
        return self._split(text, markdown=False)

    def _parts_of_reply(self, reply: Reply) -> list[Any]:
        """Return the rendered text, with a remark if it was cut short, and then the files that were stored."""
        text = reply.text
        if reply.stop != "end":
            text += f"\n\n({tell(f'stop.{reply.stop}')})"
        # Some Markdown renders as nothing, and is then sent as it was written.
        text_parts = self._split(text, markdown=True) or self._split(reply.text, markdown=False)
        stored_files = [file for file in reply.files if file.seq]
        return [*text_parts, *stored_files]

    def _record(
        self, pending: PendingDelivery, state: DeliveryState, *, is_last: bool = False, problem: Phrase | None = None
    ) -> None:
        """Append a `delivery` entry, which also updates the outbox, and tell the owner of any problem."""
        self._main.append(EntryDraft(Delivery(pending.part, state, is_last), cites=(pending.seq,)))
        if is_last:
            self._instant_replies.pop(pending.seq, None)
        if problem:
            channel = self._directory.chats[pending.chat].channel
            self._notices.add(Phrase("channel.undelivered", seq=pending.seq, channel=channel, why=problem))

    async def _wait_for_service(self, error: ChannelError, earlier_failures: int) -> None:
        """Wait until the service answers again, so that an outage neither grows the ledger nor uses up a repeat."""
        for failures in count(earlier_failures):
            await asyncio.sleep(error.pause_seconds(failures))
            if error.kind == "wait":
                return
            # A failed check means that the outage goes on, so the loop waits longer.
            with suppress(ChannelError):
                if await self._adapter.check():
                    return


def _is_final(error: ChannelError, chat: Chat) -> bool:
    """Return whether sending again is useless. A move to an address that the chat has had would go round for ever."""
    return error.is_lasting or (error.kind == "moved" and error.detail in chat.addresses)
