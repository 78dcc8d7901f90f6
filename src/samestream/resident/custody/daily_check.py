"""The daily look at the ledger and the disk, which needs no model."""

import shutil

from samestream.agent.services import Services
from samestream.core import limits
from samestream.core.entries import MAIN, Bulletin, EntryDraft
from samestream.core.times import DAY
from samestream.errors import SamestreamError
from samestream.home.clock import now
from samestream.i18n import tell
from samestream.ledger import audit, recall_terms
from samestream.resident.work.triggers import Triggers
from samestream.work.actions import send


class DailyCheck:
    def __init__(self, services: Services, triggers: Triggers) -> None:
        self._services, self._writer, self._triggers = services, services.writer, triggers
        self._done, self._ailment = now(), ""

    def look(self) -> None:
        if now() - self._done > DAY:
            self._done = now()
            self._keep_up()

    def _keep_up(self) -> None:
        """It adds to the ledger only when something has newly gone wrong."""
        ledger, home, ailment = self._writer.ledger, self._services.home, ""
        try:
            audit.verify_tail(ledger)
            with ledger.database.writing() as connection:
                recall_terms.of(connection).merge(connection, wholly=False)
            ailment = (
                tell("job.little_room", path=home.path) if shutil.disk_usage(home.path).free < limits.LOW_DISK else ""
            )
        except SamestreamError as error:
            ailment = str(error)
        if ailment and ailment != self._ailment:
            self._writer.append(
                MAIN, send.posted(EntryDraft(Bulletin(ailment)), send.owners_chat(self._triggers.chats))
            )
        self._ailment = ailment
