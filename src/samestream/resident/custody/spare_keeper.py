"""This module keeps the spare copy of the ledger up to date while the resident runs."""

import asyncio
import random
import threading
import time
from contextlib import suppress

from samestream.core.entries import Entry
from samestream.custody import ledger_access
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.i18n import tell
from samestream.ledger.spare import Spare
from samestream.ledger.store import Ledger

# New entries wait this long, so that those of a turn are copied together. A seal ends the wait.
GATHER_SECONDS = 3
RETRY_SECONDS = 60
CHECK_SECONDS = 60  # While the ledger grows, one segment is checked this often.
# A stop copies at most this many segments, so that it never waits for a first copy of a long life.
MAX_SEGMENTS_AT_STOP = 20


class SpareKeeper:
    """This copies new entries in a thread, on a connection of its own. With none, it does not even wake.

    A ledger on PostgreSQL gets no running copy, since an erase could not reach that of a node which is down.
    """

    def __init__(self, home: Home, ledger: Ledger) -> None:
        self._home = home
        self._ledger = ledger
        self._spare = Spare(home)
        self._has_new_entries = asyncio.Event()
        self._is_sealed = asyncio.Event()
        self._is_stopping = threading.Event()
        self._is_running = False
        self._checked_at = time.monotonic()
        self.problem = ""  # This says why the last copy failed, if it did.

    def on_entry(self, entry: Entry) -> None:
        self._has_new_entries.set()
        if entry.kind == "seal":
            self._is_sealed.set()

    async def copied_seq(self) -> int | None:
        """Read the end of the spare copy, and return its last sound seq. Return None where none is kept."""
        if self._ledger.database.is_shared:
            return None
        try:
            return (await asyncio.to_thread(self._spare.head)).seq
        except SamestreamError:
            # The next copy fails too, and `problem` then says why.
            return 0

    async def run(self) -> None:
        """Copy whenever the ledger has grown, until cancelled."""
        if self._ledger.database.is_shared:
            return
        self._is_running = True
        while True:
            with suppress(TimeoutError):  # No seal came, so it is time to copy.
                await asyncio.wait_for(self._is_sealed.wait(), GATHER_SECONDS)
            self._is_sealed.clear()
            self._has_new_entries.clear()
            try:
                await asyncio.to_thread(self._copy)
            except SamestreamError as error:
                self.problem = tell("spare.failed", why=error)
                await asyncio.sleep(RETRY_SECONDS)
                continue
            self.problem = ""
            await self._has_new_entries.wait()

    def close(self) -> None:
        """Copy the last entries. The resident's own connection can read them even if the file has been deleted."""
        self._is_stopping.set()
        if not self._is_running:
            return
        with suppress(SamestreamError):  # The next start tries again, and `doctor` says how far the copy goes.
            for _ in range(MAX_SEGMENTS_AT_STOP):
                if not self._spare.copy_more(self._ledger):
                    break
            self._copy_key(self._ledger)

    def _copy(self) -> None:
        """Bring the spare copy up to date."""
        with ledger_access.open_for_reading(self._home) as ledger:
            self._copy_key(ledger)
            step_count = 0
            began = time.monotonic()
            while self._spare.copy_more(ledger):
                step_count += 1
                # A long copy rests for as long as it works, which leaves the disk and the lock to others.
                rest_seconds = time.monotonic() - began if step_count > 1 else 0
                if self._is_stopping.wait(rest_seconds):
                    return
                began = time.monotonic()
            if time.monotonic() - self._checked_at > CHECK_SECONDS:
                self._checked_at = time.monotonic()
                self._check_any_segment(ledger)

    def _check_any_segment(self, ledger: Ledger) -> None:
        """Read one segment, chosen by chance so that in time all are read, and copy it again if it is damaged."""
        spans = self._spare.spans()
        if spans:
            span = random.choice(spans)
            if not self._spare.is_sound(ledger, *span):
                self._spare.mend(ledger, *span)

    def _copy_key(self, ledger: Ledger) -> None:
        # This raises for a key that is damaged or foreign, which must not replace the good one.
        ledger_access.key_of(self._home, ledger)
        self._spare.copy_key()
