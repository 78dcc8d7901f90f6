"""Making notes of what the owner said elsewhere: a request at a time, in order, through the usual review."""

from functools import partial

from samestream.agent.bench.head import BenchHead
from samestream.agent.imports.distill_batches import DistillBatches
from samestream.agent.live_updates import Emit
from samestream.agent.live_visit import LiveVisit
from samestream.agent.sleep.answer_recorder import AnswerRecorder
from samestream.agent.sleep.questions import SleepSubject
from samestream.agent.sleep.sleep_requester import SleepRequester
from samestream.agent.turn.notices import PendingNotices
from samestream.core.api.imports import DistillResult
from samestream.core.entries import Candidate, Distill, EntryDraft, Setback
from samestream.core.memory.batches import batch_of
from samestream.errors import error_for
from samestream.i18n import tell_cause
from samestream.ledger.schema import entries
from samestream.ledger.store import Ledger

# A failure with one of these causes may be due to the messages themselves, so skipping them can help.
CAUSES_IN_CONTENT = ("refused", "garbled", "empty", "overflow", "too_long", "step_limit")


class Distiller:
    """This asks a model what is worth noting in imported messages, one batch at a time."""

    def __init__(
        self,
        live_visit: LiveVisit,
        ledger: Ledger,
        notices: PendingNotices,
        head: BenchHead,
        answer_recorder: AnswerRecorder,
        queue: DistillBatches,
        sleep_requester: SleepRequester,
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._notices = notices
        self._head = head
        self._answer_recorder = answer_recorder
        self._queue = queue
        self._sleep_requester = sleep_requester

    async def distill_batch(self, emit: Emit) -> DistillResult:
        """Distill the next batch with the first model that can, or raise an error that says why none could."""
        self._queue.require_trust()
        audience = self._live_visit.view.audience
        result = await self._sleep_requester.attempt("distill", audience, partial(self._distill, emit), emit)
        if isinstance(result, Setback):
            code = "import.distill_refused" if result.cause in CAUSES_IN_CONTENT else "import.distill_failed"
            raise error_for(code, why=tell_cause(result.cause, result.detail))
        return result

    async def _distill(self, emit: Emit) -> DistillResult:
        """Distill the next batch with the selected model, and record how far distilling has come."""
        rows = await self._queue.next_batch()
        if not rows:
            return DistillResult(0)
        seq_before = self._ledger.tip.seq
        cites: tuple[int, ...] = ()
        if self._sleep_requester.is_worth_asking(rows):
            subject = SleepSubject("distill", rows=rows, new=rows, first=seq_before + 1, apart=True)
            result = await self._sleep_requester.ask(subject, self._live_visit.view.audience, emit)
            self._answer_recorder.record(result)
            cites = (result.request,)
        self._live_visit.commit(EntryDraft(Distill(rows[-1].place), cites=cites))
        new_entries = self._ledger.where(entries.c.seq > seq_before, entries.c.kind.in_(("candidate", "memory_commit")))
        # The result counts these, so they need no notice each.
        self._notices.discard([entry.seq for entry in new_entries])
        verdicts = [entry.body.verdict for entry in new_entries if isinstance(entry.body, Candidate)]
        if "commit" in verdicts:  # Otherwise each request would carry the deltas of all those before it.
            self._head.rewrite()
        own_versions = [entry for entry in new_entries if entry.kind == "memory_commit" and entry.actor == "agent"]
        batch = batch_of(own_versions[-1]) if own_versions else 0
        return DistillResult(len(rows), verdicts.count("commit"), verdicts.count("wait"), batch)
