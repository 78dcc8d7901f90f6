"""Backups on a schedule. Each is the terminal's own command, so that it costs the resident no memory and no turn."""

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
from samestream.custody import backup
from samestream.errors import RequestError, SamestreamError
from samestream.home.clock import now
from samestream.i18n import tell
from samestream.ledger.store import Ledger
from samestream.resident.channels.chats import Chats
from samestream.work import process
from samestream.work.actions import send

CHECK_SECONDS = 60
RETRY_MS = 3_600_000  # after a failure
LONGEST_SECONDS = 6 * 3600


class BackupSchedule:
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
        self.problem = ""
        self.busy = False

    def list_backups(self) -> list[BackupInfo]:
        config = self._settings.config.backup
        return backup.listed(self._settings.home, config, self._persona_id) if config else []

    def start_now(self) -> None:
        if not self._settings.config.backup:
            raise RequestError("request.no_backups")
        self._writer.require("write")
        self.busy = True
        self._requested.set()

    async def run(self) -> None:
        while True:
            with suppress(SamestreamError):  # The next check tries again.
                if self._requested.is_set() or self._is_due():
                    await self._back_up()
            with suppress(TimeoutError):  # It is time for the next check.
                await asyncio.wait_for(self._requested.wait(), CHECK_SECONDS)

    def _is_due(self) -> bool:
        """No backup is made of a ledger that has not grown."""
        config = self._settings.config.backup
        if not config or now() - self._failed_at < RETRY_MS:
            return False
        made = self.list_backups()
        if not made:
            return True
        if abs(now() / 1000 - datetime.fromisoformat(made[0].at).timestamp()) < config.hours * 3600:
            return False
        self._sync_from_disk()
        return made[0].seq != self._ledger.head.seq

    async def _back_up(self) -> None:
        home = self._settings.home
        command = [sys.executable, "-P", "-m", "samestream", "backup"]
        self.busy = True
        try:
            ran = await process.run(
                command, home.path, os.environ | {"SAMESTREAM_HOME": str(home.path)}, LONGEST_SECONDS
            )
        finally:
            self.busy = False
            self._requested.clear()
        why = self._settings.scrub(" ".join(line for line in ran.text.splitlines() if not line.endswith("%")))
        was_failing = bool(self.problem)
        self._failed_at = 0 if ran.ok else now()
        self.problem = "" if ran.ok else tell("backup.failed", why=why[-600:])
        if self.problem and not was_failing:
            self._writer.append(MAIN, send.posted(EntryDraft(Bulletin(self.problem)), self._chats.owners_chat()))
