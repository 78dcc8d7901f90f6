"""A visit as the resident holds it in memory."""

from collections.abc import Sequence
from typing import Protocol

from samestream.core.entries import Contract, Entry, EntryDraft, View
from samestream.core.fold import Bench, extend
from samestream.core.trust import visits
from samestream.core.trust.visits import VisitState
from samestream.ledger import benches
from samestream.ledger.store import Ledger


class Appender(Protocol):
    """What a visit needs of the `LedgerWriter`."""

    def append(self, view: View, drafts: Sequence[EntryDraft]) -> list[Entry]: ...

    def stage(self, view: View, draft: EntryDraft) -> Entry: ...

    def commit(self, view: View, drafts: Sequence[EntryDraft]) -> list[Entry]: ...


class LiveVisit:
    """It knows how the visit stands and what its bench holds, and it appends in the visit's name."""

    def __init__(self, writer: Appender, ledger: Ledger, state: VisitState) -> None:
        self._writer = writer
        self._ledger = ledger
        self._bench: Bench | None = None
        self.state = state
        self.view = state.view

    @property
    def contract(self) -> Contract:
        """The contract that is in force."""
        return self.state.contract

    @property
    def lane(self) -> int:
        return self.state.terms.lane

    @property
    def bench(self) -> Bench:
        """It is folded on first use, and then extended entry by entry."""
        if self._bench is None:
            self._bench = benches.bench_at(self._ledger, self.view)
        return self._bench

    def held_messages(self) -> list[int]:
        """Return the messages that wait for the owner to renew this visit."""
        return [message.seq for message in self.bench.queued if message.visit == self.view.visit and self.state.held]

    def append(self, *drafts: EntryDraft) -> list[Entry]:
        return self._writer.append(self.view, drafts)

    def stage(self, draft: EntryDraft) -> Entry:
        """Add an entry that reaches the disk with the next append."""
        return self._writer.stage(self.view, draft)

    def commit(self, *drafts: EntryDraft) -> list[Entry]:
        """Append entries that change memory."""
        return self._writer.commit(self.view, drafts)

    def on_entry(self, entry: Entry) -> None:
        if self._bench:
            self._bench = extend(self._bench, entry)
        if entry.visit == self.view.visit != 0:
            self.state = visits.after(self.state, entry)
