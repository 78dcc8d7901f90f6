"""Backups on a schedule. Each is the terminal's own command, so that it costs the resident no memory and no turn."""

import asyncio
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from samestream.agent.services import Services
from samestream.core.api.custody import BackupInfo
from samestream.core.entries import MAIN, Bulletin, EntryDraft
from samestream.custody import backup
from samestream.errors import RequestError, SamestreamError
from samestream.home.clock import now
from samestream.i18n import tell
from samestream.resident.work.triggers import Triggers
from samestream.work import process
from samestream.work.actions import send

LOOK, AGAIN = 60, 3_600_000  # seconds between looks; milliseconds after a failure
LONGEST = 6 * 3600  # seconds


class BackupSchedule:
    """`take_in` brings the config and the hand edits up to date."""

    def __init__(self, services: Services, triggers: Triggers, persona: str, take_in: Callable[[], object]) -> None:
        self._services, self._triggers, self._persona, self._take_in = services, triggers, persona, take_in
        self._wanted, self._failed = asyncio.Event(), 0
        self.problem, self.busy = "", False

    def listed(self) -> list[BackupInfo]:
        config = self._services.config.backup
        return backup.listed(self._services.home, config, self._persona) if config else []

    def hurry(self) -> None:
        if not self._services.config.backup:
            raise RequestError("request.no_backups")
        self._services.writer.require("write")
        self.busy = True
        self._wanted.set()

    async def run(self) -> None:
        while True:
            with suppress(SamestreamError):
                if self._wanted.is_set() or self._is_due():
                    await self._make()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), LOOK)

    def _is_due(self) -> bool:
        """None is made of a ledger that has not grown."""
        if not (config := self._services.config.backup) or now() - self._failed < AGAIN:
            return False
        if not (made := self.listed()):
            return True
        if abs(now() / 1000 - datetime.fromisoformat(made[0].at).timestamp()) < config.hours * 3600:
            return False
        self._take_in()
        return made[0].seq != self._services.writer.ledger.head.seq

    async def _make(self) -> None:
        home, self.busy = self._services.home, True
        try:
            command, env = [sys.executable, "-P", "-m", "samestream", "backup"], {"SAMESTREAM_HOME": str(home.path)}
            ran = await process.run(command, home.path, os.environ | env, LONGEST)
        finally:
            self.busy = False
            self._wanted.clear()
        why = self._services.secrets.scrub(" ".join(line for line in ran.text.splitlines() if not line.endswith("%")))
        known, self._failed = self.problem, 0 if ran.ok else now()
        self.problem = "" if ran.ok else tell("backup.failed", why=why[-600:])
        if self.problem and not known:
            told = send.posted(EntryDraft(Bulletin(self.problem)), send.owners_chat(self._triggers.chats))
            self._services.writer.append(MAIN, told)
