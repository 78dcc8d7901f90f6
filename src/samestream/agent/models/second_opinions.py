"""Asking a second model: for the agent with `consult`, and for the owner in a cross-check."""

from collections.abc import Callable

from samestream.agent import prompts
from samestream.agent.live_updates import Emit, discard_update
from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.candidate_loop import with_any_model
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.models.requester import ModelRequester
from samestream.agent.settings import Settings
from samestream.agent.sleep import questions
from samestream.agent.trust.visit_start import VisitStart
from samestream.core.bench import drops
from samestream.core.bench.contents import answer_audience_of
from samestream.core.entries import Entry, EntryDraft, Errand, Opinion, Purpose
from samestream.core.models.router import RoutedModel
from samestream.core.sleep.kept_turns import turns_that_fit
from samestream.errors import RequestError, SamestreamError
from samestream.i18n import tell_cause
from samestream.ledger.store import Ledger
from samestream.models.model_error import ModelError


class SecondOpinions:
    """This puts a side request to a model other than the one that is answering."""

    def __init__(
        self,
        live_visit: LiveVisit,
        ledger: Ledger,
        settings: Settings,
        selector: ModelSelector,
        requester: ModelRequester,
        carry_over: VisitStart,
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self._selector = selector
        self._requester = requester
        self._carry_over = carry_over

    async def consult(self, call: Entry, question: str, name: str) -> str:
        """Return another model's answer to the question. That model sees the head, but none of the talk."""
        turn_choice = self._selector.choice

        def build_question() -> EntryDraft:
            # The shown part of the bench starts after its end, so the model gets none of the talk.
            body = Errand("consult", prompts.fill("consult", question=question), self._ledger.tip.seq + 1, 0)
            return EntryDraft(body, "agent", (call.seq,))

        try:
            text, usage = await self._ask_another("consult", turn_choice.role, name, build_question, discard_update)
            self._live_visit.append(usage)
            return f"{self._selector.choice.role} answers:\n{text}"
        finally:
            self._selector.use(turn_choice)

    async def cross_check(self, name: str, emit: Emit) -> Entry:
        """Have another model answer the last turn again, and append its opinion.

        It sees what the first model saw, as far as that fits, but not the first model's reply.
        """
        self._carry_over.prepare_bench()
        turns = drops.finished_turns(self._live_visit.bench, ())
        last_turn = turns[-1] if turns else []
        endings = [row for row in last_turn if row.entry.kind in ("reply", "drop")]
        if not endings or endings[-1].entry.kind != "reply" or endings[-1].entry.actor != "agent":
            raise RequestError("request.no_reply")
        reply = endings[-1]
        made_by = self._ledger.choice_at(reply.entry.cites[0])  # A reply first cites its request.

        def build_question() -> EntryDraft:
            """Ask about as many of the latest turns as fit the selected model, up to just before the reply."""
            rates = self._selector.rates
            room = self._selector.room_for_rows() - questions.PROMPT_TOKENS
            newest_first = turns_that_fit(turns[::-1], rates, room)
            if not newest_first:
                raise ModelError("too_long")
            oldest_row = newest_first[-1][0]
            return EntryDraft(Errand("crosscheck", prompts.fill("crosscheck"), oldest_row.place, reply.place - 1))

        first_role = made_by.role if made_by else ""
        try:
            text, usage = await self._ask_another("crosscheck", first_role, name, build_question, emit)
        except ModelError as error:
            cause = tell_cause(error.cause, self._settings.redact(error.detail))
            raise SamestreamError("notice.no_crosscheck", why=cause) from error
        opinion = EntryDraft(Opinion(text, self._selector.target.model), "agent", (*usage.cites, reply.entry.seq))
        return self._live_visit.append(usage, opinion)[-1]

    async def _ask_another(
        self, purpose: Purpose, first_role: str, name: str, build_question: Callable[[], EntryDraft], emit: Emit
    ) -> tuple[str, EntryDraft]:
        """Ask the model `name`, or any but `first_role` if `name` is empty. Return the text and the usage."""
        audience = answer_audience_of(self._live_visit.bench)
        roles = [candidate.role for candidate in self._selector.candidates(purpose, audience)]
        others = [role for role in roles if role != first_role and name in ("", role)]
        if name == first_role:
            raise RequestError("request.same_model", name=name)
        if not others:
            raise RequestError("request.no_other")

        async def work() -> tuple[str, EntryDraft]:
            """Put the question to the selected model. It is built anew for each, as their windows differ."""
            draft = build_question()
            question = self._live_visit.stage(EntryDraft(draft.body, draft.actor, draft.cites, audience))
            answer, usage = await self._requester.ask_aside(question, purpose, emit)
            return self._settings.redact_answer(answer.text), usage

        candidates = [RoutedModel(role, "agent" if purpose == "consult" else "owner") for role in others]
        return await with_any_model(self._selector, candidates, work, emit)
