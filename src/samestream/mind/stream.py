"""The one place that appends. It keeps the bench and the presence state in step with the ledger."""

from collections.abc import Iterator
from contextlib import contextmanager

from samestream.core import presence
from samestream.core.entries import Draft, Entry, View, kind_of
from samestream.core.fold import extend, fold
from samestream.ledger.database import LedgerError
from samestream.ledger.store import Ledger
from samestream.mind.news import News
from samestream.words import SamestreamError

ACTS: dict[str, presence.Act] = {"message": "accept", "model_request": "ask"}
ACTS |= dict.fromkeys(("memory_commit", "candidate", "decision", "settle"), "commit")


class Stream:
    def __init__(self, ledger: Ledger, view: View) -> None:
        self.ledger = ledger
        self.bench = fold(ledger.on_bench(ledger.head.seq), view)
        self.folded = ledger.head.seq
        self.news = News(ledger)
        self.state: presence.State = "ONLINE_IDLE"
        self._fault: LedgerError | None = None

    def append(self, *drafts: Draft) -> list[Entry]:
        for draft in drafts:
            self.require(ACTS.get(kind_of(type(draft.body)), "write"))
        try:
            entries = self.ledger.append(drafts, self.bench.view) if drafts else []
        except LedgerError as error:
            if error.is_lasting:
                self._fault = error
                self.move("fault")
            raise
        self._extend(entries)
        return entries

    def stage(self, draft: Draft) -> Entry:
        self.require("write")
        self._extend(staged := self.ledger.stage([draft], self.bench.view))
        return staged[0]

    def commit(self, *drafts: Draft) -> list[Entry]:
        with self.passing("commit"):
            return self.append(*drafts)

    def require(self, act: presence.Act) -> None:
        if not presence.allows(self.state, act):
            raise SamestreamError("resident.paused", state=self.state, why=self._fault or "")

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
            self.bench, self.folded = extend(self.bench, entry), self.folded + 1
            self.news.hear(entry)
