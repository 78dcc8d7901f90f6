"""Carry-over: what a visit's first turn is shown of the past."""

from samestream.agent import prompts
from samestream.agent.bench.corrections import BenchCorrections
from samestream.agent.bench.head import BenchHead
from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.core.bench.contents import has_file_deltas
from samestream.core.bench.request_benches import with_draft
from samestream.core.entries import Entry, EntryDraft, Manner, Recall
from samestream.core.fold import Bench
from samestream.core.memory import note_paths, versions
from samestream.core.trust import carry_over, contracts, snapshots
from samestream.core.trust.audiences import is_room
from samestream.core.trust.recall_allowance import cautious_rates, index_tokens
from samestream.ledger import file_queries
from samestream.ledger.store import Ledger

SNAPSHOTS_EXAMINED = 10  # This many of the newest snapshots are searched for one that has any words.


class VisitStart:
    """This prepares the bench of a visit that has not yet spoken, within the contract's `max_tokens`."""

    def __init__(
        self,
        live_visit: LiveVisit,
        ledger: Ledger,
        selector: ModelSelector,
        head: BenchHead,
        corrections: BenchCorrections,
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._selector = selector
        self._head = head
        self._corrections = corrections

    def prepare_bench(self) -> None:
        """Make the bench ready for a request outside a turn."""
        self._head.refresh()
        self.carry_in()
        self._corrections.apply()

    def carry_in(self) -> None:
        """Put what the visit carries over on its bench.

        Call this before anything is asked in the visit's name. Calling it again changes nothing.
        """
        if self._opens_afresh():
            if has_file_deltas(self._live_visit.bench):
                self._head.rewrite()
            self._live_visit.append(*self._carried(self._live_visit.bench))

    def preview_bench(self) -> Bench:
        """Return the bench as the next turn would find it, and write nothing."""
        bench = self._live_visit.bench
        manner = self._live_visit.state.manner
        upto = self._ledger.tip.seq
        opens_afresh = self._opens_afresh()
        if self._head.is_stale() or (opens_afresh and has_file_deltas(bench)):
            bench = with_draft(bench, self._head.draft(), upto)
        drafts = [EntryDraft(Manner(manner))] if manner and not bench.manner else []
        if opens_afresh:
            drafts += self._carried(bench)
        for draft in drafts:
            bench = with_draft(bench, draft, upto)
        for draft in self._corrections.drafts(bench):
            bench = with_draft(bench, draft, upto)
        return bench

    def _opens_afresh(self) -> bool:
        """Return whether the visit's bench is still to be opened.

        A visit that takes over from a lapsed one goes on as before, unless it only borrows the main bench.
        """
        state = self._live_visit.state
        continues_lapsed_visit = state.terms.takes_over and (state.view.bench or not state.terms.lane)
        if not state.view.visit or state.spoke or continues_lapsed_visit or is_room(state.view.audience):
            return False
        return contracts.sees_past(state.contract)

    def _carried(self, bench: Bench) -> list[EntryDraft]:
        """Return the entries that carry in a snapshot, and on the main bench the latest turns."""
        if any(row.entry.visit == bench.view.visit for row in bench.rows):
            return []
        state = self._live_visit.state
        rates = cautious_rates(self._selector.rates)
        room = state.contract.max_tokens - index_tokens(bench, rates)
        carried = []
        snapshot = None if state.terms.unattended else self._latest_snapshot(bench)
        if snapshot:
            told = snapshots.text_for_model(versions.text_of(snapshot) or "")
            told, correction_seqs = self._corrections.corrected_snapshot(snapshot, told)
            text = prompts.fill("carried", snapshot=told)
            if carry_over.snapshot_fits(text, rates, room):
                carried.append(EntryDraft(Recall(text), cites=(snapshot.seq, *correction_seqs)))
                room -= rates.of_text(text)
        opening = carry_over.opening_drops(bench, rates, room, summed_up=bool(carried), standing=not state.terms.lane)
        return [*opening, *carried]

    def _latest_snapshot(self, bench: Bench) -> Entry | None:
        """Return the newest snapshot that has any words. On the main bench it must be of the last visit to reply."""
        view = self._live_visit.view
        replies = [row.entry for row in bench.rows if row.entry.kind == "reply" and row.entry.actor == "agent"]
        last_visit = replies[-1].visit if replies else 0
        suffix = "" if view.bench else f"-visit-{last_visit}.yaml"
        files = file_queries.files_under(self._ledger, "snapshots/", view.audience)
        newest_first = [seq for path, seq in files.items() if note_paths.is_snapshot(path) and path.endswith(suffix)]
        candidates = self._ledger.get_many(newest_first[:SNAPSHOTS_EXAMINED])
        with_words = [version for version in candidates if snapshots.text_for_model(versions.text_of(version) or "")]
        return with_words[-1] if with_words else None
