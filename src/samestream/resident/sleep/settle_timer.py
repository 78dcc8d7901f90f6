"""Starting a settle when the talk pauses."""

import asyncio

from samestream.agent.ledger_writer import LedgerWriter
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.operations import Operation

QUIET_SECONDS = 30 * 60


class SettleTimer:
    def __init__(self, writer: LedgerWriter, inbox: Inbox) -> None:
        self._writer, self._inbox = writer, inbox
        self._quiet = asyncio.get_running_loop().call_later(QUIET_SECONDS, self.settle)

    def put_off(self) -> None:
        """The talk goes on."""
        self._quiet.cancel()
        self._quiet = asyncio.get_running_loop().call_later(QUIET_SECONDS, self.settle)

    def settle(self) -> None:
        for live_visit in list(self._writer.live_visits.values()):
            if (sleep_runner := self._inbox.sleep_runner(live_visit)).unsettled or self._inbox.busy:
                self._inbox.add(Operation(sleep_runner.settle, live_visit, yields=True))
