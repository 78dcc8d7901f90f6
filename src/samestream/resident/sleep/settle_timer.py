"""This module starts a settle when the conversation pauses."""

import asyncio

from samestream.agent.ledger_writer import LedgerWriter
from samestream.core.sleep.triggers import SETTLE_AFTER_QUIET_SECONDS
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.operations import Operation
from samestream.resident.turn.visit_contexts import VisitContexts


class SettleTimer:
    """The timer runs out once no message has come for `SETTLE_AFTER_QUIET_SECONDS`."""

    def __init__(self, writer: LedgerWriter, contexts: VisitContexts, inbox: Inbox) -> None:
        self._writer = writer
        self._contexts = contexts
        self._inbox = inbox
        self._timer = asyncio.get_running_loop().call_later(SETTLE_AFTER_QUIET_SECONDS, self.settle_now)

    def postpone(self) -> None:
        """Start the wait again, because the talk goes on."""
        self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(SETTLE_AFTER_QUIET_SECONDS, self.settle_now)

    def settle_now(self) -> None:
        """Queue a settle for each visit that is due one. While work is under way, any visit may yet become due."""
        for live_visit in list(self._writer.live_visits.values()):
            if live_visit.task:
                continue  # A background task's result is noted with the turn that hears it.
            settler = self._contexts.of(live_visit).settler
            if settler.is_due or self._inbox.busy:
                self._inbox.add(Operation(settler.settle, live_visit, yields=True))
