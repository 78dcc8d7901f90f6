"""This module checks the ledger and the disk once a day, without a model."""

import shutil

from samestream.agent.ledger_writer import LedgerWriter
from samestream.core.entries import MAIN, Bulletin, EntryDraft
from samestream.core.timestamps import DAY_MS
from samestream.errors import SamestreamError
from samestream.home.clock import now
from samestream.home.disk import LOW_DISK_BYTES
from samestream.home.folder import Home
from samestream.i18n import tell
from samestream.ledger import audit
from samestream.ledger.store import Ledger
from samestream.resident.channels.chats import Chats
from samestream.work.actions import send


class DailyCheck:
    """This adds to the ledger only when something has newly gone wrong, so an idle persona does not grow."""

    def __init__(self, home: Home, writer: LedgerWriter, ledger: Ledger, chats: Chats) -> None:
        self._home = home
        self._writer = writer
        self._ledger = ledger
        self._chats = chats
        self._checked_at = now()
        self._problem = ""

    def run_if_due(self) -> None:
        if now() - self._checked_at > DAY_MS:
            self._checked_at = now()
            self._check()

    def _check(self) -> None:
        """Verify the end of the chain and look at the free space. Report a new problem."""
        problem = ""
        try:
            audit.verify_tail(self._ledger)
            if shutil.disk_usage(self._home.path).free < LOW_DISK_BYTES:
                problem = tell("job.little_room", path=self._home.path)
        except SamestreamError as error:
            problem = str(error)
        if problem and problem != self._problem:
            self._writer.append(MAIN, send.with_posting(EntryDraft(Bulletin(problem)), self._chats.owners_chat()))
        self._problem = problem
