"""The rebuild of the database after an erase, which scrubs the last bytes of erased entries from its files."""

import asyncio
from contextlib import suppress

from samestream.errors import SamestreamError
from samestream.home.disk import explain_file_errors, write
from samestream.home.folder import Home
from samestream.ledger.database import Database
from samestream.ledger.spare import Spare
from samestream.ledger.store import Ledger

RETRY_SECONDS = 60


class Scrubber:
    """This finishes an erase in the database, and keeps trying across failures and restarts until it has."""

    def __init__(self, home: Home, database: Database) -> None:
        self._home = home
        self._database = database
        self._retry: asyncio.TimerHandle | None = None

    def begin(self) -> None:
        """Leave a file that says an erase is unfinished, so that the next start finishes it after a crash."""
        with explain_file_errors(self._home.erase_marker):
            write(self._home.erase_marker, "")

    def finish(self) -> None:
        """Scrub the database if an erase is unfinished. If that fails, raise, and try again later."""
        if self._retry:
            self._retry.cancel()
        if not self._home.erase_marker.exists():
            return
        try:
            Spare(self._home).follow_erases(Ledger(self._database))
            self._database.scrub()
        except SamestreamError as error:
            self._retry = asyncio.get_running_loop().call_later(RETRY_SECONDS, self.try_to_finish)
            raise SamestreamError("removal.unfinished", why=error) from error
        self._home.erase_marker.unlink()

    def try_to_finish(self) -> None:
        with suppress(SamestreamError):  # `finish` has already planned the next try.
            self.finish()
