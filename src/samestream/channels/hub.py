"""Keeping the running channels in step with the config, and handing each its replies."""

import asyncio
from contextlib import suppress

from samestream import i18n
from samestream.channels.adapter import ChannelError, adapter_for
from samestream.channels.channel import Channel
from samestream.channels.directory import ChatDirectory
from samestream.core.api.status import ChannelStatus
from samestream.core.entries import Entry
from samestream.errors import SamestreamError
from samestream.i18n import Phrase
from samestream.ledger import outbox
from samestream.resident.resident import Resident

LOOK = 2.0  # seconds between looks at the config


class ChannelHub:
    def __init__(self, resident: Resident) -> None:
        self._resident, self.directory = resident, ChatDirectory(resident)
        self._running: dict[str, tuple[object, Channel]] = {}
        self._unstarted: dict[str, Phrase] = {}
        self._stirred = asyncio.Event()
        resident.writer.subscribe(self._hear)

    async def run(self) -> None:
        try:
            while True:
                self._stirred.clear()
                with suppress(SamestreamError):
                    await self._follow()
                    self._hand_out()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._stirred.wait(), LOOK)
        finally:
            for _, channel in self._running.values():
                await channel.close()

    def reached(self) -> tuple[ChannelStatus, ...]:
        problems = {name: channel.problem for name, (_, channel) in self._running.items()} | self._unstarted
        found = []
        for name in self._resident.config.channels.configured:
            problem = problems.get(name, Phrase("channel.connecting"))
            found.append(ChannelStatus(name, bool(self.directory.owner(name)), str(problem) if problem else None))
        return tuple(found)

    def _hear(self, entry: Entry) -> None:
        if self._running and entry.kind in ("reply", "failure"):
            self._stirred.set()
            live_visit = self._resident.writer.live_visits.get(entry.visit)
            if live_visit and live_visit.state.contract.scope == "instant":
                with self._resident.ledger.database.reading() as connection:
                    self.directory.fleeting |= {entry.seq: entry} if outbox.owes(connection, entry.seq) else {}
        elif entry.kind == "posting":
            self._stirred.set()
        elif entry.kind in ("forget", "erase") and entry.actor == "owner":
            self.directory.fleeting.clear()

    async def _follow(self) -> None:
        self._resident.reload_config()
        config, secrets = self._resident.config, self._resident.secrets
        i18n.language.set(config.language or i18n.language.get())
        wanted = {
            name: (each.base_url, *map(secrets.get, each.secret_names), config.language)
            for name, each in config.channels.configured.items()
        }
        for name in [name for name, (settings, _) in self._running.items() if wanted.get(name) != settings]:
            await self._running.pop(name)[1].close()
        self._unstarted.clear()
        for name, each in config.channels.configured.items():
            try:
                if name not in self._running:
                    adapter = adapter_for(name, each, secrets.get)
                    self._running[name] = wanted[name], Channel(name, adapter, self._resident, self.directory)
            except ChannelError as trouble:
                self._unstarted[name] = trouble.words

    def _hand_out(self) -> None:
        if self._running:
            with self._resident.ledger.database.reading() as connection:
                owed = outbox.chats(connection)
            for seq in owed:
                if (chat := self.directory.chats.get(seq)) and chat.channel in self._running:
                    self._running[chat.channel][1].responder.deliver(seq)
