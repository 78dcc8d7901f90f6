"""The one place that appends. It keeps the visits, their benches and the presence state in step with the ledger."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from samestream.agent.turn.notices import PendingNotices
from samestream.core.entries import MAIN, Entry, EntryDraft, View, Visit, kind_of
from samestream.core.fold import Bench, extend
from samestream.core.identity import presence
from samestream.core.trust import contracts, visits
from samestream.core.trust.visits import VisitState
from samestream.errors import LedgerAwayError, LedgerError, ResidentError, SamestreamError
from samestream.ledger import benches
from samestream.ledger.store import Ledger
from samestream.ledger.symbols import SymbolStore
from samestream.ledger.work import WorkItems

ACTS: dict[str, presence.Act] = {"message": "accept", "model_request": "ask"}
ACTS |= dict.fromkeys(("memory_commit", "candidate", "decision", "settle"), "commit")


class LiveVisit:
    """A visit's place in the stream: how it stands, what it sees, and appending in its name."""

    def __init__(self, writer: "LedgerWriter", visit_state: VisitState) -> None:
        self._writer, self.state, self.view = writer, visit_state, visit_state.view
        self._bench: Bench | None = None

    @property
    def bench(self) -> Bench:
        if self._bench is None:
            self._bench = benches.bench_at(self._writer.ledger, self.view)
        return self._bench

    def append(self, *drafts: EntryDraft) -> list[Entry]:
        return self._writer.append(self.view, drafts)

    def stage(self, draft: EntryDraft) -> Entry:
        return self._writer.stage(self.view, draft)

    def commit(self, *drafts: EntryDraft) -> list[Entry]:
        with self._writer.passing("commit"):
            return self.append(*drafts)

    def hear(self, entry: Entry) -> None:
        if self._bench:
            self._bench = extend(self._bench, entry)
        if entry.visit == self.view.visit != 0:
            self.state = visits.after(self.state, entry)


class LedgerWriter:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.main = LiveVisit(
            self, VisitState(MAIN, Visit(contracts.PRESETS["continuity"]), 0)
        )  # for what is in no visit
        visit_states = [benches.visit_state_of(ledger, visit) for visit in benches.unclosed(ledger)]
        self.live_visits = {
            visit_state.view.visit: LiveVisit(self, visit_state) for visit_state in visit_states if visit_state
        }  # of all that are not yet closed
        self.folded = ledger.head.seq
        self.symbol_store = SymbolStore(ledger)
        self.work_items = WorkItems(ledger)
        self.notices = PendingNotices(ledger, self.symbol_store)
        self.state: presence.PresenceState = "ONLINE_IDLE"
        self.watchers: list[Callable[[Entry], None]] = []
        self.why: SamestreamError | None = None  # it does not write

    def append(self, view: View, drafts: Sequence[EntryDraft]) -> list[Entry]:
        for draft in drafts:
            self.require(ACTS.get(kind_of(type(draft.body)), "write"))
        try:
            entries = self.ledger.append(drafts, view) if drafts else []
        except LedgerError as error:
            if error.is_lasting:
                self.move("fault")
                self.why = error if isinstance(error, LedgerAwayError) else ResidentError("resident.paused", why=error)
            raise
        self._extend(entries)
        return entries

    def stage(self, view: View, draft: EntryDraft) -> Entry:
        self.require("write")
        self._extend(staged := self.ledger.stage([draft], view))
        return staged[0]

    def require(self, act: presence.Act) -> None:
        if not presence.allows(self.state, act):
            raise (self.why or ResidentError("resident.paused", why="")).with_traceback(None)

    def move(self, change: presence.Change) -> None:
        self.state = presence.after(self.state, change)

    @contextmanager
    def passing(self, change: presence.Change) -> Iterator[None]:
        """Go through a state and come back."""
        back: presence.Change = "engage" if self.state == "COOPERATIVE_ACTIVE" else "rest"
        self.move(change)
        try:
            yield
        finally:
            self.move(back)

    def _extend(self, entries: list[Entry]) -> None:
        for entry in entries:
            if entry.kind == "visit":
                self.live_visits[entry.seq] = LiveVisit(self, visits.opened(entry))
            for live_visit in (self.main, *self.live_visits.values()):
                live_visit.hear(entry)
            self.folded += 1
            for hear in (self.symbol_store.hear, self.work_items.hear, self.notices.hear, *self.watchers):
                hear(entry)
        for entry in entries:
            if entry.kind == "closed":
                self.live_visits.pop(entry.visit, None)
