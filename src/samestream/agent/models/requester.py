"""Getting one answer: plan the request, record it, send it, and retry within bounds."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from itertools import count
from typing import TypeAlias

from msgspec.structs import replace

from samestream.agent.bench.head import Head
from samestream.agent.bench.token_gauge import TokenGauge
from samestream.agent.live_updates import Emit
from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.models.request_planner import RequestPlan, RequestPlanner
from samestream.agent.models.request_recorder import RequestRecorder
from samestream.core import limits
from samestream.core.api.events import DeltaEvent, RestartEvent
from samestream.core.bench import drops
from samestream.core.entries import Entry, EntryDraft, FailureCause, Purpose, Usage
from samestream.core.fold import has_deltas
from samestream.i18n import Phrase
from samestream.models.model import render
from samestream.models.wire import Answer, ModelError

Relief: TypeAlias = Callable[[bool], Awaitable[bool]]  # tries to shrink the bench, told whether the provider overflowed


class ModelRequester:
    """It lives as long as its visit."""

    def __init__(
        self,
        live_visit: LiveVisit,
        selector: ModelSelector,
        head: Head,
        planner: RequestPlanner,
        recorder: RequestRecorder,
        token_gauge: TokenGauge,
    ) -> None:
        self._live_visit = live_visit
        self._selector = selector
        self._head = head
        self._planner = planner
        self._recorder = recorder
        self._token_gauge = token_gauge
        self.answer = Answer()  # the one being read, for whoever interrupts it
        self.last_request_tokens = 0  # of the last request of a turn, with its answer

    def take_answer(self) -> Answer:
        """Return the answer that was being read, and begin an empty one."""
        answer = self.answer
        self.answer = Answer()
        return answer

    async def ask(self, messages: Sequence[int], emit: Emit, relieve: Relief) -> EntryDraft:
        """Fill `answer`. Return the request's usage, for the caller to append together with what was said."""
        retries = 0
        rewrote_head = False
        cut: drops.Cut = 0
        tried: list[EntryDraft | None] = []

        async def relieved(overflowed: bool) -> bool:
            return not self._selector.is_cramped and await relieve(overflowed)

        while True:
            self.answer = Answer(lambda text: emit(DeltaEvent(text)))
            try:
                await self._selector.model.prepare(emit)
                plan = self._planner.plan(messages, cut)
                if plan.drop and not tried and await relieved(False):
                    plan = self._planner.plan(messages, cut)
                tried.append(plan.drop)
                usage = await self._send(plan, self.answer, emit)
                size = self._selector.bench_tokens() if plan.drop else self._selector.rates.tokens(plan.size)
                self.last_request_tokens = size + self._selector.rates.of_text(self.answer.text)
                return usage
            except ModelError as error:
                if self.answer.pieces:
                    emit(RestartEvent())
                self.answer = Answer()
                bench = self._live_visit.bench
                cuts = drops.cuts_to_try(bench, error.cause)
                if error.cause == "overflow" and not cut and await relieved(True):
                    continue
                if not rewrote_head and (error.cause == "stale_thinking" or (cuts and has_deltas(bench))):
                    self._head.rewrite()  # It loses nothing, so it comes before any cut.
                    rewrote_head = True
                elif deeper := self._untried_cut(messages, cuts, tried):
                    cut = deeper
                elif error.cause == "overflow":
                    raise ModelError(self._planner.overflow_cause(plan.transcript), error.detail) from error
                else:
                    await self._pause_before_retry(error, retries, emit)
                    retries += 1

    async def ask_aside(self, errand: Entry, purpose: Purpose, emit: Emit) -> tuple[Answer, EntryDraft]:
        """Make a side request, of which nothing joins the bench. Return the answer and the usage."""
        for retries in count():
            plan = self._planner.plan_side_request(errand, purpose)
            answer = Answer()
            try:
                return answer, await self._send(plan, answer, emit)
            except ModelError as error:
                await self._pause_before_retry(error, retries, emit)
        raise AssertionError("the last pause raises")

    def _untried_cut(
        self, messages: Sequence[int], cuts: Iterable[drops.Cut], tried: list[EntryDraft | None]
    ) -> drops.Cut | None:
        return next((cut for cut in cuts if self._planner.plan(messages, cut).drop not in tried), None)

    async def _send(self, plan: RequestPlan, answer: Answer, emit: Emit) -> EntryDraft:
        model = self._selector.model
        body = render(plan.transcript, model.target)
        request = self._recorder.record(plan, body)
        began = time.monotonic()

        def usage(cause: FailureCause | None = None) -> Usage:
            used = answer.tokens
            begun = bool(cause and not answer.stop and (answer.pieces or answer.calls or answer.reasoning or used))
            return Usage(round((time.monotonic() - began) * 1000), used, model.cost(used), cause, begun=begun)

        try:
            await model.ask(body, answer)
            if not answer.text and not answer.wants_tools:
                raise ModelError("refused" if answer.stop == "refusal" else "empty", f"stop: {answer.stop}")
        except (ModelError, asyncio.CancelledError) as error:
            cause = error.cause if isinstance(error, ModelError) else "interrupted"
            self._live_visit.append(EntryDraft(usage(cause), cites=(request.seq,)))
            raise
        if plan.drop and not self._selector.is_cramped:
            self._live_visit.stage(plan.drop)
        elif plan.drop and plan.drop != self._planner.cramped_drop:
            self._planner.cramped_drop = plan.drop
            emit(Phrase("notice.cramped", model=model.target.model))
        truncated = self._token_gauge.seems_truncated(
            self._live_visit.view, plan.transcript, model.target, plan.size, answer.tokens
        )
        if truncated:
            emit(Phrase("notice.truncated"))
        spent = replace(usage(), truncated=truncated)
        self._token_gauge.learn(request, model.target, spent)
        return EntryDraft(spent, cites=(request.seq,))

    async def _pause_before_retry(self, error: ModelError, retries: int, emit: Emit) -> None:
        """Wait before a retry, or raise the error if there is to be none."""
        pause = limits.pause_before_retry(error.cause, retries, error.retry_after)
        if pause is None or (self._selector.has_fallback and (retries or pause > limits.PAUSES[0])):
            raise error
        emit(Phrase("notice.retrying", why=Phrase(f"cause.{error.cause}"), seconds=pause))
        await asyncio.sleep(pause)
