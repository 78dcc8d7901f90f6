"""This module keeps the running channels in step with the config, and tells each when it has replies to send."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from samestream import i18n
from samestream.channels.adapter_loader import make_adapter
from samestream.channels.channel_error import ChannelError
from samestream.channels.channel_factory import start_channel
from samestream.channels.chat_directory import ChatDirectory
from samestream.channels.listener import ChannelListener
from samestream.core.api.status import ChannelStatus
from samestream.core.entries import Entry
from samestream.errors import SamestreamError
from samestream.home.channel_config import ChannelConfig
from samestream.i18n import Phrase
from samestream.ledger import outbox
from samestream.resident.resident import Resident

CONFIG_POLL_SECONDS = 2.0


class StartupSettings(NamedTuple):
    """This holds what a channel reads only when it starts. A change in any of it restarts the channel."""

    base_url: str | None
    secret_values: tuple[str | None, ...]
    language: str | None


class RunningChannel(NamedTuple):
    """This holds a channel with the settings that it was started with."""

    channel: ChannelListener
    settings: StartupSettings


class ChannelHub:
    """This runs a channel for each chat app in the config."""

    def __init__(self, resident: Resident) -> None:
        self._settings = resident.settings
        self._ledger = resident.ledger
        self._writer = resident.writer
        self._reload_config = resident.reload_config
        self.directory = ChatDirectory(resident.chats, resident.ledger, resident.writer.main, resident.settings)
        # These are the unsent replies of `instant` visits, by seq. The visit's close may erase them from the ledger
        # before they have been sent.
        self._instant_replies: dict[int, Entry] = {}
        self._start_channel = partial(start_channel, resident, self.directory, self._instant_replies)
        self._running: dict[str, RunningChannel] = {}
        self._start_problems: dict[str, Phrase] = {}
        self._outbox_changed = asyncio.Event()
        self._writer.subscribe(self._on_entry)
        resident.take_channel_statuses_from(self.statuses)

    async def run(self) -> None:
        """Follow the config and the outbox until cancelled, and then close every channel."""
        try:
            while True:
                self._outbox_changed.clear()
                # The next round tries again, and whatever is owed stays in the outbox meanwhile.
                with suppress(SamestreamError):
                    await self._apply_config()
                    self._start_deliveries()
                # The time-out only means that it is time to look at the config again.
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._outbox_changed.wait(), CONFIG_POLL_SECONDS)
        finally:
            for running in self._running.values():
                await running.channel.close()

    def statuses(self) -> tuple[ChannelStatus, ...]:
        """Return the status of each chat app in the config."""
        statuses = []
        for name in self._settings.config.channels.configured:
            problem = self._problem_of(name)
            is_paired = bool(self.directory.owner(name))
            statuses.append(ChannelStatus(name, is_paired, str(problem) if problem else None))
        return tuple(statuses)

    def _problem_of(self, name: str) -> Phrase | None:
        if name in self._start_problems:
            return self._start_problems[name]
        if name in self._running:
            return self._running[name].channel.problem
        return Phrase("channel.connecting")

    def _on_entry(self, entry: Entry) -> None:
        """Wake the loop for an entry that may have added to the outbox, and keep the instant replies up to date."""
        if self._running and entry.kind in ("reply", "failure"):
            self._outbox_changed.set()
            self._keep_if_instant(entry)
        elif entry.kind == "posting":
            self._outbox_changed.set()
        elif entry.kind in ("forget", "erase") and entry.actor == "owner":
            # The owner may have meant one of these replies, which must then not be sent.
            self._instant_replies.clear()

    def _keep_if_instant(self, reply: Entry) -> None:
        live_visit = self._writer.live_visits.get(reply.visit)
        if not live_visit or live_visit.state.contract.scope != "instant":
            return
        with self._ledger.database.reading() as connection:
            if outbox.is_pending(connection, reply.seq):
                self._instant_replies[reply.seq] = reply

    async def _apply_config(self) -> None:
        """Close the channels that have left the config or whose settings have changed, and start the missing."""
        self._reload_config()
        config = self._settings.config
        secrets = self._settings.secrets
        configured = config.channels.configured
        # A channel's tasks inherit the language that is set when it starts.
        i18n.current_language.set(config.language or i18n.current_language.get())

        def startup_settings(app_config: ChannelConfig) -> StartupSettings:
            secret_values = tuple(secrets.get(variable) for variable in app_config.secret_names)
            return StartupSettings(app_config.base_url, secret_values, config.language)

        wanted = {name: startup_settings(app_config) for name, app_config in configured.items()}
        outdated = [name for name, running in self._running.items() if wanted.get(name) != running.settings]
        for name in outdated:
            await self._running.pop(name).channel.close()

        self._start_problems.clear()
        for name, app_config in configured.items():
            if name in self._running:
                continue
            try:
                adapter = make_adapter(name, app_config, secrets.get)
                self._running[name] = RunningChannel(self._start_channel(name, adapter), wanted[name])
            except ChannelError as error:
                self._start_problems[name] = error.phrase

    def _start_deliveries(self) -> None:
        """Make sure that a delivery is under way for each chat that is owed something and can be reached."""
        if not self._running:
            return
        with self._ledger.database.reading() as connection:
            chat_seqs = outbox.chats_with_pending(connection)
        for chat_seq in chat_seqs:
            chat = self.directory.chats.get(chat_seq)
            if chat and chat.channel in self._running:
                self._running[chat.channel].channel.responder.start_delivery(chat_seq)
