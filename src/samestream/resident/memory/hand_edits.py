"""This module commits the owner's hand edits to the memory files outside a turn."""

from contextlib import suppress

from samestream.agent.bench.head import BenchHead
from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.memory.memory_files import MemoryFiles
from samestream.errors import SamestreamError
from samestream.i18n import Phrase


class HandEdits:
    """This lets a look at memory show what the owner has just edited. `head` is that of the main bench."""

    def __init__(self, writer: LedgerWriter, memory_files: MemoryFiles, head: BenchHead) -> None:
        self._writer = writer
        self._memory_files = memory_files
        self._head = head
        self.problems: list[Phrase] = []  # These were wrong with the files when they were last read.

    def commit(self, is_busy: bool) -> None:
        """Commit the edits. Unless the resident is busy, also bring the head up to date with them."""
        if not self._writer.allows("write"):
            return
        with suppress(SamestreamError):  # A full disk must not stop the owner from looking.
            if is_busy:  # A new head in the middle of a request would void the signature on its answer.
                self.problems = self._memory_files.commit_hand_edits()
            else:
                self.problems = self._head.refresh()
