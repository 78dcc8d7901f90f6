"""This module looks again for the files that an erase could not reach, so that it is finished once they are back."""

import asyncio
from contextlib import suppress

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.memory.memory_files import MemoryFiles
from samestream.core.entries import Entry
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.memory import postponed_lines

RETRY_SECONDS = 10


class PostponedWatch:
    """Reading a file is what takes its postponed lines out, so this only sees that the files are read."""

    def __init__(self, home: Home, writer: LedgerWriter, memory_files: MemoryFiles) -> None:
        self._home = home
        self._writer = writer
        self._memory_files = memory_files
        self._may_have_work = asyncio.Event()

    def on_entry(self, entry: Entry) -> None:
        if entry.kind in ("erase", "forget"):
            self._may_have_work.set()

    async def run(self) -> None:
        """Watch until cancelled. While nothing is postponed, this does not wake up."""
        while True:
            while postponed_lines.exist(self._home):
                await asyncio.sleep(RETRY_SECONDS)
                with suppress(SamestreamError):  # It is tried again.
                    await self._look()
            self._may_have_work.clear()
            await self._may_have_work.wait()

    async def _look(self) -> None:
        if self._writer.allows("write"):
            await self._memory_files.catch_up()
            if not self._memory_files.unreadable_paths:
                postponed_lines.discard(self._home)
