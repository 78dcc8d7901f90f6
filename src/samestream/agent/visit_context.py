"""The wiring of one visit: it builds each part that works in the visit's name, and gives it what it uses."""

from collections.abc import Sequence

from samestream.agent.bench.corrections import BenchCorrections
from samestream.agent.bench.head import BenchHead
from samestream.agent.imports.distill_batches import DistillBatches
from samestream.agent.imports.distiller import Distiller
from samestream.agent.live_visit import LiveVisit
from samestream.agent.media.message_files import MessageFiles
from samestream.agent.media.reply_files import ReplyFiles
from samestream.agent.memory.coding_tools import CodingToolMemory
from samestream.agent.memory.note_proposals import NoteProposals
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.models.request_recorder import RequestRecorder
from samestream.agent.models.requester import ModelRequester
from samestream.agent.models.second_opinions import SecondOpinions
from samestream.agent.models.window_fit import RequestPlanner
from samestream.agent.recall.model_lookups import ModelLookups
from samestream.agent.services import Services
from samestream.agent.sleep.answer_recorder import AnswerRecorder
from samestream.agent.sleep.json_requester import JsonRequester
from samestream.agent.sleep.questions import SleepQuestions
from samestream.agent.sleep.settler import Settler
from samestream.agent.sleep.sleep_runner import SleepRunner
from samestream.agent.symbols.visit_symbols import VisitSymbols
from samestream.agent.tools.invocation import ToolInvocation
from samestream.agent.trust.snapshot_writer import SnapshotWriter
from samestream.agent.trust.visit_end import VisitEnd
from samestream.agent.trust.visit_reach import VisitReach
from samestream.agent.trust.visit_start import VisitStart
from samestream.agent.turn.turn_commit import OnUnsent, TurnCommit
from samestream.agent.turn.turn_end import TurnEnd
from samestream.core.entries import Entry


class VisitContext:
    """This holds the parts that work for one visit.

    The turn loop takes the whole context, because it directs nearly all of these parts. The resident fetches a context
    to pick parts from it. The parts themselves take only what they use.
    """

    def __init__(self, services: Services, live_visit: LiveVisit) -> None:
        self._services = services
        self.live_visit = live_visit
        self.settings = services.settings
        ledger = services.ledger
        settings = services.settings
        memory_files = services.memory_files

        selector = ModelSelector(live_visit, settings, services.pool, services.token_gauge, services.model_choices)
        self.selector = selector
        self.reach = VisitReach(live_visit, settings, services.pool)

        self.symbols = VisitSymbols(live_visit, settings, services.symbol_store, selector)
        self.head = BenchHead(live_visit, ledger, settings, selector, self.symbols, memory_files)
        self.corrections = BenchCorrections(live_visit, ledger, services.corrections)
        self.carry_over = VisitStart(live_visit, ledger, selector, self.head, self.corrections)
        self.lookups = ModelLookups(live_visit, ledger, settings, selector, self.reach, services.corrections)
        self.proposals = NoteProposals(live_visit, ledger, settings, selector, memory_files, services.notices)

        self.planner = RequestPlanner(live_visit, ledger, selector, self.head)
        recorder = RequestRecorder(
            live_visit, services.writer, ledger, selector, services.spending, services.model_choices
        )
        self.requester = ModelRequester(live_visit, selector, self.head, self.planner, recorder, services.token_gauge)
        self.second_opinions = SecondOpinions(live_visit, ledger, settings, selector, self.requester, self.carry_over)

        json_requester = self._new_json_requester()
        answer_recorder = AnswerRecorder(self.head, self.proposals, self.symbols)
        self.settler = Settler(live_visit, ledger, selector, self.reach, json_requester, answer_recorder)
        self.sleep_runner = SleepRunner(live_visit, selector, self.head, self.requester, json_requester, self.settler)

    def turn_end(self, messages: list[int], on_unsent: OnUnsent) -> TurnEnd:
        """Build the part that ends the turn that answers `messages`."""
        ledger = self._services.ledger
        settings = self.settings
        reply_files = ReplyFiles(self.live_visit, ledger, settings, self.reach)
        commit = TurnCommit(self.live_visit, ledger, self._services.notices, reply_files, on_unsent)
        return TurnEnd(self.live_visit, ledger, settings, self.selector, self.carry_over, commit, messages)

    def tool_invocation(self, call: Entry, messages: Sequence[int], calls_in_round: int) -> ToolInvocation:
        """Gather what a tool may use while it runs this call."""
        return ToolInvocation(
            call=call,
            messages=messages,
            calls_in_round=calls_in_round,
            live_visit=self.live_visit,
            ledger=self._services.ledger,
            settings=self.settings,
            notices=self._services.notices,
            memory_files=self._services.memory_files,
            order_taker=self._services.order_taker,
            selector=self.selector,
            reach=self.reach,
            lookups=self.lookups,
            proposals=self.proposals,
            symbols=self.symbols,
            consult=self.second_opinions.consult,
            request_sleep=self.sleep_runner.request_sleep,
        )

    def visit_end(self) -> VisitEnd:
        """Build the part that closes the visit."""
        services = self._services
        ledger = services.ledger
        settings = services.settings
        snapshot_writer = SnapshotWriter(self.live_visit, ledger, settings, self.settler, services.memory_files)
        return VisitEnd(self.live_visit, ledger, settings.home, services.notices, services.scrubber, snapshot_writer)

    def message_files(self) -> MessageFiles:
        return MessageFiles(self.live_visit, self.settings, self.selector, self._services.spending)

    def coding_tool_memory(self) -> CodingToolMemory:
        services = self._services
        return CodingToolMemory(self.live_visit, services.ledger, self.settings, self.reach, services.corrections)

    def distill_queue(self) -> DistillBatches:
        return DistillBatches(self.live_visit, self._services.ledger, self.selector)

    def distiller(self) -> Distiller:
        """Build the part that makes notes of imported messages."""
        services = self._services
        return Distiller(
            self.live_visit,
            services.ledger,
            services.notices,
            self.head,
            self.proposals,
            self.distill_queue(),
            self._new_json_requester(),
        )

    def _new_json_requester(self) -> JsonRequester:
        ledger = self._services.ledger
        questions = SleepQuestions(self.live_visit, ledger, self.selector, self.symbols)
        return JsonRequester(
            self.live_visit, ledger, self.settings, self.selector, self.carry_over, self.requester, questions
        )
