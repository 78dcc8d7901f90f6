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
    """This is the part of `LedgerWriter` that a visit needs. Importing the class itself would make a cycle."""

    def append(self, view: View, drafts: Sequence[EntryDraft]) -> list[Entry]: ...

    def stage(self, view: View, draft: EntryDraft) -> Entry: ...

    def commit(self, view: View, drafts: Sequence[EntryDraft]) -> list[Entry]: ...


class LiveVisit:
    """A live visit holds its current state and bench, and appends entries in its own name."""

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
    def task(self) -> int:
        """The order of the background task that the visit is for, or 0."""
        return self.state.terms.task

    @property
    def bench(self) -> Bench:
        """The visit's bench, which is folded on first use and then extended entry by entry."""
        if self._bench is None:
            self._bench = benches.bench_at(self._ledger, self.view)
        return self._bench

    def held_messages(self) -> list[int]:
        """Return the messages that wait for the owner to renew this visit."""
        queued = self.bench.queued
        if not self.state.held:
            return []
        return [message.seq for message in queued if message.visit == self.view.visit]

    def append(self, *drafts: EntryDraft) -> list[Entry]:
        return self._writer.append(self.view, drafts)

    def stage(self, draft: EntryDraft) -> Entry:
        """Add an entry that reaches the disk with the next append."""
        return self._writer.stage(self.view, draft)

    def commit(self, *drafts: EntryDraft) -> list[Entry]:
        """Append entries that change memory."""
        return self._writer.commit(self.view, drafts)

    def on_entry(self, entry: Entry) -> None:
        """Bring the bench and the state up to date with a new entry."""
        if self._bench:
            self._bench = extend(self._bench, entry)
        # The number 0 stands for no visit, which has no state to change.
        if self.view.visit != 0 and entry.visit == self.view.visit:
            self.state = visits.state_after(self.state, entry)
