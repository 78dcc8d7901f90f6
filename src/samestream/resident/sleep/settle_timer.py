"""Starting a settle when the talk pauses."""

import asyncio

from samestream.agent.ledger_writer import LedgerWriter
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.operations import Operation

QUIET_SECONDS = 30 * 60


class SettleTimer:
    def __init__(self, stream: LedgerWriter, inbox: Inbox) -> None:
        self._stream, self._inbox = stream, inbox
        self._quiet = asyncio.get_running_loop().call_later(QUIET_SECONDS, self.settle)

    def put_off(self) -> None:
        """The talk goes on."""
        self._quiet.cancel()
        self._quiet = asyncio.get_running_loop().call_later(QUIET_SECONDS, self.settle)

    def settle(self) -> None:
        for seat in list(self._stream.seats.values()):
            if (sleeper := self._inbox.sleeper(seat)).unsettled or self._inbox.busy:
                self._inbox.add(Operation(sleeper.settle, seat, yields=True))
