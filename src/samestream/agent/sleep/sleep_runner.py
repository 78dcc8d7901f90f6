"""The steps of a sleep: trimming, asking for a summary, and putting it in the place of the older turns."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from samestream.agent.bench.head import BenchHead
from samestream.agent.live_updates import Emit
from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.models.requester import ModelRequester
from samestream.agent.sleep.answer_recorder import AnswerRecorder
from samestream.agent.sleep.questions import SleepSubject
from samestream.agent.sleep.settler import Settler
from samestream.agent.sleep.sleep_requester import SleepRequester, SleepResult
from samestream.core.bench import drops
from samestream.core.bench.marks import SUMMARY
from samestream.core.bench.trims import trim_long_results
from samestream.core.entries import EntryDraft, Setback, Sleep, SleepReason
from samestream.core.fold import Row
from samestream.core.sleep.failed_sleeps import has_failed_too_often, size_for_next_try
from samestream.core.sleep.kept_turns import turns_to_replace
from samestream.core.sleep.summary_length import is_summary_too_long, summary_words
from samestream.core.sleep.triggers import is_in_a_rut, tokens_to_spare_a_sleep, would_sleep_help
from samestream.models.model_error import ModelError


class Summarized(NamedTuple):
    """This is a model's summary, with the rows that it replaces and the rows that the model was shown."""

    result: SleepResult
    replaced: list[Row]
    shown: list[Row]


class BenchPoint(NamedTuple):
    """This is a point in a bench's life. Points compare by the last rewrite first, and then by size."""

    rewritten: int
    tokens: int


