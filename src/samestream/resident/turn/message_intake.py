"""Checking a message and putting it on the ledger."""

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
from samestream.resident.turn.visit_contexts import VisitContexts


class MessageIntake:
    def __init__(
        self,
        ledger: Ledger,
        settings: Settings,
        notices: PendingNotices,
        visit_manager: VisitManager,
        contexts: VisitContexts,
        backlog: Backlog,
        inbox: Inbox,
    ) -> None:
        self._ledger = ledger
        self._settings = settings
        self._notices = notices
        self._visit_manager = visit_manager
        self._contexts = contexts
        self._backlog = backlog
        self._inbox = inbox

    def accept(self, lane: int, said: IncomingMessage, pause: float = 0) -> int:
        """The message is on the disk when this returns its seq. Its turn may wait `pause` seconds for more to come."""
        self._backlog.require_paired(said.device)  # It may have been revoked while its files were being opened.
        if flaw := said.objection:
            raise error_for(f"message.{flaw}")
        seq = self._ledger.message_with(said.key)
        if seq is None:
            seq = self._store(lane, said)
        if pause:
            asyncio.get_running_loop().call_later(pause, self._inbox.wake)
        else:
            self._inbox.wake()
        return seq

    def _store(self, lane: int, said: IncomingMessage) -> int:
        self._backlog.require_room()
        live_visit = self._visit_manager.ensure_visit(lane)
        window = self._contexts.window_of(live_visit) if said.files else 0
        drafts = said.drafts(live_visit.state, self._ledger, self._settings, window)
        if isinstance(drafts[-1].body, Closing) and live_visit.held_messages():
            self._notices.add(Phrase("trust.unsent"))
        message = live_visit.append(*drafts)[0]
        self._backlog.add(message)
        self._inbox.make_way()
        if live_visit.state.phrase == message.seq:
            self._inbox.on_closing()
        return message.seq
