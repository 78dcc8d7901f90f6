"""Sleep: when it is due, what the model is shown, and replacing the older turns by its summary."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from samestream.agent.bench.head import Head
from samestream.agent.live_updates import Emit
from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.models.requester import ModelRequester
from samestream.agent.sleep.questions import SleepSubject
from samestream.agent.sleep.settler import Settler
from samestream.agent.sleep.sleep_requester import SleepRequester, SleepResult
from samestream.core.bench import drops
from samestream.core.bench.transcript import SUMMARY
from samestream.core.entries import EntryDraft, Setback, Sleep, SleepReason
from samestream.core.fold import Row
from samestream.core.sleep import answers
from samestream.models.wire import ModelError

ENOUGH = 0.75  # of the target: if trimming gets the bench down to this, there is no sleep


class Summarized(NamedTuple):
    result: SleepResult
    replaced: list[Row]
    shown: list[Row]


class SleepRunner:
    """It lives as long as its visit."""

    def __init__(
        self,
        live_visit: LiveVisit,
        selector: ModelSelector,
        head: Head,
        requester: ModelRequester,
        sleep_requester: SleepRequester,
        settler: Settler,
    ) -> None:
        self._live_visit = live_visit
        self._selector = selector
        self._head = head
        self._requester = requester
        self._sleep_requester = sleep_requester
        self._settler = settler
        self._is_requested = False
        self._failures = 0
        self._not_before = 0, 0  # After a failure, the next try waits for a later rewrite or a larger bench.

    @property
    def may_be_due(self) -> bool:
        if self._is_requested or self._is_in_a_rut:
            return True
        return self._requester.last_request_tokens > self._selector.bench_target

    def request_sleep(self) -> None:
        """Sleep when the turn has ended, because the agent asks for it."""
        self._is_requested = True

    async def sleep_if_due(self, emit: Emit) -> None:
        """Call this between turns."""
        is_requested = self._is_requested
        self._is_requested = False
        target = self._selector.bench_target
        if not self._live_visit.state.is_open:
            return
        if is_requested or self._is_in_a_rut:
            await self.sleep("agent" if is_requested else "rut", (), emit)
            return
        size = self._selector.bench_tokens()
        rates = self._selector.rates
        if self.trim((), needed=size - target * ENOUGH):
            return
        older = sum(map(rates.of_rows, answers.older(drops.finished(self._live_visit.bench, ()), rates, target)))
        if older < max(target / 4, size / 8):  # The head is what is large, and a sleep would not help.
            return
        if (self._live_visit.bench.rewritten, size) < self._not_before:
            return
        if await self.sleep("target", (), emit):
            return
        self._not_before = self._live_visit.bench.rewritten, size + target // 8
        no_turn_fits_a_request = not self._failures
        if self._failures >= answers.FAILURES or no_turn_fits_a_request:
            drop = drops.make_room(self._live_visit.bench, (), rates, min(size - target / 2, older))
            if drop:
                self._live_visit.append(drop)

    def trim(self, messages: Collection[int], needed: float = 0) -> bool:
        """Trim old tool results, unless that frees too little to spare a sleep, which would find the cache broken."""
        bench = self._live_visit.bench
        rates = self._selector.rates
        trims = drops.trims(bench, messages, rates)
        results = {trim.cites[1] for trim in trims}
        freed = rates.of_rows(row for row in bench.rows if row.entry.seq in results)
        return freed >= needed and bool(self._live_visit.append(*trims))

    async def make_room(self, messages: Collection[int], overflowed: bool, emit: Emit) -> bool:
        """Trim and sleep in the middle of a turn. Return whether the bench has changed."""
        trimmed = self.trim(messages)
        if self._failures >= answers.FAILURES and not overflowed:
            return trimmed
        return await self.sleep("overflow" if overflowed else "target", messages, emit) or trimmed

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
        await self._settler.record(result, shown, emit)
        cites = (result.request, *sorted(row.entry.seq for row in replaced))
        body = Sleep(replaced[0].place, result.answer.summary, reason)
        self._live_visit.append(EntryDraft(body, "agent", cites, result.audience))
        self._head.rewrite()
        self._failures = 0
        self._requester.last_request_tokens = 0
        return True

    async def _summarize(self, reason: SleepReason, messages: Collection[int], emit: Emit) -> Summarized | None:
        turns = drops.finished(self._live_visit.bench, messages)
        rates = self._selector.rates
        target = self._selector.bench_target
        shown_turns = self._sleep_requester.turns_that_fit(turns, halved=reason == "overflow")
        going = turns if reason == "rut" else answers.older(turns, rates, target)
        replaced = [row for turn in going[: len(shown_turns)] for row in turn]
        shown = [row for turn in shown_turns for row in turn]
        if not any(row.entry.kind in ("message", "reply", "tool_call") for row in replaced):
            return None
        words = max(min(rates.of_rows(replaced) // 4, target // 12, 600), 15)
        subject = SleepSubject("sleep", shown, self._settler.unsettled_among(shown), 0, words)
        result = await self._sleep_requester.ask(subject, self._live_visit.view.audience, emit)
        summary = result.answer.summary
        if not summary:
            raise ModelError("empty")
        if rates.of_text(SUMMARY.format(summary)) >= min(rates.of_rows(replaced), max(target // 2, 200)):
            raise ModelError("no_gain")
        return Summarized(result, replaced, shown)

    @property
    def _is_in_a_rut(self) -> bool:
        is_stuck = answers.in_a_rut(self._selector.target, self._live_visit.bench.rows)
        return is_stuck and self._failures < answers.FAILURES and not self._selector.is_cramped
