"""The resident: a home, its ledger, a model, an inbox and the lines that call it."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import UTC
from typing import Literal

from msgspec.structs import replace

from samestream.agent.bench import head
from samestream.agent.bench.token_gauge import TokenGauge
from samestream.agent.erasure import eraser
from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.media import message_files
from samestream.agent.memory import memory_files
from samestream.agent.models.requester import Emit, ModelRequester
from samestream.agent.services import Services
from samestream.agent.visit_context import VisitContext
from samestream.core.api.status import Status
from samestream.core.custody import roles
from samestream.core.entries import (
    EntryDraft,
    MemoryCommit,
    ModelChoice,
    ModelRequest,
    Order,
    Preference,
    Scope,
    Settle,
    Usage,
)
from samestream.core.identity import handshake, presence, signatures
from samestream.core.identity.handshake import Receipt
from samestream.core.media.attachments import IncomingFile
from samestream.core.times import dated, moment
from samestream.core.turn.crash_repair import repair
from samestream.custody import ledger_access
from samestream.errors import SamestreamError
from samestream.home import clock
from samestream.home.config import Config
from samestream.home.config_file import may_narrow, parse_config
from samestream.home.disk import read_text, settled_stamps
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.i18n import Phrase
from samestream.ledger.store import Ledger
from samestream.memory.working_tree import WorkingTree
from samestream.models.pool import ModelPool
from samestream.resident import startup
from samestream.resident.channels.chats import Chats
from samestream.resident.custody.backup_schedule import BackupSchedule
from samestream.resident.custody.role_keeper import RoleKeeper
from samestream.resident.erasure.erasure_queue import ErasureQueue
from samestream.resident.identity.devices import Devices
from samestream.resident.identity.lines import Lines, OpenLine
from samestream.resident.sleep.settle_timer import SettleTimer
from samestream.resident.telemetry.switch import TelemetrySwitch
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.incoming_message import IncomingMessage
from samestream.resident.turn.owner_commands import OwnerCommands
from samestream.resident.work.job_scheduler import JobScheduler
from samestream.resident.work.order_manager import OrderManager
from samestream.resident.work.triggers import Triggers


class Resident:
    def __init__(self, home: Home, config: Config, secrets: Secrets, ledger: Ledger) -> None:
        self.home, self.ledger, self.url = home, ledger, ""
        self.key = startup.persona_key(home, ledger)
        self.node, writes = config.server.node, ledger_access.role_of(ledger) == "primary"
        if writes:
            startup.open_epoch(home, ledger, self.node)
        self.writer = writer = LedgerWriter(ledger)
        self.role_keeper = RoleKeeper(home, writer, self.key, self.node)
        self.persona_id = signatures.persona_id(self.role_keeper.keys[0])
        last = ledger.latest_body(ModelChoice)
        models = ModelPool(config, home, secrets, last.target if last else None)
        wishes = {e.body.lane: e.body.role for e in ledger.every(Preference) if isinstance(e.body, Preference)}
        self.services = Services(
            home, writer, secrets, config, WorkingTree(home, ledger), models, TokenGauge(ledger), last, wishes
        )
        self._context = VisitContext(self.services, writer.main)  # for what the owner does to memory
        self.problems: list[Phrase] = []  # with the files, at the last look
        self._config_text: str | None = None
        self._read_at: object = None  # the stamps of the config and the secrets, when they were last read
        self.chats = Chats(writer)
        self.lines = Lines(writer, Devices(home, writer), self.key, self.role_keeper.keys[0], self._update_presence)
        self.inbox = Inbox(self.services, self.lines.devices.revoked, self._before_turn, self._update_presence)
        self.settle_timer, self.commands = SettleTimer(writer, self.inbox), OwnerCommands(writer, self.inbox)
        self.triggers = Triggers(self.services, self.inbox, self.chats)
        self.services.order_manager = self.order_manager = OrderManager(self.services, self.triggers)
        self.job_scheduler = JobScheduler(self.services, self.triggers, self.order_manager, self.reload)
        self.backups = BackupSchedule(self.services, self.triggers, self.persona_id, self.current)
        self.erasure_queue = ErasureQueue(self.current, self.inbox, self.lines)
        self.telemetry = TelemetrySwitch()
        writer.watchers.append(self.telemetry.hear)
        self.reload()
        if writes:
            self._take_up()

    @property
    def config(self) -> Config:
        return self.services.config

    @classmethod
    @asynccontextmanager
    async def awake(cls, home: Home, config: Config) -> AsyncIterator["Resident"]:
        """The caller holds the home's lock."""
        secrets = Secrets(home, config.key_names)
        with ledger_access.living(home, config) as ledger:
            resident = cls(home, config, secrets, ledger)
            try:
                yield resident
            finally:
                await resident.inbox.close()
                await resident.order_manager.order_runner.close()
                await resident.order_manager.servers.close()
                await resident.services.models.close()
                resident.lines.seal()
                resident.role_keeper.pin()
                await resident.telemetry.close()

    async def accept(self, line: OpenLine, text: str, key: str, files: Sequence[IncomingFile]) -> int:
        seq = await self.take(
            line.lane, IncomingMessage(text, key, line.id, dated(clock.now(), UTC), device=line.device), files
        )
        line.spoke = True
        return seq

    async def take(self, lane: int, said: IncomingMessage, files: Sequence[IncomingFile], pause: float = 0) -> int:
        self.writer.require("accept")
        self.reload()  # a key that was just added must not reach the ledger with this message
        if files:
            if seq := self.ledger.message_with(said.key):
                return seq
            context = VisitContext(self.services, self.inbox.visit_manager.preview(lane))
            said = said._replace(files=await message_files.taken_in(context, files))
        seq = self.inbox.accept(lane, said, pause)
        self.settle_timer.put_off()
        return seq

    def unpair(self, line: OpenLine, device: int) -> None:
        going = self.lines.devices.revoke(device, line.device)
        self.lines.cut_off(going)
        self.inbox.disown()
        for lane in {
            live_visit.state.terms.lane
            for live_visit in self.writer.live_visits.values()
            if live_visit.state.terms.device in going
        }:
            self.inbox.visit_manager.revoke(lane)
        self.lines.seal()  # the line that asked may be among those cut off

    def current(self) -> VisitContext:
        """For a look at memory, or a change to it: with the config as it is now, and the hand edits taken in."""
        self.reload()
        if presence.allows(self.writer.state, "write"):
            with suppress(SamestreamError):  # a full disk does not stop the owner from looking
                # A new head in the middle of a request would void the signature on its answer.
                self.problems = (memory_files.take_in if self.inbox.busy else head.refresh)(self._context)
        return self._context

    def requester(self, line: OpenLine) -> ModelRequester:
        """Of the visit that the line's next message would have, for a look at it."""
        return self.inbox.sleep_runner(self.inbox.visit_manager.preview(line.lane)).requester

    def view(self, line: OpenLine) -> ModelRequester:
        """The same, or where no message would be taken, of the main bench."""
        try:
            return self.requester(line)
        except SamestreamError:
            return ModelRequester(VisitContext(self.services, self.writer.main))

    def receipt(self, line: OpenLine, reply: int = 0) -> Receipt:
        """It names the model that made that reply, or else the one that would answer."""
        now, memory = self.ledger.head, self.ledger.latest_seq([MemoryCommit, Settle])
        lately = reply > self.ledger.latest_seq([ModelChoice])
        if not (choice := self.services.last_choice if lately else reply and self.ledger.choice_at(reply)):
            context = self.view(line).context
            choice = ModelChoice(context.choice.role, context.model.target)
        who = self.persona_id, self.node, roles.version(now)
        receipt = Receipt(
            *who, memory, line.id, choice.role, choice.target.model, self.writer.state, *self._terms(line)
        )
        return replace(receipt, signature=self.key.sign(handshake.receipt_text(receipt)))

    def _terms(self, line: OpenLine) -> tuple[Scope | Literal["revoked"] | None, str | None]:
        if line.paired.widest and not line.lane:
            return None, None
        try:
            visit_state = (
                running := self.inbox.visit_manager.open_in(line.lane) or self.inbox.visit_manager.preview(line.lane)
            ).state
        except SamestreamError:
            return None, None
        is_running = running in self.writer.live_visits.values() and not visit_state.held
        return "revoked" if visit_state.terms.revoked else visit_state.contract.scope, moment(
            visit_state.ends
        ) if is_running else None

    def status(self, line: OpenLine) -> Status:
        requester, trust = self.view(line), None
        with suppress(SamestreamError):
            trust = self.inbox.visit_manager.described(line.lane)
        target, now = requester.context.model.target, self.ledger.head
        return Status(
            persona_id=self.persona_id,
            node=self.node,
            state=self.writer.state,
            pid=os.getpid(),
            url=self.url,
            epoch=now.epoch,
            seq=now.seq,
            model=target.model,
            bench_tokens=self.services.token_gauge.estimate(requester.preview(), target),
            window=target.window,
            waiting=tuple(self.ledger.waiting()),
            sleeping=bool(self.inbox.operations.urgent),
            answering=turn.messages[0] if (turn := self.inbox.turn) else None,
            steerable=bool(turn and turn.line == line.id),
            orders=sum(each.state == "waiting" for each in self.writer.work_items.open(Order)),
            trust=trust,
            problem=str(self.writer.why) if self.writer.why else None,
        )

    async def refresh(self) -> None:
        """So that a look names the model that would answer."""
        if not self.inbox.busy:
            await self._reconfigure()

    async def _reconfigure(self) -> Phrase | None:
        """Take up a changed config, between turns. Gives what is wrong with it."""
        problem = self.reload()
        await self.services.models.follow(self.config, self.services.secrets)
        if trouble := await self.telemetry.follow(self.config, self.services.secrets):
            problem = problem or Phrase("notice.plain", why=trouble)
        if self._context.model is not self.services.models.get(self._context.choice.role):
            self._context.use(self._context.upcoming())
        return problem

    def reload(self) -> Phrase | None:
        stamps = settled_stamps(self.home.config, self.home.secrets, self.home.place)
        if stamps and stamps == self._read_at:
            return None
        text, self._read_at = self._config_text or "", None
        try:
            if (text := read_text(self.home.config) or "") != self._config_text:
                self.services.config, self._config_text = parse_config(text, self.home.config), text
            self.services.secrets, self.inbox.visit_manager.fault = Secrets(self.home, self.config.key_names), None
        except SamestreamError as error:
            self.inbox.visit_manager.fault = error if may_narrow(text, self._config_text or "") else None
            return Phrase("notice.kept_last", why=error)
        self._read_at = stamps
        return None

    async def _before_turn(self, emit: Emit, after_trouble: bool) -> None:
        if problem := await self._reconfigure():
            emit(problem)
        if after_trouble:
            self._repair()

    def _take_up(self) -> None:
        """What the last writer left unfinished."""
        self._repair()
        head.refresh(self._context)
        with suppress(SamestreamError):
            eraser.scrub(self._context)
        if self.home.revoking.exists():
            self.inbox.visit_manager.revoke(None)
            self.home.revoking.unlink()

    def _repair(self) -> None:
        """At the start, and after a full disk, which leaves the same things open as a crash does."""
        self.services.tree.finish(self.services.secrets)
        request, usage = self.ledger.latest(ModelRequest), self.ledger.latest(Usage)
        if request and (not usage or usage.seq < request.seq):
            view = request.view
            self.writer.append(view, [EntryDraft(Usage(cause="crashed"), cites=(request.seq,))])
        for live_visit in self.writer.live_visits.values() if self.ledger.waiting() else ():
            live_visit.append(*repair(live_visit.bench))

    def _update_presence(self) -> None:
        self.writer.move("engage" if self.inbox.busy or self.lines.in_conversation else "rest")
