"""This module makes backups on a schedule, and replaces those that an erase or a revocation has outdated."""

import asyncio
import os
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from sqlalchemy import select

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.settings import Settings
from samestream.core.api.custody import BackupInfo
from samestream.core.custody import backup_rules
from samestream.core.entries import (
    MAIN,
    Bulletin,
    Entry,
    EntryDraft,
    Handover,
    Recovery,
    Revocation,
    Rotation,
    Unpairing,
)
from samestream.custody import backup_folder
from samestream.errors import RequestError, SamestreamError
from samestream.home import backup_records
from samestream.home.clock import now
from samestream.home.config import BackupConfig
from samestream.i18n import tell
from samestream.ledger.schema import agenda, entries
from samestream.ledger.store import Ledger
from samestream.resident.channels.chats import Chats
from samestream.work import process
from samestream.work.actions import send

CHECK_SECONDS = 60
RETRY_MS = 3_600_000  # After a failure, no backup is due for this long, unless its disk has been plugged in since.
MAX_BACKUP_SECONDS = 6 * 3600
MAX_PROBLEM_CHARS = 600  # The owner is shown this much of the end of a failed backup's output.
PROGRESS_LINE = re.compile(r"[█░]+ ")
# A backup from before one of these would bring back what was revoked, or would be refused by the owner's devices.
OUTDATING_KINDS = (Unpairing, Revocation, Rotation, Recovery, Handover)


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
        self._woken = asyncio.Event()
        self._is_requested = False
        self._failed_at = 0
        self._failed_while_away = False
        self._checked_at = 0
        self.problem = ""  # This says why the last backup failed, if it did.
        self.busy = False

    def on_entry(self, entry: Entry) -> None:
        if entry.kind in ("erase", "unpairing", "revocation"):
            self._woken.set()

    async def list_backups(self) -> list[BackupInfo]:
        config = self._settings.config.backup
        if not config:
            return []
        # The folder may be on a disk that is asleep, or on a network.
        found = await asyncio.to_thread(backup_folder.find_backups, self._settings.home, config, self._persona_id)
        return backup_folder.with_erases(self._settings.home, found, self._ledger)

    async def describe_problem(self) -> str | None:
        """Say why the last backup failed, or else that the folder cannot be reached, since it then lists none."""
        config = self._settings.config.backup
        if config and not self.problem and await self._is_away():
            return tell("backup.folder_away", folder=backup_records.folder_of(self._settings.home, config))
        return self.problem or None

    def start_now(self) -> None:
        """Have `run` begin a backup at once, whether or not one is due."""
        if not self._settings.config.backup:
            raise RequestError("request.no_backups")
        self._writer.require("write")
        self.busy = True
        self._is_requested = True
        self._woken.set()

    async def run(self) -> None:
        """Make a backup whenever one is due or requested, until cancelled."""
        while True:
            self._woken.clear()
            config = self._settings.config.backup
            with suppress(SamestreamError):  # The next look tries again.
                if self._is_requested or (config and await self._is_due(config)):
                    await self._back_up()
            with suppress(TimeoutError):  # It is time for the next look.
                await asyncio.wait_for(self._woken.wait(), CHECK_SECONDS)

    async def _is_due(self, config: BackupConfig) -> bool:
        """Return whether the newest backup is outdated, or is old enough while the ledger has grown since."""
        if now() - self._failed_at < RETRY_MS and not (self._failed_while_away and not await self._is_away()):
            return False
        backups = await self._checked_backups()
        # A backup seems to be from the future if the clock has been put back.
        usable = [backup for backup in backups if backup_rules.is_usable(backup) and _age_in_hours(backup) >= 0]
        if not usable or any(backup.holds_erased for backup in backups):
            return True
        newest = usable[0]
        if self._last_outdating_seq() > newest.seq:
            return True
        if _age_in_hours(newest) < config.hours:
            return False
        self._sync_from_disk()
        return newest.seq != self._ledger.head.seq

    async def _checked_backups(self) -> list[BackupInfo]:
        """List the backups, after having those read that are new to this home or have changed."""
        backups = await self.list_backups()
        if any(backup.state == "unchecked" for backup in backups) and now() - self._checked_at > RETRY_MS:
            await self._run_command("--check")
            backups = await self.list_backups()
            if any(backup.state == "unchecked" for backup in backups):
                self._checked_at = now()
        return backups

    def _last_outdating_seq(self) -> int:
        """Return the seq of the newest entry that outdates earlier backups. The owner's end of a grant is one."""
        ends_of_grants = select(agenda.c.mark).where(agenda.c.kind == "grant")
        revoked = self._ledger.seqs_where(entries.c.seq.in_(ends_of_grants), entries.c.actor == "owner", newest=1)
        return max([self._ledger.latest_seq(OUTDATING_KINDS), *revoked])

    async def _is_away(self) -> bool:
        config = self._settings.config.backup
        return bool(config and await asyncio.to_thread(backup_records.is_folder_away, self._settings.home, config))

    async def _back_up(self) -> None:
        """Make one backup. Of several failures in a row, only the first brings the owner a bulletin."""
        self.busy = True
        try:
            result = await self._run_command()
        finally:
            self.busy = False
            self._is_requested = False
        if result.ok:
            self._failed_at = 0
            self.problem = ""
            return

        lines_without_progress = [line for line in result.text.splitlines() if not PROGRESS_LINE.match(line)]
        output = self._settings.redact(" ".join(lines_without_progress))
        was_failing = bool(self.problem)
        self._failed_at = now()
        self._failed_while_away = await self._is_away()
        self.problem = tell("backup.failed", why=output[-MAX_PROBLEM_CHARS:])
        if not was_failing:
            self._writer.append(MAIN, send.with_posting(EntryDraft(Bulletin(self.problem)), self._chats.owners_chat()))

    async def _run_command(self, *options: str) -> process.ProcessResult:
        """Run `samestream backup`, at a low priority where the system has `nice`."""
        home = self._settings.home
        nice = ["nice"] if shutil.which("nice") else []
        command = [*nice, sys.executable, "-P", "-m", "samestream", "backup", *options]
        environment = os.environ | {"SAMESTREAM_HOME": str(home.path)}
        return await process.run(command, home.path, environment, MAX_BACKUP_SECONDS)


def _age_in_hours(backup: BackupInfo) -> float:
    return (now() / 1000 - datetime.fromisoformat(backup.at).timestamp()) / 3600
