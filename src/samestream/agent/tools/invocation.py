"""What a tool is given when it is called."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field

from samestream.agent.erasure.retraction_taker import RetractionTaker
from samestream.agent.live_visit import LiveVisit
from samestream.agent.memory.memory_files import MemoryFiles
from samestream.agent.memory.model_view import ModelView
from samestream.agent.memory.note_editor import NoteEditor
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.models.spend_totals import SpendTotals
from samestream.agent.recall.model_lookups import ModelLookups
from samestream.agent.settings import Settings
from samestream.agent.symbols.visit_symbols import VisitSymbols
from samestream.agent.trust.visit_reach import VisitReach
from samestream.agent.turn.notices import PendingNotices
from samestream.agent.work import unattended_turns
from samestream.agent.work.order_taker import OrderTaker
from samestream.core.api.status import ChannelStatus
from samestream.core.bench import drops
from samestream.core.bench.contents import answer_audience_of
from samestream.core.bench.request_benches import with_side_request
from samestream.core.entries import Audience, Entry, EntryDraft, Instructions, Origin, ToolResult
from samestream.core.fold import Bench
from samestream.core.symbols.reports import SymbolReport
from samestream.core.trust import audiences
from samestream.core.turn.tool_limits import room_for_result, tokens_for_long_result
from samestream.ledger.store import Ledger


@dataclass
class SideTurnState:
    """This is how far the side turn of a sleep or a settle has come."""

    errand: Entry
    audience: Audience
    turns: Sequence[Sequence[Entry]]  # These are the turns of which notes are still to be made.
    rounds: list[Entry] = field(default_factory=list)
    max_result_chars: int = 0  # Each result of the present round has this much room.
    # These are recorded only if the side turn succeeds.
    symbol_reports: list[SymbolReport] = field(default_factory=list)


@dataclass(kw_only=True)
class ToolInvocation:
    """This holds one call of a tool, and the parts of the visit that a tool may use."""

    call: Entry
    messages: Sequence[int]  # The turn answers these. A side turn has none.
    side_turn: SideTurnState | None = None
    calls_in_round: int  # The calls of one round share the room for results.
    # These are the audiences of the files that the call has reached, even if it then failed.
    touched: list[Audience] = field(default_factory=list)

    live_visit: LiveVisit
    ledger: Ledger
    settings: Settings
    notices: PendingNotices
    memory_files: MemoryFiles
    order_taker: OrderTaker
    retractions: RetractionTaker
    selector: ModelSelector
    reach: VisitReach
    lookups: ModelLookups
    note_editor: NoteEditor
    symbols: VisitSymbols
    spending: SpendTotals
    channel_statuses: Callable[[], Sequence[ChannelStatus]]
    # This takes the call, a question and a model's name, and returns the other model's answer.
    consult: Callable[[Entry, str, str], Awaitable[str]]
    request_sleep: Callable[[], None]

    @property
    def bench(self) -> Bench:
        """The bench that the model was shown."""
        if self.side_turn:
            return with_side_request(self.live_visit.bench, self.side_turn.errand, self.side_turn.rounds)
        return self.live_visit.bench

    def model_view(self) -> ModelView:
        """Return what the model had before it when it made the call."""
        bench = self.bench
        # The call cites the model's remark, and the remark cites the request.
        remark = self.ledger.get(self.call.cites[0])
        assert remark
        if self.side_turn:
            return ModelView(self.ledger, bench, self.side_turn.turns, remark.cites[0], self.side_turn.errand.seq)
        turn = [row.entry for row in drops.current_turn_rows(bench, self.messages)]
        return ModelView(self.ledger, bench, [turn], remark.cites[0])

    @property
    def offered_tools(self) -> list[str]:
        """The names of the tools in the head that the model was shown."""
        head = self.bench.instructions
        assert head
        assert isinstance(head.body, Instructions)
        return [tool.name for tool in head.body.tools]

    @property
    def origin(self) -> Origin:
        """Whose authority the turn has."""
        return unattended_turns.origin_of(self.live_visit, self.ledger, self.messages)

    @property
    def audience(self) -> Audience:
        """The narrowest of all that the turn has seen."""
        return audiences.narrowest(answer_audience_of(self.bench), self.touched)

    @property
    def room(self) -> int:
        """The characters that a result may have."""
        room = room_for_result(self.selector.target.window, self.lookups.token_allowance(), self.calls_in_round)
        return min(room, self.side_turn.max_result_chars) if self.side_turn else room

    @property
    def long_room_tokens(self) -> int:
        """The tokens that a result may take with pictures, or with a further part of a long text."""
        if self.side_turn:
            return 0
        return tokens_for_long_result(self.selector.target.window, self.lookups.token_allowance(), self.calls_in_round)

    def result(
        self, text: str, copies: Iterable[int] = (), outside: bool = False, pictures: tuple[bytes, ...] = ()
    ) -> list[EntryDraft]:
        """Build the entry of a successful result.

        It cites the entries that it `copies` from, so that it goes when they are erased. `outside` marks text that
        comes neither from the owner nor from memory.
        """
        copied = sorted(set(copies))
        audience = audiences.narrowest(self.audience, [self.lookups.audience_of(copied)])
        return [EntryDraft(ToolResult(text, "done", outside, pictures), "resident", (self.call.seq, *copied), audience)]

    def failure(self, reason: str) -> list[EntryDraft]:
        return [EntryDraft(ToolResult(reason, "failed"), "resident", (self.call.seq,), self.audience)]
