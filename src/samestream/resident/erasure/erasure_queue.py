"""This module runs a forget or an erase ahead of the resident's other work."""

from collections.abc import Callable

from samestream.agent.erasure.eraser import Eraser
from samestream.agent.erasure.erasure_planner import ErasurePlanner, PreparedErasure
from samestream.agent.erasure.scrubber import Scrubber
from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_updates import Emit
from samestream.agent.memory.memory_files import MemoryFiles
from samestream.core.api.erasure import ErasureRequest, ErasureResult
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.operations import Operation


class ErasureQueue:
    """This makes sure that nothing else runs while entries are removed. `on_erased` is called once they are."""

    def __init__(
        self,
        writer: LedgerWriter,
        inbox: Inbox,
        planner: ErasurePlanner,
        eraser: Eraser,
        scrubber: Scrubber,
        memory_files: MemoryFiles,
        sync_from_disk: Callable[[], None],
        on_erased: Callable[[], None],
    ) -> None:
        self._writer = writer
        self._inbox = inbox
        self._planner = planner
        self._eraser = eraser
        self._scrubber = scrubber
        self._memory_files = memory_files
        self._sync_from_disk = sync_from_disk
        self._on_erased = on_erased

    async def run(self, request: ErasureRequest) -> ErasureResult:
        """Preview the request or, if it is confirmed, carry it out.

        A turn or a sleep under way may have read what is to go, so it is interrupted first.
        """
        self._sync_from_disk()
        if self._writer.allows("write") and self._memory_files.may_miss_edits:
            await self._memory_files.catch_up()  # A plan covers only the notes that are indexed.
        if not request.confirm or self._inbox.busy:  # A wrong or empty request must interrupt nothing.
            preview = self._planner.describe(request, self._planner.prepare(request))
            if not request.confirm or not preview.kinds:
                return preview
        results = []

        async def work(_: Emit) -> None:
            results.append(self._carry_out(request))

        self._writer.require("write")
        await self._inbox.cut_in(Operation(work)).wait()
        await self._scrubber.finish()
        return results[0]

    def _carry_out(self, request: ErasureRequest) -> ErasureResult:
        """Remove the entries. The plan is made afresh, because the interrupted work may have added to the ledger."""
        self.index_every_note()
        prepared = self._planner.prepare(request)
        result = self._planner.describe(request, prepared)
        self._take_away(request, prepared)
        return result

    def index_every_note(self) -> None:
        """Make sure that the next plan covers all notes as they now are, or raise."""
        self._sync_from_disk()
        self._memory_files.commit_every_hand_edit()

    def remove(self, request: ErasureRequest, prepared: PreparedErasure) -> None:
        """Carry out a plan that has just been made. Nothing else may be running."""
        self._take_away(request, prepared)
        self._scrubber.finish_soon()

    def _take_away(self, request: ErasureRequest, prepared: PreparedErasure) -> None:
        if request.erase and prepared.plan.gone:
            self._scrubber.begin()
        self._eraser.carry_out(request, prepared)
        self._on_erased()
