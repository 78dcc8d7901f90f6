"""This module builds the parts of a running persona, and gives each part the others that it uses."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from datetime import UTC

from samestream.agent.erasure.eraser import Eraser
from samestream.agent.erasure.erasure_planner import ErasurePlanner
from samestream.agent.erasure.restorer import Restorer
from samestream.agent.erasure.retraction_planner import RetractionPlanner
from samestream.agent.erasure.secluder import Secluder
from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_visit import LiveVisit
from samestream.agent.memory.candidates import CandidateDecisions
from samestream.agent.memory.note_commands import NoteCommands
from samestream.agent.memory.note_moves import NoteMoves
from samestream.agent.memory.note_undo import NoteUndo
from samestream.agent.services import Services
from samestream.agent.settings import Settings
from samestream.agent.symbols.symbol_commands import SymbolCommands
from samestream.agent.visit_context import VisitContext
from samestream.core.api.status import ChannelStatus
from samestream.core.entries import Entry
from samestream.core.media.attachments import IncomingFile
from samestream.core.timestamps import to_datetime
from samestream.custody import ledger_access
from samestream.home import clock, set_aside
from samestream.home.config import Config
from samestream.home.folder import Home
from samestream.home.secrets import Secrets
from samestream.i18n import Phrase
from samestream.ledger.store import Ledger
from samestream.resident import startup
from samestream.resident.bench.bench_views import BenchViews
from samestream.resident.channels.chat_filter import ChatFilter
from samestream.resident.channels.chats import Chats
from samestream.resident.config_reloader import ConfigReloader
from samestream.resident.custody.backup_schedule import BackupSchedule
from samestream.resident.custody.daily_check import DailyCheck
from samestream.resident.custody.key_guard import KeyGuard
from samestream.resident.custody.role_keeper import RoleKeeper
from samestream.resident.custody.spare_keeper import SpareKeeper
from samestream.resident.erasure.erasure_queue import ErasureQueue
from samestream.resident.erasure.postponed_watch import PostponedWatch
from samestream.resident.erasure.retraction_queue import RetractionQueue
from samestream.resident.erasure.retraction_runner import RetractionRunner
from samestream.resident.history.history_pages import HistoryPages
from samestream.resident.identity.device_revoker import DeviceRevoker
from samestream.resident.identity.devices import Devices
from samestream.resident.identity.lines import Lines
from samestream.resident.identity.node_identity import NodeIdentity
from samestream.resident.identity.open_line import OpenLine
from samestream.resident.identity.receipts import Receipts
from samestream.resident.imports.import_recorder import ImportRecorder
from samestream.resident.memory.hand_edits import HandEdits
from samestream.resident.models.preferences import ModelPreferences
from samestream.resident.sleep.settle_timer import SettleTimer
from samestream.resident.status import StatusReporter
from samestream.resident.telemetry.switch import TelemetrySwitch
from samestream.resident.trust.close_queue import CloseQueue
from samestream.resident.trust.contract_setter import ContractSetter
from samestream.resident.trust.default_contract import DefaultContract
from samestream.resident.trust.expiry_timer import ExpiryTimer
from samestream.resident.trust.lanes import Lanes
from samestream.resident.trust.off_record import OffRecord
from samestream.resident.trust.visit_manager import VisitManager
from samestream.resident.turn.attendance import Attendance
from samestream.resident.turn.backlog import Backlog
from samestream.resident.turn.event_feeds import EventFeeds
from samestream.resident.turn.inbox import Inbox
from samestream.resident.turn.incoming_message import IncomingMessage
from samestream.resident.turn.message_intake import MessageIntake
from samestream.resident.turn.notice_collector import NoticeCollector
from samestream.resident.turn.operations import OperationQueue
from samestream.resident.turn.owner_commands import OwnerCommands
from samestream.resident.turn.pasted_keys import PastedKeys
from samestream.resident.turn.turn_runner import TurnRunner
from samestream.resident.turn.visit_contexts import VisitContexts
from samestream.resident.turn.work_preparation import WorkPreparation
from samestream.resident.work.job_runner import JobRunner
from samestream.resident.work.job_timer import JobTimer
from samestream.resident.work.order_manager import OrderManager
from samestream.resident.work.task_host import TaskHost
from samestream.resident.work.triggers import Triggers
from samestream.work.sandbox import scratch


class Resident:
    """This holds every part of a running persona. The server and the channels reach the parts through it.

    Its own methods are only those that need several parts at once.
    """

    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self.settings = settings
        self.home = settings.home
        self.ledger = ledger
        key = startup.load_persona_key(self.home, ledger)
        node = settings.config.server.node
        is_primary = ledger_access.role_in(self.home, ledger) == "primary"
        if is_primary:
            startup.open_epoch(self.home, ledger, node)
        self.writer = LedgerWriter(ledger)
        self.notices = self.writer.notices
        self.work_items = self.writer.work_items
        self.symbol_store = self.writer.symbol_store
        self.role_keeper = RoleKeeper(self.home, self.writer, ledger, self.work_items, key, node)
        self.key_guard = KeyGuard(settings, self.work_items)
        self.identity = NodeIdentity(self.role_keeper.persona_keys[0], key, node)

        self._services = Services(settings, ledger, self.writer)
        self._main = VisitContext(self._services, self.writer.main)  # This serves what happens in no visit.
        self.spending = self._services.spending
        self._telemetry = TelemetrySwitch()
        self._reloader = ConfigReloader(settings, self._services.pool, self._main.selector, self._telemetry)
        self.chats = Chats(self.writer.main, ledger, settings)
        self.chat_filter = ChatFilter(ledger, settings, self.chats, self.work_items, self.notices)
        self.devices = Devices(self.home, self.writer, ledger)
        self.lines = Lines(self.writer, ledger, self.devices, self.identity, self._update_presence)

        self._wire_trust()
        self._wire_turns()
        self.device_revoker = DeviceRevoker(self.devices, self.lines, self.inbox, self.visit_manager)
        self._wire_work()
        self._wire_memory()
        self._wire_views()
        self.writer.subscribe(self._telemetry.on_entry)
        self.reload_config()
        if is_primary:
            self._finish_what_was_left()

    def _wire_trust(self) -> None:
        """Build the parts that open and close visits."""
        writer = self.writer
        contract_source = DefaultContract(self.settings)
        self._expiry = ExpiryTimer(writer, self.ledger, self._on_closing)
        self.lanes = Lanes(writer, self.ledger, contract_source, self._expiry)
        self.visit_manager = VisitManager(
            writer, self.notices, self.lanes, contract_source, self._expiry, self._on_closing
        )
        self.preferences = ModelPreferences(writer.main, self._services.pool, self._services.model_choices)
        self._off_record = OffRecord(self.lanes, self.visit_manager)
        self.trust_grants = ContractSetter(
            writer, self.lanes, self.visit_manager, contract_source, self.preferences, self._off_record
        )

    def _wire_turns(self) -> None:
        """Build the inbox, and the parts that feed it or run from it."""
        writer = self.writer
        ledger = self.ledger
        notices = self.notices
        self.contexts = VisitContexts(self._services, writer, self.lanes, self._is_at_work)
        self._feeds = EventFeeds()
        self._preparation = WorkPreparation(
            writer,
            ledger,
            self.settings,
            self._services.tree,
            self._reloader,
            self._finish_last_turn,
            self._withdraw_order,
        )
        self._operations = OperationQueue(self.contexts, self._preparation)
        backlog = Backlog(writer, ledger, self._expiry, self.devices.revoked)
        turns = TurnRunner(
            writer, notices, self.contexts, backlog, self._feeds, self._operations, self._preparation, self._after_turn
        )
        closings = CloseQueue(writer, notices, self.contexts, backlog, self._feeds, self._operations)
        self.inbox = Inbox(backlog, turns, closings, self._operations, self._feeds, self._expiry, self._update_presence)
        self.attendance = Attendance(self.inbox, backlog, self._feeds)
        self.pasted_keys = PastedKeys(self.settings)
        self.intake = MessageIntake(
            ledger, self.settings, notices, self.visit_manager, self.contexts, backlog, self.inbox, self.pasted_keys
        )
        self.settle_timer = SettleTimer(writer, self.contexts, self.inbox)
        self.commands = OwnerCommands(
            writer, ledger, notices, self.lanes, self.visit_manager, self.contexts, self.inbox
        )
        self.notice_collector = NoticeCollector(notices, self._expiry, self._operations, self.inbox)

    def _wire_work(self) -> None:
        """Build the parts that run orders, jobs and backups."""
        writer = self.writer
        ledger = self.ledger
        settings = self.settings
        self.triggers = Triggers(settings, self.visit_manager, self.inbox)
        self.order_manager = OrderManager(
            writer, ledger, settings, self.work_items, self.notices, self.chats, self.triggers, self.attendance
        )
        self._services.order_taker = self.order_manager
        self.task_host = TaskHost(
            writer,
            ledger,
            settings,
            self.chats,
            self.contexts,
            self.order_manager,
            self.reload_models,
            self._update_presence,
        )
        self.order_manager.tasks = self.task_host
        self._services.pool.on_change = self.task_host.interrupt_all
        job_runner = JobRunner(writer, ledger, settings, self.chats, self.triggers, self.order_manager)
        daily_check = DailyCheck(self.home, writer, ledger, self.chats)
        self.job_timer = JobTimer(self.work_items, job_runner, self.order_manager, daily_check, self.reload_config)
        writer.subscribe(self.job_timer.on_entry)
        self.spare_keeper = SpareKeeper(self.home, ledger)
        writer.subscribe(self.spare_keeper.on_entry)
        self.backups = BackupSchedule(
            writer, ledger, settings, self.chats, self.identity.persona_id, self.sync_from_disk
        )
        writer.subscribe(self.backups.on_entry)

    def _wire_memory(self) -> None:
        """Build the parts with which the owner changes, imports or erases memory."""
        writer = self.writer
        ledger = self.ledger
        settings = self.settings
        services = self._services
        self.corrections = services.corrections
        self.hand_edits = HandEdits(writer, services.memory_files, self._main.head, lambda: self.inbox.busy)
        self.candidate_decisions = CandidateDecisions(writer.main, ledger, settings, services.memory_files)
        self.note_commands = NoteCommands(writer.main, ledger, settings, services.memory_files)
        self.note_moves = NoteMoves(ledger, settings, services.memory_files)
        self.symbol_commands = SymbolCommands(writer.main, settings, self.symbol_store)
        self.imports = ImportRecorder(writer, ledger, settings, self.work_items, self.order_manager)
        planner = ErasurePlanner(ledger, settings, services.tree, self.symbol_store)
        eraser = Eraser(writer, ledger, settings, services.tree, self.notices, self._main.head)
        self.erasure_queue = ErasureQueue(
            writer,
            self.inbox,
            planner,
            eraser,
            services.scrubber,
            services.memory_files,
            self.sync_from_disk,
            self._on_erased,
        )
        self.postponed_watch = PostponedWatch(self.home, writer, services.memory_files)
        writer.subscribe(self.postponed_watch.on_entry)
        self._wire_retractions(planner, eraser)

    def _wire_retractions(self, planner: ErasurePlanner, eraser: Eraser) -> None:
        """Build the parts that do what the owner takes back in plain words."""
        ledger = self.ledger
        memory_files = self._services.memory_files
        self.restorer = Restorer(ledger, memory_files)
        runner = RetractionRunner(
            self.writer,
            ledger,
            RetractionPlanner(ledger, self.settings, planner, self.restorer),
            eraser,
            self.erasure_queue,
            Secluder(ledger, memory_files, self.note_moves, eraser),
            self.restorer,
            NoteUndo(ledger, memory_files),
            self.lanes,
            self._off_record,
            self.sync_from_disk,
            self.order_manager.cancel,
        )
        self._services.retractions = runner
        self._retractions = RetractionQueue(self.writer, ledger, self.inbox, self.order_manager, runner)
        self.order_manager.carry_out_retraction = self._retractions.carry_out_approved

    def _wire_views(self) -> None:
        """Build the parts that only report."""
        writer = self.writer
        ledger = self.ledger
        self.receipts = Receipts(self.identity, writer, ledger, self.lanes, self.contexts, self._services.model_choices)
        self.status = StatusReporter(
            self.identity, writer, ledger, self.work_items, self.lanes, self.contexts, self.inbox, self.hand_edits
        )
        self.bench_views = BenchViews(writer, ledger, self.lanes, self.contexts, self.chats, self.sync_from_disk)
        self.history_pages = HistoryPages(ledger, self.settings, self.work_items, self.chats, self.devices)

    @classmethod
    @asynccontextmanager
    async def running(cls, home: Home, config: Config) -> AsyncIterator["Resident"]:
        """Open the ledger and keep a resident for the length of the block. The caller holds the home's lock."""
        settings = Settings(home, config, Secrets(home, config.secret_names))
        with ledger_access.open_as_writer(home, config) as ledger:
            resident = cls(settings, ledger)
            try:
                yield resident
            finally:
                await resident._close()

    @property
    def config(self) -> Config:
        return self.settings.config

    @property
    def secrets(self) -> Secrets:
        return self.settings.secrets

    def take_channel_statuses_from(self, statuses: Callable[[], Sequence[ChannelStatus]]) -> None:
        """Let the agent look up how the chat apps stand."""
        self._services.channel_statuses = statuses

    def reload_config(self) -> None:
        """Read the config and the secrets again, if they have changed."""
        self._reloader.reload()

    async def reload_models(self) -> None:
        """Reload the config and bring the models in line with it, unless a turn may be using one."""
        if not self.inbox.busy:
            await self._reloader.reload_and_apply()

    def sync_from_disk(self) -> None:
        """Reload the config and commit hand edits. Call this before looking at memory or changing it."""
        self.reload_config()
        self.hand_edits.commit()

    async def sync_notes(self, name: str = "") -> None:
        """Do what `sync_from_disk` does, and wait a little for notes that are being indexed, such as the named one."""
        self.reload_config()
        await self.hand_edits.catch_up(name)

    async def accept_from_line(
        self, line: OpenLine, text: str, key: str, files: Sequence[IncomingFile], attended: bool
    ) -> int:
        """Store a message that came over a line, and return its seq."""
        message = IncomingMessage(
            text, key, line.id, to_datetime(clock.now(), UTC), device=line.device, attended=attended
        )
        seq = await self.accept_message(line.lane, message, files)
        line.has_spoken = True
        return seq

    async def accept_message(
        self, lane: int, message: IncomingMessage, files: Sequence[IncomingFile], pause: float = 0
    ) -> int:
        """Store a message with its files, and return its seq. Its turn waits `pause` seconds for more to come."""
        self.writer.require("accept")
        self.reload_config()  # A key that was just added must not reach the ledger with this message.
        if files:
            stored_seq = self.ledger.message_with_key(message.key)
            if stored_seq:  # The sender is trying again, so the files need not be opened a second time.
                return stored_seq
            message_files = self.contexts.new(self.lanes.preview(lane)).message_files()
            message = message._replace(files=await message_files.open_all(files))
        seq = self.intake.accept(lane, message, pause)
        if message.attended:
            self.attendance.mark_attended(seq)
        self.settle_timer.postpone()
        return seq

    def _finish_what_was_left(self) -> None:
        """Finish what the last resident left undone, and any revocation that the owner made while none ran."""
        scratch.remove(self.home)
        self._preparation.repair()
        self.task_host.close_orphaned_visits()
        self._main.head.refresh()
        self._services.scrubber.try_to_finish()
        if set_aside.has_files(self.home):
            self.notices.add(Phrase("node.set_aside", path=self.home.set_aside))
        if self.home.revoke_marker.exists():
            self.visit_manager.revoke(None)
            self.home.revoke_marker.unlink()

    async def _close(self) -> None:
        await self.inbox.close()
        self._services.scrubber.close()
        await self.order_manager.close()
        await self._services.pool.close()
        self._services.tree.close()
        self.lines.seal_ledger()
        self.role_keeper.pin_head()
        self.spare_keeper.close()
        await self._telemetry.close()

    # The parts that are built first reach those that are built later through these callbacks.

    def _on_closing(self) -> None:
        self.inbox.on_closing()

    def _after_turn(self, ending: Entry) -> None:
        self._retractions.after_turn(ending)
        self._services.narrower.catch_up()

    def _finish_last_turn(self) -> None:
        self._retractions.finish_last_turn()

    def _withdraw_order(self, seq: int) -> None:
        self.order_manager.cancel(seq)

    def _on_erased(self) -> None:
        self._feeds.clear()
        self.lines.seal_ledger()

    def _is_at_work(self, live_visit: LiveVisit) -> bool:
        return self.inbox.is_working_for(live_visit)

    def _update_presence(self) -> None:
        is_engaged = self.inbox.busy or self.lines.in_conversation or self.task_host.runs
        self.writer.change_presence("engage" if is_engaged else "rest")
