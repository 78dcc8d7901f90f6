"""Fitting a visit's bench to its model's window."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from samestream.agent.bench.head import BenchHead
from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.tools.registry import RECALLING_TOOL_NAMES
from samestream.core.bench import drops, tokens
from samestream.core.bench.contents import has_file_deltas
from samestream.core.bench.request_benches import with_draft, with_side_request
from samestream.core.bench.transcript import Transcript, TranscriptCache, transcribe
from samestream.core.entries import Drop, Entry, EntryDraft, FailureCause, Purpose, Size
from samestream.core.fold import Bench, Row
from samestream.core.trust import contracts, recall_allowance
from samestream.ledger.store import Ledger
from samestream.models.model_error import ModelError

# If the head is more than this share of the smallest possible request, an overflow is blamed on the head.
HEAD_BLAME_SHARE = 0.8


class RequestPlan(NamedTuple):
    """A plan is what one request will show the model."""

    bench: Bench
    transcript: Transcript
    size: Size
    drop: EntryDraft | None  # It is stored only if the model answers, so a failed request costs the bench nothing.
    # This is the seq of a side request's question. A request of a turn has 0.
    errand: int = 0
    purpose: Purpose = "chat"

    @property
    def drop_body(self) -> Drop | None:
        return self.drop.body if self.drop and isinstance(self.drop.body, Drop) else None


class RequestPlanner:
    """This decides what a request leaves out, so that the rest fits the selected model's window."""

    def __init__(self, live_visit: LiveVisit, ledger: Ledger, selector: ModelSelector, head: BenchHead) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._selector = selector
        self._head = head
        self._cache: TranscriptCache | None = None
        # This is what was last left out for a stand-in model with a smaller window.
        self.cramped_drop: EntryDraft | None = None

    def plan(self, messages: Sequence[int], cut: float = 0) -> RequestPlan:
        """Plan a request of the turn that answers `messages`. At least the share `cut` of what can be dropped goes."""
        self._evict_recalled()
        bench = self._live_visit.bench
        rates = self._selector.rates
        limit = self._limit
        whole = self._plan_with(None)
        used = rates.tokens(whole.size)
        fits = used <= limit

        if fits and not cut:
            return whole
        if not fits and has_file_deltas(bench):
            self._head.rewrite()  # Folding the deltas into the head saves room and loses nothing.
            return self.plan(messages, cut)

        droppable = drops.droppable_tokens(bench, messages, rates)
        if used - droppable > limit:
            smallest = self._plan_with(drops.make_room(bench, messages, rates, droppable)).transcript
            raise ModelError(self.overflow_cause(smallest), f"{used - droppable} > {limit} tokens")
        if not fits and not cut:
            return self._cut_to_fit(messages, used)

        needed_to_fit = 0 if fits else drops.tokens_to_cut(used, droppable, limit)
        return self._plan_with(drops.make_room(bench, messages, rates, max(needed_to_fit, droppable * cut)))

    def plan_without(self, refused: RequestPlan, rows: Sequence[Row]) -> RequestPlan:
        """Plan a refused request again with these rows set aside, as well as any that it had left out to fit."""
        seqs = {row.entry.seq for row in rows}
        if seqs and refused.drop:
            seqs.update(refused.drop.cites)
        going = [row for row in self._live_visit.bench.rows if row.entry.seq in seqs]
        return self._plan_with(drops.drop_rows(going, "set_aside") if going else refused.drop)

    def plan_side_request(self, question: Entry, purpose: Purpose, rounds: Sequence[Entry]) -> RequestPlan:
        """Plan a request that puts the question after the bench, or after a part of it."""
        self._evict_recalled()
        bench = with_side_request(self._live_visit.bench, question, rounds)
        transcript = transcribe(bench, self._selector.target)
        size = tokens.size_of_transcript(transcript)
        return RequestPlan(bench, transcript, size, drop=None, errand=question.seq, purpose=purpose)

    def preview(self, bench: Bench | None = None) -> Transcript:
        """Return the bench as the model would get it now, before any sleep."""
        whole = transcribe(bench or self._live_visit.bench, self._selector.target)
        used = self._selector.estimate_tokens(whole)
        if used > self._limit and self._selector.is_cramped:
            return self._cut_to_fit((), used).transcript
        return whole

    def overflow_cause(self, least: Transcript) -> FailureCause:
        """Say what is to blame when even the least that could be sent does not fit."""
        head_alone = self._selector.estimate_tokens(replace(least, steps=[]))
        if head_alone > self._selector.estimate_tokens(least) * HEAD_BLAME_SHARE:
            return "head_too_long"
        return "too_long"

    @property
    def _limit(self) -> int:
        target = self._selector.target
        return target.window - target.reserve

    def _evict_recalled(self) -> None:
        """Keep what has been recalled within the contract's bound."""
        contract = self._live_visit.contract
        if contracts.is_bounded(contract):
            rates = recall_allowance.cautious_rates(self._selector.rates)
            evictions = recall_allowance.evictions(
                self._live_visit.bench, rates, contract.max_tokens, RECALLING_TOOL_NAMES
            )
            self._live_visit.append(*evictions)

    def _cut_to_fit(self, messages: Sequence[int], used: int) -> RequestPlan:
        """Drop enough old rows to fit. A cramped model keeps its last cut while that fits, to keep its cache."""
        bench = self._live_visit.bench
        rates = self._selector.rates
        limit = self._limit
        if self.cramped_drop and set(self.cramped_drop.cites) <= {row.entry.seq for row in bench.rows}:
            plan = self._plan_with(self.cramped_drop)
            if limit * drops.CUT_TO_SHARE / 2 < rates.tokens(plan.size) <= limit:
                return plan
        needed = drops.tokens_to_cut(used, drops.droppable_tokens(bench, messages, rates), limit)
        return self._plan_with(drops.make_room(bench, messages, rates, needed))

    def _plan_with(self, drop: EntryDraft | None) -> RequestPlan:
        """Plan the request as if the drop had been appended."""
        bench = self._live_visit.bench
        if drop:
            bench = with_draft(bench, drop, self._ledger.tip.seq)
        target = self._selector.target
        transcript = transcribe(bench, target, self._cache)
        self._cache = TranscriptCache(bench, target, transcript)
        return RequestPlan(bench, transcript, tokens.size_of_transcript(transcript), drop)
