"""The last checks before a request is sent, and its entry on the ledger."""

from samestream.agent.ledger_writer import LedgerWriter
from samestream.agent.live_visit import LiveVisit
from samestream.agent.models import past_requests
from samestream.agent.models.model_selector import ModelChoices, ModelSelector
from samestream.agent.models.spend_totals import SpendTotals
from samestream.agent.models.window_fit import RequestPlan
from samestream.core.bench.contents import answer_audience_of, is_continuation_of
from samestream.core.bench.transcript import RENDERER
from samestream.core.entries import Entry, EntryDraft, ModelChoice, ModelRequest
from samestream.core.fold import Bench
from samestream.ledger.store import Ledger
from samestream.models.model_error import ModelError


class RequestRecorder:
    """This puts each request on the ledger before it is sent, with enough to rebuild it later."""

    def __init__(
        self,
        live_visit: LiveVisit,
        writer: LedgerWriter,
        ledger: Ledger,
        selector: ModelSelector,
        spending: SpendTotals,
        model_choices: ModelChoices,
    ) -> None:
        self._live_visit = live_visit
        self._writer = writer
        self._ledger = ledger
        self._selector = selector
        self._spending = spending
        self._model_choices = model_choices
        self._last_bench = Bench(live_visit.view)

    def record(self, plan: RequestPlan, body: bytes) -> Entry:
        """Append the request's entry, or raise `ModelError` if the request must not be sent."""
        self._assert_promises()
        self._require_permission(plan)
        reserved = self._selector.model.max_cost(body)
        self._spending.require_room(reserved)

        target = self._selector.target
        request = ModelRequest(
            model=target.model,
            renderer=RENDERER,
            upto=self._writer.folded_upto,
            digest=past_requests.digest(plan.bench, body),
            size=plan.size,
            estimate=self._selector.rates.tokens(plan.size),
            drop=plan.drop_body,
            errand=plan.errand,
            purpose=plan.purpose,
            reserved=reserved,
            reason=self._selector.choice.reason,
        )
        drafts = [EntryDraft(request, cites=plan.drop.cites if plan.drop else ())]
        choice = ModelChoice(self._selector.choice.role, target)
        if choice != self._model_choices.last_asked:
            drafts.insert(0, EntryDraft(choice))
        entry = self._live_visit.append(*drafts)[-1]
        self._model_choices.last_asked = choice
        return entry

    def _assert_promises(self) -> None:
        """Check that the request is the fold of the ledger, and that its prefix has not changed without a reason."""
        bench = self._live_visit.bench
        assert self._writer.folded_upto == self._ledger.tip.seq, "a request must be the fold of the whole ledger"
        assert is_continuation_of(bench, self._last_bench), "the prefix may change only where an entry says why"
        self._last_bench = bench

    def _require_permission(self, plan: RequestPlan) -> None:
        """Raise unless the visit may still send this bench to the selected model."""
        visit_state = self._live_visit.state
        if visit_state.is_void:
            raise ModelError("closed")
        if visit_state.is_budget_spent:
            raise ModelError("budget")
        # The router chose this model, but the config may have changed since.
        if not self._selector.target.local and self._selector.needs_local(answer_audience_of(plan.bench)):
            raise ModelError("no_local")
