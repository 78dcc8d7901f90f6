"""The wiring of one visit: it builds each part that works in the visit's name, and gives it what it uses."""

from collections.abc import Sequence
from functools import partial

from samestream.agent.bench.corrections import BenchCorrections
from samestream.agent.bench.head import BenchHead
from samestream.agent.erasure.summary_completer import SummaryCompleter
from samestream.agent.imports.distill_batches import DistillBatches
from samestream.agent.imports.distiller import Distiller
from samestream.agent.live_updates import Emit
from samestream.agent.live_visit import LiveVisit
from samestream.agent.media.message_files import MessageFiles
from samestream.agent.media.reply_files import ReplyFiles
from samestream.agent.memory.coding_tools import CodingToolMemory
from samestream.agent.memory.note_drafts import NoteDrafts
from samestream.agent.memory.note_editor import NoteEditor
from samestream.agent.memory.picked_sentences import PickedSentences
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.models.request_recorder import RequestRecorder
from samestream.agent.models.requester import ModelRequester
from samestream.agent.models.second_opinions import SecondOpinions
from samestream.agent.models.window_fit import RequestPlanner
from samestream.agent.recall.model_lookups import ModelLookups
from samestream.agent.services import Services
from samestream.agent.sleep.answer_recorder import AnswerRecorder
from samestream.agent.sleep.questions import SleepQuestions
from samestream.agent.sleep.settler import Settler
from samestream.agent.sleep.side_turn import SideTurn
from samestream.agent.sleep.sleep_requester import SleepRequester
from samestream.agent.sleep.sleep_runner import SleepRunner
from samestream.agent.symbols.visit_symbols import VisitSymbols
from samestream.agent.tools.invocation import SideTurnState, ToolInvocation
from samestream.agent.trust.snapshot_writer import SnapshotWriter
from samestream.agent.trust.visit_end import VisitEnd
from samestream.agent.trust.visit_reach import VisitReach
from samestream.agent.trust.visit_start import VisitStart
from samestream.agent.turn.step_calls import StepCalls
from samestream.agent.turn.turn_commit import OnUnsent, TurnCommit
from samestream.agent.turn.turn_end import TurnEnd
from samestream.core.entries import Entry, Errand
from samestream.core.memory.persona_files import max_persona_file_tokens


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
        self.memory_files = memory_files

        selector = ModelSelector(live_visit, settings, services.pool, services.token_gauge, services.model_choices)
        self.selector = selector
        self.reach = VisitReach(live_visit, settings, services.pool)

        self.symbols = VisitSymbols(live_visit, settings, services.symbol_store, selector)
        self.head = BenchHead(live_visit, ledger, settings, selector, self.symbols, memory_files, services.narrower)
        self.corrections = BenchCorrections(live_visit, ledger, services.corrections)
        self.carry_over = VisitStart(live_visit, ledger, selector, self.head, self.corrections)
        self.lookups = ModelLookups(live_visit, ledger, settings, selector, self.reach, services.corrections)

        self.planner = RequestPlanner(live_visit, ledger, selector, self.head)
        recorder = RequestRecorder(
            live_visit, services.writer, ledger, selector, services.spending, services.model_choices
        )
        self.requester = ModelRequester(live_visit, selector, self.head, self.planner, recorder, services.token_gauge)
        self.second_opinions = SecondOpinions(live_visit, ledger, settings, selector, self.requester, self.carry_over)

        sleep_requester = self._new_sleep_requester()
        answer_recorder = AnswerRecorder(memory_files, self.symbols)
        self.settler = Settler(live_visit, ledger, selector, self.reach, sleep_requester, answer_recorder)
        self.sleep_runner = SleepRunner(
            live_visit, selector, self.head, self.requester, sleep_requester, self.settler, answer_recorder
        )
        self.summaries = SummaryCompleter(live_visit, ledger, settings, selector, self.requester, sleep_requester)

    @property
    def is_task_changing_files(self) -> bool:
        return self._services.order_taker.is_task_changing_files

    def turn_end(self, messages: list[int], on_unsent: OnUnsent) -> TurnEnd:
        """Build the part that ends the turn that answers `messages`."""
        ledger = self._services.ledger
        settings = self.settings
        reply_files = ReplyFiles(self.live_visit, ledger, settings, self.reach)
        commit = TurnCommit(self.live_visit, ledger, self._services.notices, reply_files, on_unsent)
        return TurnEnd(self.live_visit, ledger, settings, self.selector, self.carry_over, commit, messages)

    def step_calls(self, messages: list[int], emit: Emit) -> StepCalls:
        """Build the part that runs the tool calls of the turn that answers `messages`."""
        invoke = partial(self.tool_invocation, note_editor=self.note_editor(batch=min(messages)), messages=messages)
        return StepCalls(self.live_visit, self.settings, self._services.order_taker, invoke, emit)

    def note_editor(self, batch: int, *, is_distilling: bool = False) -> NoteEditor:
        """Build the part through which one turn or sleep changes memory."""
        ledger = self._services.ledger
        drafts = NoteDrafts(self.live_visit, ledger, self.settings, self._services.memory_files, batch)
        return NoteEditor(
            self.live_visit,
            ledger,
            self.settings,
            drafts,
            persona_file_tokens=lambda: max_persona_file_tokens(self.selector.bench_target),
            is_distilling=is_distilling,
        )

    def tool_invocation(
        self,
        call: Entry,
        calls_in_round: int,
        note_editor: NoteEditor,
        side_turn: SideTurnState | None = None,
        messages: Sequence[int] = (),
    ) -> ToolInvocation:
        """Gather what a tool may use while it runs this call, in a side turn or the turn that answers `messages`."""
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
            retractions=self._services.retractions,
            selector=self.selector,
            reach=self.reach,
            lookups=self.lookups,
            note_editor=note_editor,
            side_turn=side_turn,
            symbols=self.symbols,
            spending=self._services.spending,
            channel_statuses=self._services.channel_statuses,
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
            AnswerRecorder(services.memory_files, self.symbols),
            self.distill_queue(),
            self._new_sleep_requester(),
        )

    def _new_sleep_requester(self) -> SleepRequester:
        ledger = self._services.ledger
        live_visit = self.live_visit
        settings = self.settings

        def editor_for(errand: Entry) -> NoteEditor:
            is_distilling = isinstance(errand.body, Errand) and errand.body.purpose == "distill"
            return self.note_editor(errand.seq, is_distilling=is_distilling)

        return SleepRequester(
            live_visit,
            ledger,
            settings,
            self.selector,
            self.carry_over,
            self.requester,
            SleepQuestions(live_visit, ledger, settings, self.selector, self.symbols, self._services.corrections),
            SideTurn(live_visit, settings, self.selector, self.reach, self.requester, editor_for, self.tool_invocation),
            PickedSentences(live_visit, ledger, settings, self._services.memory_files),
        )
