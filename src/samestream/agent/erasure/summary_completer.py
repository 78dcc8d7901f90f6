"""Writing again what a forget or an erase has withheld from a summary, from the talk that stays."""

from functools import partial

from msgspec.structs import replace

from samestream.agent import prompts
from samestream.agent.live_updates import Emit
from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.models.requester import ModelRequester
from samestream.agent.settings import Settings
from samestream.agent.sleep.questions import room_for_rows
from samestream.agent.sleep.sleep_requester import SleepRequester
from samestream.core.bench.marks import NOTHING_TO_REPORT
from samestream.core.entries import Audience, Entry, EntryDraft, Errand, Setback, Sleep
from samestream.core.erasure.quoted_talk import quotes_that_fit
from samestream.core.erasure.summaries import with_sentences
from samestream.core.sleep.failed_sleeps import has_failed_too_often
from samestream.core.sleep.sentence_picks import is_simple_model
from samestream.core.sleep.summary_length import is_summary_too_long, summary_words
from samestream.core.trust import audiences
from samestream.ledger.retractions import as_heard
from samestream.ledger.store import Ledger, seq_pages
from samestream.models.model_error import ModelError


class SummaryCompleter:
    """This completes the summaries on one visit's bench. The model is shown nothing of what was taken away."""

    def __init__(
        self,
        live_visit: LiveVisit,
        ledger: Ledger,
        settings: Settings,
        selector: ModelSelector,
        requester: ModelRequester,
        sleep_requester: SleepRequester,
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self._selector = selector
        self._requester = requester
        self._sleep_requester = sleep_requester
        self._failures = 0

    async def complete(self, emit: Emit) -> bool:
        """Complete a summary that waits for it, and return whether there was one. A failure leaves it as it is."""
        waiting = [row.entry for row in self._live_visit.bench.rows if getattr(row.entry.body, "unsummed", ())]
        # A small model only picks the owner's own sentences for a summary, and none of those that stay is withheld.
        if not waiting or has_failed_too_often(self._failures) or is_simple_model(self._selector.target):
            return False
        audience = audiences.narrowest(self._live_visit.view.audience, [waiting[0].audience])
        outcome = await self._sleep_requester.attempt("sleep", audience, partial(self._ask, audience, emit), emit)
        self._failures = self._failures + 1 if isinstance(outcome, Setback) else 0
        return True

    async def _ask(self, audience: Audience, emit: Emit) -> None:
        # The summary is looked up anew, since a correction may just have issued it again.
        for summary in [row.entry for row in self._live_visit.bench.rows]:
            if isinstance(summary.body, Sleep) and summary.body.unsummed:
                await self._complete(summary, summary.body, audience, emit)
                return

    async def _complete(self, summary: Entry, body: Sleep, audience: Audience, emit: Emit) -> None:
        rates = self._selector.rates
        room = room_for_rows(self._selector) - rates.of_text(body.text)
        quotes = quotes_that_fit(self._talk_of(summary, body), room, rates.of_text)
        request = summary.cites[0]
        addition = ""
        if quotes:
            talk = "\n".join(quotes.values())
            words = summary_words(rates.of_text(talk), self._selector.bench_target)
            text = prompts.fill(
                "complete_summary", summary=body.text, talk=talk, words=words, nothing=NOTHING_TO_REPORT
            )
            # The shown part of the bench starts after its end, so the model gets none of the rows.
            errand = Errand("sleep", text, self._ledger.tip.seq + 1, 0)
            question = self._live_visit.stage(EntryDraft(errand, cites=(*quotes, summary.seq), audience=audience))
            answer, usage = await self._requester.ask_aside(question, "sleep", emit)
            self._live_visit.append(usage)
            request = usage.cites[0]
            addition = self._settings.redact(answer.text).strip()
            if not addition:
                raise ModelError("empty")
            if is_summary_too_long(rates.of_text(addition), rates.of_text(text), self._selector.bench_target):
                raise ModelError("no_gain")

        if addition.rstrip(".") == NOTHING_TO_REPORT:
            addition = ""
        completed = replace(body, text=with_sentences(body.text, addition), unsummed=())
        # It cites the talk as well, so that a later erase of any of that finds it.
        cites = (request, summary.seq, *(quotes if addition else ()))
        self._live_visit.append(EntryDraft(completed, "agent" if addition else "owner", cites, view=summary.view))

    def _talk_of(self, summary: Entry, body: Sleep) -> list[Entry]:
        """Return what may still be told in a summary, of all that it is to be completed from."""
        forgotten = {seq for page in seq_pages(body.unsummed) for seq in self._ledger.forgotten_among(page)}
        talk = as_heard(self._ledger, self._ledger.get_many(set(body.unsummed) - forgotten))
        return [entry for entry in talk if audiences.hears(summary.audience, entry.audience)]
