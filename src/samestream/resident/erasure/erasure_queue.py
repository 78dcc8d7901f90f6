"""When a forget or an erase runs."""

from collections.abc import Callable

from samestream.agent.erasure.eraser import Eraser
from samestream.agent.erasure.erasure_planner import ErasurePlanner
from samestream.agent.erasure.scrubber import Scrubber
from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_updates import Emit
from samestream.core.api.erasure import ErasureRequest, ErasureResult
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.operations import Operation


class ErasureQueue:
    def __init__(
        self,
        writer: LedgerWriter,
        inbox: Inbox,
        planner: ErasurePlanner,
        eraser: Eraser,
        scrubber: Scrubber,
        sync_from_disk: Callable[[], None],
        on_erased: Callable[[], None],
    ) -> None:
        self._writer = writer
        self._inbox = inbox
        self._planner = planner
        self._eraser = eraser
        self._scrubber = scrubber
        self._sync_from_disk = sync_from_disk
        self._on_erased = on_erased

    async def run(self, asked: ErasureRequest) -> ErasureResult:
        """A turn or a sleep under way may have read what is to go, so it is interrupted first."""
        self._sync_from_disk()
        if not asked.confirm or self._inbox.busy:  # A wrong or empty request must interrupt nothing.
            preview = self._planner.describe(asked, self._planner.prepare(asked))
            if not asked.confirm or not preview.kinds:
                return preview
        results = []

        async def work(_: Emit) -> None:
            results.append(self._carry_out(asked))

        self._writer.require("write")
        await self._inbox.cut_in(Operation(work)).wait()
        return results[0]

    def _carry_out(self, asked: ErasureRequest) -> ErasureResult:
        self._sync_from_disk()
        prepared = self._planner.prepare(asked)
        result = self._planner.describe(asked, prepared)
        if asked.erase and prepared.plan.gone:
            self._scrubber.begin()
        self._eraser.carry_out(asked, prepared)
        self._on_erased()
        self._scrubber.finish()
        return result
