"""What a tool is given when it is called."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field

from samestream.agent.live_visit import LiveVisit
from samestream.agent.memory.memory_files import MemoryFiles
from samestream.agent.memory.note_proposals import NoteProposals
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.recall.lookups import Lookups
from samestream.agent.settings import Settings
from samestream.agent.symbols.visit_symbols import VisitSymbols
from samestream.agent.trust.visit_reach import VisitReach
from samestream.agent.turn.notices import PendingNotices
from samestream.agent.work import unattended_turns
from samestream.agent.work.order_taker import OrderTaker
from samestream.core import fold
from samestream.core.entries import Audience, Entry, EntryDraft, Instructions, Origin, ToolResult
from samestream.core.fold import Bench
from samestream.core.trust import audiences
from samestream.ledger.store import Ledger

LONGEST_PAGE = 20_000  # characters


@dataclass(kw_only=True)
class ToolInvocation:
    call: Entry
    messages: Sequence[int]  # those that the turn answers
    calls_in_round: int  # They share the room for results.
    touched: list[Audience] = field(default_factory=list)  # of the files that the call has come to, even in vain

    live_visit: LiveVisit
    ledger: Ledger
    settings: Settings
    notices: PendingNotices
    memory_files: MemoryFiles
    order_taker: OrderTaker
    selector: ModelSelector
    reach: VisitReach
    lookups: Lookups
    proposals: NoteProposals
    symbols: VisitSymbols
    consult: Callable[[Entry, str, str], Awaitable[str]]  # takes the call, a question and a model's name
    request_sleep: Callable[[], None]

    @property
    def bench(self) -> Bench:
        return self.live_visit.bench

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
        return audiences.narrowest(fold.audience_of(self.bench), self.touched)

    @property
    def room(self) -> int:
        """The characters that a result may have. They fit even at two tokens each."""
        for_round = min(self.selector.target.window // 6, self.lookups.token_allowance())
        return min(for_round // self.calls_in_round + 1, LONGEST_PAGE)

    def result(self, text: str, copies: Iterable[int] = (), outside: bool = False) -> list[EntryDraft]:
        """A result cites the entries that it `copies` from, so that it goes when they are erased.

        `outside` marks text that does not come from the owner or from memory.
        """
        copied = sorted(set(copies))
        audience = audiences.narrowest(self.audience, [self.lookups.audience_of(copied)])
        return [EntryDraft(ToolResult(text, "done", outside), "resident", (self.call.seq, *copied), audience)]

    def failure(self, why: str) -> list[EntryDraft]:
        return [EntryDraft(ToolResult(why, "failed"), "resident", (self.call.seq,), self.audience)]
