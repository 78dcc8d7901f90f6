"""This module runs a forget or an erase ahead of the resident's other work."""

import asyncio
from collections.abc import Callable

from msgspec.structs import replace

from samestream.agent.erasure.eraser import Eraser
from samestream.agent.erasure.erasure_planner import ErasurePlanner
from samestream.agent.erasure.preparation import PreparedErasure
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
        self._lock = asyncio.Lock()  # Without it, one erase would interrupt another that is still being planned.

    async def run(self, request: ErasureRequest) -> ErasureResult:
        """Preview the request or, if it is confirmed, carry it out.

        A turn or a sleep under way may have read what is to go, so it is interrupted first. A request that is wrong,
        takes nothing or has another plan than was shown interrupts nothing.
        """
        if request.erase and request.text and self._writer.allows("write"):
            self._memory_files.distrust_watches()
        await self.index_every_note()
        preview = await self._planner.preview(request)
        if not request.confirm or _differs_from_shown(request, preview):
            return preview.shown
        if self._inbox.busy and not preview.shown.kinds and not (request.with_files and preview.shown.workspace):
            await self.finish()
            return replace(preview.shown, done=True)
        results = []

        async def work(_: Emit) -> None:
            results.append(await self._carry_out(request, preview))

        async with self._lock:
            self._writer.require("write")
            await self._inbox.cut_in(Operation(work)).wait()
        await self.finish()
        return results[0]

    async def _carry_out(self, request: ErasureRequest, prepared: PreparedErasure) -> ErasureResult:
        """Remove the entries. The plan is made afresh if the interrupted work or an edit has added to the ledger."""
        await self.index_every_note()
        if self._writer.next_seq != prepared.upto + 1:
            prepared = await self._planner.prepare(request)
        if _differs_from_shown(request, prepared):
            return prepared.shown
        self._take_away(request, prepared)
        deleted = prepared.shown.workspace if request.erase and request.with_files else ()
        return replace(prepared.shown, done=True, left=[path for path in prepared.shown.left if path not in deleted])

    async def finish(self) -> None:
        """Wait until the database has lost the last bytes of all that is erased, or raise."""
        await self._scrubber.finish()

    async def index_every_note(self) -> None:
        """Make sure that the next plan covers all notes as they now are, or raise."""
        self._sync_from_disk()
        if self._writer.allows("write"):
            await self._memory_files.catch_up()

    def remove(self, request: ErasureRequest, prepared: PreparedErasure) -> None:
        """Carry out a plan that has just been made. Nothing else may be running."""
        self._take_away(request, prepared)
        self._scrubber.finish_soon()

    def _take_away(self, request: ErasureRequest, prepared: PreparedErasure) -> None:
        if request.erase and prepared.plan.gone:
            self._scrubber.begin()
        self._eraser.carry_out(request, prepared)
        self._on_erased()


def _differs_from_shown(request: ErasureRequest, prepared: PreparedErasure) -> bool:
    return request.plan not in (None, prepared.shown.plan)
