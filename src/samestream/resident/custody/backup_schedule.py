"""This module makes backups on a schedule."""

import asyncio
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.settings import Settings
from samestream.core.api.custody import BackupInfo
from samestream.core.entries import MAIN, Bulletin, EntryDraft
from samestream.custody.backup_folder import list_backups
from samestream.errors import RequestError, SamestreamError
from samestream.home.clock import now
from samestream.i18n import tell
from samestream.ledger.store import Ledger
from samestream.resident.channels.chats import Chats
from samestream.work import process
from samestream.work.actions import send

CHECK_SECONDS = 60
RETRY_MS = 3_600_000  # After a failure, no backup is due for this long.
MAX_BACKUP_SECONDS = 6 * 3600
MAX_PROBLEM_CHARS = 600  # The owner is shown this much of the end of a failed backup's output.


class BackupSchedule:
    """This runs `samestream backup` as another process, so that a backup costs the resident no memory or turn."""

    def __init__(
        self,
        writer: LedgerWriter,
        ledger: Ledger,
        settings: Settings,
        chats: Chats,
        persona_id: str,
        sync_from_disk: Callable[[], None],
    ) -> None:
        self._writer = writer
        self._ledger = ledger
        self._settings = settings
        self._chats = chats
        self._persona_id = persona_id
        self._sync_from_disk = sync_from_disk
        self._requested = asyncio.Event()
        self._failed_at = 0
        self.problem = ""  # This says why the last backup failed, if it did.
        self.busy = False

    def list_backups(self) -> list[BackupInfo]:
        config = self._settings.config.backup
        return list_backups(self._settings.home, config, self._persona_id) if config else []

    def start_now(self) -> None:
        """Have `run` begin a backup at once, whether or not one is due."""
        if not self._settings.config.backup:
            raise RequestError("request.no_backups")
        self._writer.require("write")
        self.busy = True
        self._requested.set()

    async def run(self) -> None:
        """Make a backup whenever one is due or requested, until cancelled."""
        while True:
            with suppress(SamestreamError):  # The next check tries again.
                if self._requested.is_set() or self._is_due():
                    await self._back_up()
            with suppress(TimeoutError):  # It is time for the next check.
                await asyncio.wait_for(self._requested.wait(), CHECK_SECONDS)

    def _is_due(self) -> bool:
        """Return whether the newest backup is old enough, and the ledger has grown since it was made."""
        config = self._settings.config.backup
        if not config or now() - self._failed_at < RETRY_MS:
            return False
        backups = self.list_backups()
        if not backups:
            return True
        newest = backups[0]
        age_seconds = now() / 1000 - datetime.fromisoformat(newest.at).timestamp()
        if abs(age_seconds) < config.hours * 3600:  # The age is negative if the clock has been put back.
            return False
        self._sync_from_disk()
        return newest.seq != self._ledger.head.seq

    async def _back_up(self) -> None:
        """Make one backup. Of several failures in a row, only the first brings the owner a bulletin."""
        home = self._settings.home
        command = [sys.executable, "-P", "-m", "samestream", "backup"]
        environment = os.environ | {"SAMESTREAM_HOME": str(home.path)}
        self.busy = True
        try:
            result = await process.run(command, home.path, environment, MAX_BACKUP_SECONDS)
        finally:
            self.busy = False
            self._requested.clear()
        if result.ok:
            self._failed_at = 0
            self.problem = ""
            return

        lines_without_progress = [line for line in result.text.splitlines() if not line.endswith("%")]
        output = self._settings.redact(" ".join(lines_without_progress))
        was_failing = bool(self.problem)
        self._failed_at = now()
        self.problem = tell("backup.failed", why=output[-MAX_PROBLEM_CHARS:])
        if not was_failing:
            self._writer.append(MAIN, send.with_posting(EntryDraft(Bulletin(self.problem)), self._chats.owners_chat()))