class SleepRunner:
    """This carries out a visit's sleeps when they are due. It lives as long as the visit."""

    def __init__(
        self,
        live_visit: LiveVisit,
        selector: ModelSelector,
        head: BenchHead,
        requester: ModelRequester,
        sleep_requester: SleepRequester,
        settler: Settler,
        answer_recorder: AnswerRecorder,
    ) -> None:
        self._live_visit = live_visit
        self._selector = selector
        self._head = head
        self._requester = requester
        self._sleep_requester = sleep_requester
        self._settler = settler
        self._answer_recorder = answer_recorder
        self._is_requested = False
        self._failures = 0
        # After a failure, the next try waits for a later rewrite or a larger bench.
        self._next_try = BenchPoint(rewritten=0, tokens=0)

    @property
    def may_be_due(self) -> bool:
        """Whether `sleep_if_due` is worth calling. This is cheap, because it does not measure the bench."""
        if self._is_requested or self._is_in_a_rut:
            return True
        return self._requester.last_request_tokens > self._selector.bench_target

    def request_sleep(self) -> None:
        """Sleep when the turn has ended, because the agent asks for it."""
        self._is_requested = True

    async def sleep_if_due(self, emit: Emit) -> None:
        """Sleep between turns, if the agent asked for it, the model is in a rut, or the bench is too large."""
        is_requested = self._is_requested
        self._is_requested = False
        target = self._selector.bench_target
        if not self._live_visit.state.is_open:
            return
        if is_requested or self._is_in_a_rut:
            await self.sleep("agent" if is_requested else "rut", (), emit)
            return
        await self._shrink_to(target, emit)

    def trim(self, messages: Collection[int], needed: float = 0) -> bool:
        """Trim old tool results if that frees at least `needed` tokens. Return whether any were trimmed.

        A trim that is too small to spare a sleep would only break the cache that the sleep could have used.
        """
        bench = self._live_visit.bench
        rates = self._selector.rates
        trims = trim_long_results(bench, messages, rates)
        result_seqs = {trim.cites[1] for trim in trims}
        freed = rates.of_rows(row for row in bench.rows if row.entry.seq in result_seqs)
        if freed < needed:
            return False
        return bool(self._live_visit.append(*trims))

    async def make_room(self, messages: Collection[int], overflowed: bool, emit: Emit) -> bool:
        """Trim and sleep in the middle of a turn. Return whether the bench has changed."""
        trimmed = self.trim(messages)
        if has_failed_too_often(self._failures) and not overflowed:
            return trimmed
        slept = await self.sleep("overflow" if overflowed else "target", messages, emit)
        return slept or trimmed

    async def sleep(self, reason: SleepReason, messages: Collection[int], emit: Emit) -> bool:
        """Replace the older finished turns by a summary. Return whether it did."""
        work = partial(self._summarize, reason, messages, emit)
        summarized = await self._sleep_requester.attempt("sleep", self._live_visit.view.audience, work, emit)
        if isinstance(summarized, Setback):
            self._failures += 1
            return False
        if not summarized:
            return False
        result, replaced, shown = summarized
        await self._settler.mark_settled(result, shown, emit)
        cites = (result.request, *sorted(row.entry.seq for row in replaced))
        body = Sleep(replaced[0].place, result.answer.summary, reason)
        self._live_visit.append(EntryDraft(body, "agent", cites, result.audience))
        self._head.rewrite()
        self._failures = 0
        self._requester.last_request_tokens = 0
        return True

    async def _shrink_to(self, target: int, emit: Emit) -> None:
        """Bring the bench below its target: by trimming, by a sleep, or as a last resort by dropping old turns."""
        size = self._selector.bench_tokens()
        rates = self._selector.rates
        if self.trim((), needed=tokens_to_spare_a_sleep(size, target)):
            return

        older_turns = turns_to_replace(drops.finished_turns(self._live_visit.bench, ()), rates, target)
        older_tokens = sum(rates.of_rows(turn) for turn in older_turns)
        if not would_sleep_help(older_tokens, size, target):
            return
        if BenchPoint(self._live_visit.bench.rewritten, size) < self._next_try:
            return
        if await self.sleep("target", (), emit):
            return

        self._next_try = BenchPoint(self._live_visit.bench.rewritten, size_for_next_try(size, target))
        no_turn_fits_a_request = not self._failures
        if has_failed_too_often(self._failures) or no_turn_fits_a_request:
            drop = drops.make_room(self._live_visit.bench, (), rates, min(size - target / 2, older_tokens))
            if drop:
                self._live_visit.append(drop)

    async def _summarize(self, reason: SleepReason, messages: Collection[int], emit: Emit) -> Summarized | None:
        """Have the selected model keep its notes and sum up the older turns. Return None if there are none."""
        turns = drops.finished_turns(self._live_visit.bench, messages)
        rates = self._selector.rates
        target = self._selector.bench_target
        shown_turns = self._sleep_requester.turns_that_fit(turns, halved=reason == "overflow")
        # A model in a rut copies its latest replies, so those must go too.
        replaceable = turns if reason == "rut" else turns_to_replace(turns, rates, target)
        replaced = [row for turn in replaceable[: len(shown_turns)] for row in turn]
        shown = [row for turn in shown_turns for row in turn]
        if not any(row.entry.kind in ("message", "reply", "tool_call") for row in replaced):
            return None

        replaced_tokens = rates.of_rows(replaced)
        words = summary_words(replaced_tokens, target)
        new = self._settler.unsettled_among(shown)
        subject = SleepSubject("sleep", rows=shown, new=new, words=words, kept=shown[len(replaced) :])
        result = await self._sleep_requester.ask(subject, self._live_visit.view.audience, emit)

        summary = result.answer.summary
        if not summary:
            raise ModelError("empty")
        if is_summary_too_long(rates.of_text(SUMMARY.format(summary)), replaced_tokens, target):
            raise ModelError("no_gain")
        self._answer_recorder.record(result)
        return Summarized(result, replaced, shown)

    @property
    def _is_in_a_rut(self) -> bool:
        """Whether the model keeps repeating itself, and a sleep may get it out of that."""
        is_stuck = is_in_a_rut(self._selector.target, self._live_visit.bench.rows)
        return is_stuck and not has_failed_too_often(self._failures) and not self._selector.is_cramped
