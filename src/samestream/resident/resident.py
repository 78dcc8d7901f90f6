"""The resident: a home, its ledger, a model, an inbox and the lines that call it."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace as changed
from datetime import UTC, datetime

from msgspec.structs import replace

from samestream.core import chain, handshake, presence, signing
from samestream.core.api import Context, Status
from samestream.core.entries import MemoryCommit, ModelChoice, ModelRequest, Settle, Usage
from samestream.core.handshake import Receipt, StateVersion
from samestream.core.repair import repair
from samestream.core.transcript import transcribe
from samestream.home.config import Config, parse_config
from samestream.home.folder import Home, read_text
from samestream.home.secrets import Secrets
from samestream.ledger.store import Ledger
from samestream.memory.tree import Tree
from samestream.mind import head, keeping, requests
from samestream.mind.asking import Asker, Emit
from samestream.mind.setting import Setting
from samestream.mind.sleeper import Sleeper
from samestream.mind.stream import Stream
from samestream.models.choose import model_for
from samestream.resident import waking
from samestream.resident.inbox import Inbox
from samestream.resident.lines import Lines, OpenLine
from samestream.resident.remover import Remover
from samestream.resident.rest import Rest
from samestream.words import SamestreamError, Words


class Resident:
    def __init__(self, home: Home, config: Config, secrets: Secrets, ledger: Ledger) -> None:
        self.home, self.config, self.ledger, self.url = home, config, ledger, ""
        self.key = waking.persona_key(home, ledger)
        self.node, view = waking.take_lease(ledger)
        self.stream = Stream(ledger, view)
        role, wanted = config.preferred
        last = ledger.latest_body(ModelChoice)
        model = model_for(wanted, home, secrets, last.target if last else None)
        self._asker = Asker(Setting(home, self.stream, secrets, role, model, config, Tree(home, ledger)))
        self.problems: list[Words] = []  # with the files, at the last look
        self._config_text: str | None = None
        self.lines = Lines(self.stream, self.key, self._update_presence)
        self.inbox = Inbox(sleeper := Sleeper(self._asker), self._before_turn, self._update_presence)
        self.rest = Rest(sleeper, self.inbox)
        self._repair()
        head.refresh(self._asker.setting)
        self.remover = Remover(self.current, self.inbox, self.lines)
        with suppress(SamestreamError):
            self.remover.scrub(self._asker.setting)

    @classmethod
    @asynccontextmanager
    async def awake(cls, home: Home, config: Config) -> AsyncIterator["Resident"]:
        """The caller holds the home's lock."""
        secrets = Secrets(home, config.key_names)
        with waking.open_ledger(home, writable=True) as ledger:
            resident = cls(home, config, secrets, ledger)
            try:
                yield resident
            finally:
                await resident.inbox.close()
                await resident._asker.setting.model.close()
                resident.lines.seal()

    def accept(self, line: OpenLine, text: str, key: str) -> int:
        self._reload_files()  # a key that was just added must not reach the ledger with this message
        seq = self.inbox.accept(text, key, line.id, datetime.now(UTC).astimezone(self.config.zone))
        line.spoke = True
        self.rest.put_off()
        return seq

    def current(self) -> Setting:
        """For a look at memory, or a change to it: with the config as it is now, and the hand edits taken in."""
        self._reload_files()
        if presence.allows(self.stream.state, "write"):
            with suppress(SamestreamError):  # a full disk does not stop the owner from looking
                # A new head in the middle of a request would void the signature on its answer.
                self.problems = (keeping.take_in if self.inbox.busy else head.refresh)(self._asker.setting)
        return self._asker.setting

    def receipt(self, line: OpenLine) -> Receipt:
        now, setting, memory = self.ledger.head, self._asker.setting, self.ledger.latest_seq([MemoryCommit, Settle])
        state = StateVersion(now.generation, now.epoch, now.seq, chain.hash_of(now).hex())
        who = signing.persona_id(self.key.public), self.node
        receipt = Receipt(*who, state, memory, line.id, setting.role, setting.model.target.model)
        return replace(receipt, signature=self.key.sign(handshake.receipt_text(receipt)))

    def status(self) -> Status:
        target, now = self._asker.setting.model.target, self.ledger.head
        return Status(
            persona_id=signing.persona_id(self.key.public),
            node=self.node,
            state=self.stream.state,
            pid=os.getpid(),
            url=self.url,
            epoch=now.epoch,
            seq=now.seq,
            model=target.model,
            bench_tokens=self._asker.bench_tokens(),
            window=target.window,
            waiting=tuple(self.ledger.waiting()),
            sleeping=bool(self.inbox.chores.urgent),
        )

    def context(self) -> Context:
        """The bench as the next request would find it."""
        target = self.current().model.target
        transcript = transcribe(self.stream.bench, target.tools)
        return requests.show(transcript, target, self.ledger.head.seq, self._asker.gauge.estimate(transcript, target))

    async def reconfigure(self) -> Words | None:
        """Take up a changed config, between turns. Gives what is wrong with it, if the last good one stays."""
        problem, setting = self._reload_files(), self._asker.setting
        role, wanted = self.config.preferred
        if wanted != setting.model.config:
            model = model_for(wanted, self.home, setting.secrets)
            self._asker.setting = changed(setting, role=role, model=model)
            await setting.model.close()
        else:
            self._asker.setting = changed(setting, role=role)
            if wanted.api_key_env and wanted.kind != "embedded":
                setting.model.key = setting.secrets.get(wanted.api_key_env)
        return problem

    def _reload_files(self) -> Words | None:
        try:
            if (text := read_text(self.home.config) or "") != self._config_text:
                self.config, self._config_text = parse_config(text, self.home.config), text
            self._asker.setting = changed(
                self._asker.setting, config=self.config, secrets=Secrets(self.home, self.config.key_names)
            )
        except SamestreamError as error:
            return Words("notice.kept_last", why=error)
        return None

    async def _before_turn(self, emit: Emit, after_trouble: bool) -> None:
        if problem := await self.reconfigure():
            emit(problem)
        if after_trouble:
            self._repair()

    def _repair(self) -> None:
        """At the start, and after a full disk, which leaves the same things open as a crash does."""
        self._asker.setting.tree.finish(self._asker.setting.secrets)
        request, usage = self.ledger.latest(ModelRequest), self.ledger.latest(Usage)
        unanswered = request.seq if request and (not usage or usage.seq < request.seq) else None
        self.stream.append(*repair(self.stream.bench, unanswered))

    def _update_presence(self) -> None:
        self.stream.move("engage" if self.inbox.busy or self.lines.in_conversation else "rest")
