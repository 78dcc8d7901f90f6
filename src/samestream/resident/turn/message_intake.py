"""This module checks a message and puts it on the ledger."""

import asyncio

from samestream.agent.settings import Settings
from samestream.agent.turn.notices import PendingNotices
from samestream.core.entries import Closing
from samestream.errors import error_for
from samestream.i18n import Phrase
from samestream.ledger.store import Ledger
from samestream.resident.trust.visit_manager import VisitManager
from samestream.resident.turn.backlog import Backlog
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.incoming_message import IncomingMessage
from samestream.resident.turn.pasted_keys import HOLD_SECONDS, PastedKeys
from samestream.resident.turn.visit_contexts import VisitContexts


class MessageIntake:
    """Every message that a line or a channel sends comes in here."""

    def __init__(
        self,
        ledger: Ledger,
        settings: Settings,
        notices: PendingNotices,
        visit_manager: VisitManager,
        contexts: VisitContexts,
        backlog: Backlog,
        inbox: Inbox,
        pasted_keys: PastedKeys,
    ) -> None:
        self._ledger = ledger
        self._settings = settings
        self._notices = notices
        self._visit_manager = visit_manager
        self._contexts = contexts
        self._backlog = backlog
        self._inbox = inbox
        self._pasted_keys = pasted_keys

    def accept(self, lane: int, message: IncomingMessage, pause: float = 0) -> int:
        """Put a message on the disk, and return its seq. Its turn may wait `pause` seconds for more to come."""
        self._backlog.require_paired(message.device)  # It may have been revoked while its files were being opened.
        flaw = message.objection
        if flaw:
            raise error_for(f"message.{flaw}")
        seq = self._ledger.message_with_key(message.key)
        if seq is None:
            seq = self._store(lane, message)
        if pause:
            asyncio.get_running_loop().call_later(pause, self._inbox.wake)
        else:
            self._inbox.wake()
        return seq

    def _store(self, lane: int, message: IncomingMessage) -> int:
        """Append a new message in the lane's visit, which is opened if need be, and return its seq."""
        self._backlog.require_free_slot()
        live_visit = self._visit_manager.ensure_visit(lane)
        window = self._contexts.window_of(live_visit) if message.files else 0
        drafts = message.drafts(live_visit.state, self._ledger, self._settings, window)
        if isinstance(drafts[-1].body, Closing) and live_visit.held_messages():
            self._notices.add(Phrase("trust.unsent"))
        entry = live_visit.append(*drafts)[0]
        if entry.actor == "owner" and live_visit.state.is_trusted:
            self._offer_to_store_keys(message)
        self._backlog.add(entry)
        self._inbox.make_way()
        if live_visit.state.farewell_seq == entry.seq:
            self._inbox.on_closing()
        return entry.seq

    def _offer_to_store_keys(self, message: IncomingMessage) -> None:
        """Tell the owner of each key that was kept out of their message, and how to store it."""
        offers = self._pasted_keys.hold_from(message.text)
        for offer in offers:
            facts = {"placeholder": offer.placeholder, "name": offer.name, "minutes": HOLD_SECONDS // 60}
            self._notices.add(Phrase("secret.offer", **facts))
        if offers and message.via:
            self._notices.add(Phrase("secret.in_chat_app"))
