"""This module keeps the messages that wait for their turn, and finds what comes next."""

from collections.abc import Collection, Mapping

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_visit import LiveVisit
from samestream.core.entries import Entry, Message
from samestream.core.trust.visits import VisitState
from samestream.core.turn import limits, turn_order
from samestream.core.turn.turn_order import WaitingMessage
from samestream.errors import HandshakeError, QueueFullError
from samestream.ledger.store import Ledger
from samestream.resident.trust.expiry_timer import ExpiryTimer


class Backlog:
    """This holds the waiting messages, so that each is read from the ledger only once.

    `unpaired` is the live set of revoked devices, and not a copy.
    """

    def __init__(self, writer: LedgerWriter, ledger: Ledger, expiry: ExpiryTimer, unpaired: Collection[int]) -> None:
        self._writer = writer
        self._ledger = ledger
        self._expiry = expiry
        self._unpaired = unpaired
        self._messages: dict[int, Entry | None] = {}
        self._attempts: Mapping[int, int] = {}  # This counts how often the turn of each message has begun.

    def __contains__(self, seq: int) -> bool:
        return seq in self._messages

    def require_paired(self, device: int) -> None:
        if device in self._unpaired:
            raise HandshakeError("handshake.revoked")

    def require_free_slot(self) -> None:
        if len(self._messages) >= limits.MAX_QUEUED_MESSAGES:
            raise QueueFullError("message.queue_full", limit=limits.MAX_QUEUED_MESSAGES)

    def add(self, message: Entry) -> None:
        self._messages[message.seq] = message

    def refresh(self) -> None:
        """Begin to close what has run out, and read from the ledger what waits. Raise if nothing can be written."""
        self._writer.require("write")
        self._expiry.check()
        self._attempts = self._ledger.unanswered_messages()
        self._messages = {seq: self._messages.get(seq) or self._ledger.get(seq) for seq in self._attempts}

    def next_work(self, besides: Collection[int] = ()) -> LiveVisit | list[WaitingMessage]:
        """Return a visit to close, or else the messages of one turn, leaving out those `besides`.

        Call `refresh` first.
        """
        waiting = []
        for seq in self._messages:
            if seq in besides:
                continue
            live_visit = self.visit_of(seq)
            state = live_visit.state if live_visit else None
            is_owners = self.actor_of(seq) == "owner"
            waiting.append(WaitingMessage(seq, self._attempts[seq], is_owners=is_owners, visit_state=state))
        live_visits = self._writer.live_visits
        # A background task closes its own visit.
        work = turn_order.choose_next(waiting, [each.state for each in live_visits.values() if not each.task])
        return live_visits[work.view.visit] if isinstance(work, VisitState) else work

    def visit_of(self, seq: int) -> LiveVisit | None:
        message = self._messages.get(seq)
        return self._writer.live_visits.get(message.visit) if message else None

    def actor_of(self, seq: int) -> str | None:
        message = self._messages.get(seq)
        return message.actor if message else None

    def is_disowned(self, seq: int) -> bool:
        """Return whether the message came from a device that has since been revoked."""
        message = self._messages.get(seq)
        return bool(message and isinstance(message.body, Message) and message.body.device in self._unpaired)

    def outcome_of(self, seq: int) -> Entry | None:
        """Return the reply or the failure that ended the message's turn."""
        return self._ledger.outcome(seq)

    def visits_awaiting_answers(self) -> set[int]:
        """Return the visits that have a waiting message. A closing phrase does not count: the close answers it."""
        phrases = {live_visit.state.farewell_seq for live_visit in self._writer.live_visits.values()}
        return {message.visit for seq, message in self._messages.items() if message and seq not in phrases}
