"""The one place that appends. It keeps the visits, their benches and the presence state in step with the ledger."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from samestream.agent.live_visit import LiveVisit
from samestream.agent.turn.notices import PendingNotices
from samestream.core import kinds
from samestream.core.entries import MAIN, Booking, Entry, EntryDraft, ModelRequest, Usage, View, Visit
from samestream.core.identity import presence
from samestream.core.trust import contracts, visits
from samestream.core.trust.visits import VisitState
from samestream.errors import LedgerAwayError, LedgerError, ResidentError, SamestreamError
from samestream.ledger.store import Ledger
from samestream.ledger.symbols import SymbolStore
from samestream.ledger.visits import unclosed_visits, visit_state_of
from samestream.ledger.work import WorkItems


class LedgerWriter:
    """Every append goes through this object, so that what is held in memory never lags behind the ledger."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        # Entries that belong to no visit are appended through `main`.
        self.main = self.make_live_visit(VisitState(MAIN, Visit(contracts.PRESETS["continuity"]), 0))
        self.live_visits: dict[int, LiveVisit] = {}  # These are the visits that are not yet closed, by number.
        for visit in unclosed_visits(ledger):
            visit_state = visit_state_of(ledger, visit)
            if visit_state:
                self.live_visits[visit_state.view.visit] = self.make_live_visit(visit_state)
        # This is the seq of the last entry that the benches have seen. Each request checks it against the ledger.
        self.folded_upto = ledger.head.seq
        self.symbol_store = SymbolStore(ledger)
        self.work_items = WorkItems(ledger)
        self.notices = PendingNotices(ledger, self.symbol_store, self.is_in_task)
        self.presence_state: presence.PresenceState = "ONLINE_IDLE"
        # Whoever tries to write while the resident is paused gets this error.
        self.pause_reason: SamestreamError | None = None
        self._listeners: list[Callable[[Entry], None]] = [
            self.symbol_store.hear,
            self.work_items.hear,
            self.notices.on_entry,
        ]

    @property
    def next_seq(self) -> int:
        """The seq that the next entry will get."""
        return self._ledger.tip.seq + 1

    def subscribe(self, listener: Callable[[Entry], None]) -> None:
        """Have the listener called with every entry from here on."""
        self._listeners.append(listener)

    def make_live_visit(self, visit_state: VisitState) -> LiveVisit:
        """Build a visit that appends through this writer.

        It is kept up to date only while it is in `live_visits`, so this also serves for previews.
        """
        return LiveVisit(self, self._ledger, visit_state)

    def is_on_ledger(self, live_visit: LiveVisit) -> bool:
        """Return whether the visit has been opened and not yet closed. A preview has not."""
        return self.live_visits.get(live_visit.view.visit) is live_visit

    def is_in_task(self, entry: Entry) -> bool:
        """Return whether an entry belongs to a background task that has not yet ended."""
        live_visit = self.live_visits.get(entry.visit)
        return live_visit is not None and live_visit.task != 0

    def append(self, view: View, drafts: Sequence[EntryDraft]) -> list[Entry]:
        """Write the entries to the disk and publish them. A lasting failure of the ledger pauses the resident."""
        for draft in drafts:
            self.require(kinds.of_body(draft.body).act)
        try:
            entries = self._ledger.append(list(map(self._with_booking, drafts)), view) if drafts else []
        except LedgerError as error:
            if error.is_lasting:
                if isinstance(error, LedgerAwayError):
                    self.pause("fault", error)
                else:
                    self.pause("fault", ResidentError("resident.paused", why=error))
            raise
        self._publish(entries)
        return entries

    def stage(self, view: View, draft: EntryDraft) -> Entry:
        """Publish an entry at once, and leave writing it to the next append."""
        self.require("write")
        staged = self._ledger.stage([draft], view)
        self._publish(staged)
        return staged[0]

    def commit(self, view: View, drafts: Sequence[EntryDraft]) -> list[Entry]:
        """Append entries that change memory, which only one presence state allows."""
        with self.temporary_presence("commit"):
            return self.append(view, drafts)

    def allows(self, act: presence.Act) -> bool:
        return presence.allows(self.presence_state, act)

    def require(self, act: presence.Act) -> None:
        """Raise unless the presence state allows the act."""
        if not self.allows(act):
            error = self.pause_reason or ResidentError("resident.paused", why="")
            # The same error is raised many times, and its traceback would otherwise keep growing.
            raise error.with_traceback(None)

    def change_presence(self, change: presence.Change) -> None:
        self.presence_state = presence.state_after(self.presence_state, change)

    def pause(self, change: presence.Change, reason: SamestreamError) -> None:
        """Go into a presence state that allows no writing. Whoever then tries to write gets `reason`."""
        self.pause_reason = reason
        self.change_presence(change)

    @contextmanager
    def temporary_presence(self, change: presence.Change) -> Iterator[None]:
        """Change the presence state for the length of the block."""
        change_back: presence.Change = "engage" if self.presence_state == "COOPERATIVE_ACTIVE" else "rest"
        self.change_presence(change)
        try:
            yield
        finally:
            self.change_presence(change_back)

    def _with_booking(self, draft: EntryDraft) -> EntryDraft:
        """Have the usage of a request that is no longer the latest say where that request was counted."""
        if not isinstance(draft.body, Usage) or draft.cites[0] == self._ledger.latest_seq([ModelRequest]):
            return draft
        request = self._ledger.get(draft.cites[0])
        if not request or not isinstance(request.body, ModelRequest):
            return draft
        booking = Booking(request.at, request.body.model, request.body.purpose, request.body.reserved)
        return replace(draft, body=replace(draft.body, overtaken=booking))

    def _publish(self, entries: list[Entry]) -> None:
        """Show the entries to each visit and listener, then let go of the visits that they close."""
        for entry in entries:
            if entry.kind == "visit":
                self.live_visits[entry.seq] = self.make_live_visit(visits.initial_state(entry))
            for live_visit in (self.main, *self.live_visits.values()):
                live_visit.on_entry(entry)
            self.folded_upto += 1
            for listener in self._listeners:
                listener(entry)
        for entry in entries:
            if entry.kind == "closed":
                self.live_visits.pop(entry.visit, None)
