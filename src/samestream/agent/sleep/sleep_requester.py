"""Asking a model to keep notes, and for a sleep to give a summary or for a closing visit a snapshot."""

import time
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from samestream.agent.live_updates import Emit
from samestream.agent.live_visit import LiveVisit
from samestream.agent.memory.note_drafts import NoteDrafts
from samestream.agent.memory.picked_sentences import PickedSentences
from samestream.agent.models.candidate_loop import with_any_model
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.models.requester import ModelRequester
from samestream.agent.settings import Settings
from samestream.agent.sleep.questions import SleepQuestions, SleepSubject, room_for_rows
from samestream.agent.sleep.side_turn import SideTurn
from samestream.agent.trust.visit_start import VisitStart
from samestream.core.entries import Audience, EntryDraft, Errand, Purpose, Setback
from samestream.core.fold import Row
from samestream.core.sleep import answers
from samestream.core.sleep.answers import SleepAnswer
from samestream.core.sleep.kept_turns import turns_that_fit
from samestream.core.sleep.sentence_picks import is_simple_model, keep_only_owners_words, statements_in
from samestream.core.sleep.side_turn_limits import takes_side_turn
from samestream.core.sleep.triggers import is_worth_asking
from samestream.core.trust import audiences
from samestream.ledger.store import Ledger
from samestream.ledger.tasks import last_outside_tasks
from samestream.models.model_error import ModelError

T = TypeVar("T")

CACHE_SECONDS = 5 * 60  # A provider keeps a prefix for about this long.


class SleepResult(NamedTuple):
    """This is a model's parsed answer, with what is needed to record it."""

    answer: SleepAnswer
    request: int  # This is the seq of the request that it answers.
    audience: Audience
    from_small_model: bool  # A small model cannot be trusted to classify what it found.
    drafts: NoteDrafts  # These are its changes to the notes, which are not yet committed.
    is_garbled: bool = False  # The lists of a snapshot could not be read. The notes are worth keeping all the same.


