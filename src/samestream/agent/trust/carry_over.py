"""What a visit's first turn finds of the past."""

from samestream.agent import prompts
from samestream.agent.bench.head import Head
from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.core.entries import Entry, EntryDraft, Manner, Recall
from samestream.core.fold import Bench, has_deltas, supposing
from samestream.core.memory import notes, versions
from samestream.core.trust import carry_over, contracts, snapshots
from samestream.core.trust.audiences import is_room
from samestream.ledger.store import Ledger

LOOKED_AT = 10  # of the newest snapshots, for one that has any words


class CarryOver:
    def __init__(self, live_visit: LiveVisit, ledger: Ledger, selector: ModelSelector, head: Head) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._selector = selector
        self._head = head

    def prepare_bench(self) -> None:
        """Make the bench ready for a request outside a turn."""
        self._head.refresh()
        self.carry_in()

    def carry_in(self) -> None:
        """Call this before anything is asked in the visit's name. Doing it again changes nothing."""
        if self._opens_afresh():
            if has_deltas(self._live_visit.bench):
                self._head.rewrite()
            self._live_visit.append(*self._carried(self._live_visit.bench))

    def preview_bench(self) -> Bench:
        """Return the bench as the next turn would find it, and write nothing."""
        bench = self._live_visit.bench
        manner = self._live_visit.state.manner
        upto = self._ledger.tip.seq
        afresh = self._opens_afresh()
        if self._head.is_stale() or (afresh and has_deltas(bench)):
            bench = supposing(bench, self._head.draft(), upto)
        drafts = [EntryDraft(Manner(manner))] if manner and not bench.manner else []
        if afresh:
            drafts += self._carried(bench)
        for draft in drafts:
            bench = supposing(bench, draft, upto)
        return bench

    def _opens_afresh(self) -> bool:
        """After a mere lapse nothing changes, unless the visit only borrows the main bench."""
        state = self._live_visit.state
        goes_on = state.spoke or (state.terms.takes_over and (state.view.bench or not state.terms.lane))
        if not state.view.visit or goes_on or is_room(state.view.audience):
            return False
        return contracts.sees_past(state.contract)

    def _carried(self, bench: Bench) -> list[EntryDraft]:
        """Carry in a snapshot, and on the main bench the latest turns, within `max_tokens`."""
        if any(row.entry.visit == bench.view.visit for row in bench.rows):
            return []
        state = self._live_visit.state
        rates = carry_over.cautious(self._selector.rates)
        room = state.contract.max_tokens - carry_over.index_tokens(bench, rates)
        carried = []
        snapshot = None if state.terms.unattended else self._latest_snapshot(bench)
        if snapshot:
            text = prompts.fill("carried", snapshot=snapshots.gist(versions.text_of(snapshot) or ""))
            if rates.of_text(text) <= room / 2:
                carried.append(EntryDraft(Recall(text), cites=(snapshot.seq,)))
                room -= rates.of_text(text)
        return [*carry_over.opening(bench, rates, room, bool(carried), not state.terms.lane), *carried]

    def _latest_snapshot(self, bench: Bench) -> Entry | None:
        """On the main bench, only the snapshot of the visit that replied last counts."""
        view = self._live_visit.view
        replies = [row.entry for row in bench.rows if row.entry.kind == "reply" and row.entry.actor == "agent"]
        last_visit = replies[-1].visit if replies else 0
        ending = "" if view.bench else f"-visit-{last_visit}.yaml"
        files = self._ledger.files(heard_by=view.audience)
        newest = [seq for path, seq in files.items() if notes.is_snapshot(path) and path.endswith(ending)][:LOOKED_AT]
        worded = [each for each in self._ledger.some(newest) if snapshots.gist(versions.text_of(each) or "")]
        return worded[-1] if worded else None
