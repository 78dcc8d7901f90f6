"""This module commits the owner's hand edits to the memory files outside a turn."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from samestream.agent.bench.head import BenchHead
from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.memory.memory_files import PAUSE_SECONDS, MemoryFiles
from samestream.errors import RequestError, SamestreamError
from samestream.i18n import Phrase

BUSY_PAUSE_SECONDS = 0.05  # While a turn runs, indexing leaves it most of the time.


class HandEdits:
    """This lets a look at memory show what the owner has just edited. `head` is that of the main bench."""

    def __init__(
        self, writer: LedgerWriter, memory_files: MemoryFiles, head: BenchHead, is_busy: Callable[[], bool]
    ) -> None:
        self._writer = writer
        self._memory_files = memory_files
        self._head = head
        self._is_busy = is_busy
        self.problems: list[Phrase] = []  # These were wrong with the files when they were last read.

    @property
    def backlog(self) -> int | None:
        return self._memory_files.backlog

    @property
    def unreadable_paths(self) -> set[str]:
        return self._memory_files.unreadable_paths

    def commit(self) -> None:
        """Commit the edits. Unless the resident is busy, also bring the head up to date with them."""
        if not self._writer.allows("write"):
            return
        with suppress(SamestreamError):  # A full disk must not stop the owner from looking.
            if self._is_busy():  # A new head in the middle of a request would void the signature on its answer.
                self.problems = self._memory_files.commit_hand_edits()
            else:
                self.problems = self._head.refresh()

    async def catch_up(self, name: str = "") -> None:
        """Commit the edits, and wait for their indexing unless that takes long. The notes of that name are not left."""
        self.commit()
        if self._writer.allows("write") and self._memory_files.may_miss_edits:
            with suppress(SamestreamError):  # A full disk must not stop the owner from looking.
                is_complete = await self._memory_files.catch_up(if_quick=True)
                if name and not is_complete:
                    self._memory_files.commit_hand_edits_named(name)
            self.commit()

    def require_indexed(self) -> None:
        """Refuse what would go wrong for the notes that are not yet indexed."""
        if self.backlog:
            raise RequestError("request.indexing", count=self.backlog)

    async def run(self) -> None:
        """Index in the background whatever a look has left, until cancelled."""
        has_fallen_behind = self._memory_files.has_fallen_behind
        while await has_fallen_behind.wait():
            with suppress(SamestreamError):  # The next look sets the work going again.
                while self.backlog is not None and self._writer.allows("write"):
                    self._memory_files.commit_slice()
                    await asyncio.sleep(BUSY_PAUSE_SECONDS if self._is_busy() else PAUSE_SECONDS)
            has_fallen_behind.clear()