class SleepRequester:
    """This puts a question about rows to a model. One with tools takes a side turn, and any other answers in JSON."""

    def __init__(
        self,
        live_visit: LiveVisit,
        ledger: Ledger,
        settings: Settings,
        selector: ModelSelector,
        carry_over: VisitStart,
        requester: ModelRequester,
        questions: SleepQuestions,
        side_turn: SideTurn,
        picked_sentences: PickedSentences,
    ) -> None:
        self._live_visit = live_visit
        self._ledger = ledger
        self._settings = settings
        self._selector = selector
        self._carry_over = carry_over
        self._requester = requester
        self._questions = questions
        self._side_turn = side_turn
        self._picked_sentences = picked_sentences
        # These are the makers that have refused a request with a schema.
        self._makers_refusing_schemas: set[str] = set()

    async def attempt(
        self, purpose: Purpose, audience: Audience, work: Callable[[], Awaitable[T]], emit: Emit
    ) -> T | Setback:
        """Do the work with the first model that can, then select the turn's own model again.

        A failure is not raised. It goes on the ledger as a setback, which is returned.
        """
        selector = self._selector
        choice = selector.choice
        has_fallback = selector.has_fallback

        async def prepared_work() -> T:
            self._carry_over.prepare_bench()
            return await work()

        try:
            return await with_any_model(selector, selector.candidates(purpose, audience), prepared_work, emit)
        except ModelError as error:
            setback = Setback(purpose, error.cause, self._settings.redact(error.detail))
            self._live_visit.append(EntryDraft(setback, audience=audience))
            return setback
        finally:
            selector.use(choice)
            selector.has_fallback = has_fallback

    async def ask(self, subject: SleepSubject, audience: Audience, emit: Emit) -> SleepResult:
        """Ask the selected model, and return its answer with the changes that it would make."""
        audience = audiences.narrowest(audience, {row.entry.audience for row in subject.rows})
        if not takes_side_turn(self._selector.target):
            return await self._ask_for_json(subject, audience, emit)

        end = await self._side_turn.run(subject, self._questions.compose(subject, audience), audience, emit)
        is_snapshot = subject.purpose == "snapshot"
        lists = answers.parse_answer(end.text, self._settings.redact) if is_snapshot else None
        answer = replace(lists or SleepAnswer(summary=end.text), symbols=end.symbols)
        is_garbled = is_snapshot and not lists
        return SleepResult(
            answer, end.request, audience, from_small_model=False, drafts=end.editor.drafts, is_garbled=is_garbled
        )

    async def _ask_for_json(self, subject: SleepSubject, audience: Audience, emit: Emit) -> SleepResult:
        """Ask a model without tools, at most twice, and return its parsed answer.

        A cloud provider puts a schema ahead of the prompt, which would lose a warm cache, so then the first try has
        none. If its answer cannot be read, the second try has the schema. If a try with the schema is refused, the
        second goes without.
        """
        target = self._selector.target
        takes_schema = target.dialect != "deepseek" and target.maker not in self._makers_refusing_schemas
        with_schema = takes_schema and (target.local or bool(subject.first) or not self.is_cache_warm())
        for is_last_try in (False, True):
            question = self._questions.compose(subject, audience)
            schema = question.schema if with_schema else ""
            errand = Errand(subject.purpose, question.text, subject.first, subject.rows[-1].place, schema)
            try:
                question_entry = self._live_visit.stage(EntryDraft(errand, cites=question.cites, audience=audience))
                answer, usage = await self._requester.ask_aside(question_entry, subject.purpose, emit)
            except ModelError as error:
                if is_last_try or not with_schema or error.cause != "refused":
                    raise
                with_schema = False
                continue
            self._live_visit.append(usage)
            if is_last_try and not with_schema:
                self._makers_refusing_schemas.add(target.maker)
            parsed = answers.parse_answer(answer.text, self._settings.redact)
            if parsed:
                is_small = is_simple_model(target)
                checked = keep_only_owners_words(parsed, subject.rows, subject.kept) if is_small else parsed
                sentences = [statement for statement in statements_in(subject.new) if statement in checked.picks]
                drafts = self._picked_sentences.draft(sentences, subject.new, audience, batch=question_entry.seq)
                return SleepResult(checked, usage.cites[0], audience, is_small, drafts)
            if with_schema or not takes_schema:
                break  # A second try would be the same as the first.
            with_schema = True
        raise ModelError("garbled", f"not the JSON that was asked for (stop: {answer.stop})")

    def is_worth_asking(self, rows: Sequence[Row]) -> bool:
        return is_worth_asking(self._selector.target, rows)

    def turns_that_fit(self, turns: Sequence[list[Row]], halved: bool = False) -> Sequence[list[Row]]:
        """Return the first turns that leave room for the question. `halved` is for when the window is in doubt."""
        rates = self._selector.rates
        room: float = room_for_rows(self._selector)
        if halved:
            all_tokens = sum(rates.of_rows(turn) for turn in turns)
            room = min(room, all_tokens / 2)
        return turns_that_fit(turns, rates, room)

    def is_cache_warm(self) -> bool:
        """Return whether the model is likely to still hold this bench as a prefix."""
        target = self._selector.target
        outside_tasks = last_outside_tasks(self._ledger, 1, ["model_request"])
        last = outside_tasks[0] if outside_tasks else None
        if not last or last.bench != self._live_visit.view.bench or self._ledger.target_of(last) != target:
            return False
        # An embedded model keeps its cache for as long as the resident runs.
        is_in_memory = target.api == "embedded" and last.epoch == self._ledger.head.epoch
        is_recent = time.time() - last.at / 1000 < CACHE_SECONDS
        return last.seq > self._live_visit.bench.rewritten and (is_in_memory or is_recent)
