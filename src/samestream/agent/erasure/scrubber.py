"""The scrub after an erase, which removes the last bytes of erased entries from the database and the spare copy."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from samestream.core.entries import Erase
from samestream.errors import LedgerBusyError, SamestreamError
from samestream.home.disk import explain_file_errors, write
from samestream.home.folder import Home
from samestream.ledger import scrub
from samestream.ledger.spare import Spare
from samestream.ledger.store import Ledger

STEPS_AT_ONCE = 10  # These are enough for an erase of a few hundred entries that are near each other.
# After this much work comes a pause, which is long enough for a request's several rounds of the loop.
WORK_SECONDS = 0.03
PAUSE_SECONDS = 0.01
# A reader of the database, such as a backup, is waited for this often and this long, and then the scrub fails.
READER_WAITS = 20
READER_WAIT_SECONDS = 0.2
RETRY_SECONDS = 60


class Scrubber:
    """This finishes an erase in the database, and keeps trying across failures and restarts until it has."""

    def __init__(self, home: Home, ledger: Ledger) -> None:
        self._home = home
        self._ledger = ledger
        self._lock = asyncio.Lock()  # It is held while a scrub takes its steps.
        self._later_try: asyncio.Task[None] | None = None

    def begin(self) -> None:
        """Leave a file that says an erase is unfinished, so that the next start finishes it after a crash."""
        with explain_file_errors(self._home.erase_marker):
            write(self._home.erase_marker, "")

    async def finish(self) -> None:
        """Scrub the database, and let other work run meanwhile. If that fails, raise, and try again later."""
        self._try_later(RETRY_SECONDS)  # This also covers a caller that is cancelled.
        try:
            await self._scrub()
        except SamestreamError as error:
            raise SamestreamError("removal.unfinished", why=error) from error

    def finish_soon(self) -> None:
        """Finish a small scrub at once, and go on with a large one in the background. Raise if it fails at once."""
        self._try_later(0)
        if self._lock.locked():
            return
        try:
            if self._is_needed() and len(list(islice(self._steps(), STEPS_AT_ONCE))) < STEPS_AT_ONCE:
                self._conclude()
        except SamestreamError as error:
            raise SamestreamError("removal.unfinished", why=error) from error

    def try_to_finish(self) -> None:
        with suppress(SamestreamError):  # The next try is already planned.
            self.finish_soon()

    def close(self) -> None:
        """Leave what remains to the next resident."""
        if self._later_try:
            self._later_try.cancel()

    def _try_later(self, seconds: float) -> None:
        self.close()
        self._later_try = asyncio.create_task(self._keep_trying(seconds))

    async def _keep_trying(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        while True:
            with suppress(SamestreamError):  # Whoever asked for the erase has been told that it is unfinished.
                return await self._scrub()
            await asyncio.sleep(RETRY_SECONDS)

    async def _scrub(self) -> None:
        async with self._lock:
            for _ in range(READER_WAITS):
                with suppress(LedgerBusyError):  # The reader may soon be done.
                    return await self._take_all_steps()
                await asyncio.sleep(READER_WAIT_SECONDS)
            await self._take_all_steps()

    async def _take_all_steps(self) -> None:
        if self._is_needed():
            resumed_at = time.monotonic()
            for _ in self._steps():
                if time.monotonic() - resumed_at > WORK_SECONDS:
                    await asyncio.sleep(PAUSE_SECONDS)
                    resumed_at = time.monotonic()
            self._conclude()

    def _steps(self) -> Iterator[None]:
        """Go on until nothing is left, since another erase may come between two steps."""
        erase_seq = None
        while erase_seq != self._ledger.latest_seq([Erase]):
            erase_seq = self._ledger.latest_seq([Erase])
            yield from scrub.steps(self._ledger.database)
            yield from Spare(self._home).erase_steps(self._ledger)

    def _is_needed(self) -> bool:
        """Tell whether anything is left. A migration or another node may have left it, and then there is no file."""
        if not self._home.erase_marker.exists() and scrub.is_unfinished(self._ledger.database):
            self.begin()
        return self._home.erase_marker.exists()

    def _conclude(self) -> None:
        self._ledger.database.clear_journal()
        self._home.erase_marker.unlink(missing_ok=True)
