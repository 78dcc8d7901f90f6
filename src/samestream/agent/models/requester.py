"""The requester, which gets one answer: it plans the request, records it, sends it, and retries within bounds."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from itertools import count
from typing import TypeAlias

from msgspec.structs import replace

from samestream.agent.bench.head import BenchHead
from samestream.agent.bench.token_gauge import TokenGauge
from samestream.agent.live_updates import Emit
from samestream.agent.live_visit import LiveVisit
from samestream.agent.models.model_selector import ModelSelector
from samestream.agent.models.request_recorder import RequestRecorder
from samestream.agent.models.window_fit import RequestPlan, RequestPlanner
from samestream.core.api.events import DeltaEvent, RestartEvent
from samestream.core.bench import drops, refusals
from samestream.core.bench.contents import has_file_deltas
from samestream.core.entries import Entry, EntryDraft, FailureCause, Purpose, Usage
from samestream.core.models.retries import is_worth_waiting_with_fallback, pause_before_retry
from samestream.core.sleep.side_turn_limits import takes_side_turn
from samestream.i18n import Phrase
from samestream.models.answer import Answer
from samestream.models.model import render_request
from samestream.models.model_error import ModelError

# This tries to shrink the bench and returns whether it did. Its argument says whether the provider overflowed.
ShrinkBench: TypeAlias = Callable[[bool], Awaitable[bool]]


class ModelRequester:
    """This sends one visit's requests to the selected model. It lives as long as the visit."""

    def __init__(
        self,
        live_visit: LiveVisit,
        selector: ModelSelector,
        head: BenchHead,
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
        # This is the answer that is being read. An interruption keeps its text.
        self.answer = Answer()
        # This is the size of a turn's last request together with its answer. It tells when a sleep may be due.
        self.last_request_tokens = 0

    def take_answer(self) -> Answer:
        """Return the answer that was being read, and begin an empty one."""
        answer = self.answer
        self.answer = Answer()
        return answer

    async def ask(self, messages: Sequence[int], emit: Emit, shrink_bench: ShrinkBench) -> EntryDraft:
        """Read the model's answer into `answer`. Return the usage, for the caller to append with what was said.

        If the provider has no room even for the head, its window is smaller than the config says. The model then gets
        the brief head, and keeps it if that helps.
        """
        try:
            return await self._ask_with_remedies(messages, emit, shrink_bench)
        except ModelError as error:
            is_providers_word = isinstance(error.__cause__, ModelError)
            if error.cause != "head_too_long" or not is_providers_word or not self._head.shorten():
                raise
        try:
            usage = await self._ask_with_remedies(messages, emit, shrink_bench)
        except BaseException:
            self._head.restore()
            raise
        emit(Phrase("notice.brief_head", model=self._selector.target.model))
        return usage

    async def _ask_with_remedies(self, messages: Sequence[int], emit: Emit, shrink_bench: ShrinkBench) -> EntryDraft:
        """Ask until the model answers, and return the usage.

        After a failure the remedies are tried in this order: shrink the bench, rewrite the head, look for what
        is refused, cut more from the request, wait and retry. The error is raised when none is left.
        """
        retries = 0
        rewrote_head = False
        cut = 0.0
        tried_drops: list[EntryDraft | None] = []

        async def try_to_shrink(overflowed: bool) -> bool:
            # The bench must not shrink for good just because a smaller model is standing in.
            return not self._selector.is_cramped and await shrink_bench(overflowed)

        while True:
            self.answer = Answer()
            try:
                await self._selector.model.prepare(emit)
                plan = self._planner.plan(messages, cut)
                if plan.drop and not tried_drops and await try_to_shrink(overflowed=False):
                    plan = self._planner.plan(messages, cut)
                tried_drops.append(plan.drop)
                return await self._send_for_turn(plan, emit)
            except ModelError as error:
                if error.cause == "overflow" and not cut and await try_to_shrink(overflowed=True):
                    continue

                may_be_deltas = error.cause in ("overflow", "refused") and has_file_deltas(self._live_visit.bench)
                if not rewrote_head and (error.cause == "stale_thinking" or may_be_deltas):
                    self._head.rewrite()  # It loses nothing, so it comes before any cut.
                    rewrote_head = True
                    continue

                if error.cause == "refused":
                    return await self._ask_around_refusal(messages, plan, error, emit)

                if error.cause == "overflow":
                    cut = self._untried_cut(messages, tried_drops)
                    if cut:
                        continue
                    raise ModelError(self._planner.overflow_cause(plan.transcript), error.detail) from error
                await self._pause_before_retry(error, retries, emit)
                retries += 1

    async def ask_aside(
        self, question: Entry, purpose: Purpose, emit: Emit, rounds: Sequence[Entry] = ()
    ) -> tuple[Answer, EntryDraft]:
        """Make a side request, of which nothing joins the bench. Return the answer and the usage.

        `rounds` has the tool calls and results of a side turn so far.
        """
        for retries in count():
            plan = self._planner.plan_side_request(question, purpose, rounds)
            answer = Answer()
            try:
                return answer, await self._send(plan, answer, emit)
            except ModelError as error:
                await self._pause_before_retry(error, retries, emit)
        raise AssertionError("the last pause raises")

    def _untried_cut(self, messages: Sequence[int], tried: list[EntryDraft | None]) -> float:
        """Return the first cut that gives a request which has not been sent yet, or 0 if there is none."""
        for cut in drops.OVERFLOW_CUTS:
            if self._planner.plan(messages, cut).drop not in tried:
                return cut
        return 0

    async def _ask_around_refusal(
        self, messages: Sequence[int], refused: RequestPlan, refusal: ModelError, emit: Emit
    ) -> EntryDraft:
        """Try the refused request without parts of the bench. Return the usage of an answer, or raise the refusal."""
        suspects = refusals.suspects_of(refused.bench, messages)
        trials = refusals.trials(suspects)
        trial = next(trials, None)
        if trial:
            emit(Phrase("notice.probing"))
        while trial:
            usage = await self._try(self._planner.plan_without(refused, trial.without), trial.is_probe, emit)
            if usage and not trial.is_probe:
                # A smaller stand-in's drops are not stored, but a turn that no model has taken is not worth keeping.
                if self._selector.is_cramped and trial.without and suspects.are_unanswered(trial.without):
                    self._live_visit.stage(drops.drop_rows(trial.without, "set_aside"))
                return usage
            if usage:
                self._live_visit.append(usage)
            try:
                trial = trials.send(usage is not None)
            except StopIteration:  # No trial is left, so the refusal stands.
                break
        raise refusal

    async def _try(self, plan: RequestPlan, is_probe: bool, emit: Emit) -> EntryDraft | None:
        """Return the usage of a trial, or None if the provider refuses it. Nobody sees the answer to a probe."""
        for retries in count():
            try:
                return await (self._send(plan, Answer(), emit) if is_probe else self._send_for_turn(plan, emit))
            except ModelError as error:
                if error.cause in ("refused", "overflow"):
                    return None
                await self._pause_before_retry(error, retries, emit)
        raise AssertionError("the last pause raises")

    async def _send_for_turn(self, plan: RequestPlan, emit: Emit) -> EntryDraft:
        """Send a request whose answer is the turn's, and is shown as it comes. Return its usage."""
        self.answer = Answer(lambda text: emit(DeltaEvent(text)))
        try:
            usage = await self._send(plan, self.answer, emit)
        except ModelError:
            if self.take_answer().text_pieces:
                emit(RestartEvent())
            raise

        # The drop is stored, unless it was only for a smaller stand-in and the usual model can still use those rows.
        if plan.drop and not self._selector.is_cramped:
            self._live_visit.stage(plan.drop)
        elif plan.drop and plan.drop != self._planner.cramped_drop:
            self._planner.cramped_drop = plan.drop
            emit(Phrase("notice.cramped", model=self._selector.target.model))
        size = self._selector.bench_tokens() if plan.drop else self._selector.rates.tokens(plan.size)
        self.last_request_tokens = size + self._selector.rates.of_text(self.answer.text)
        return usage

    async def _send(self, plan: RequestPlan, answer: Answer, emit: Emit) -> EntryDraft:
        """Record and send one request. Return its usage, or append that usage and raise if the request fails."""
        model = self._selector.model
        body = render_request(plan.transcript, model.target)
        request = self._recorder.record(plan, body)
        began = time.monotonic()

        def usage(cause: FailureCause | None = None) -> Usage:
            """Return what the request has used so far. `cause` says why it failed, if it did."""
            used = answer.tokens
            has_output = bool(answer.text_pieces or answer.calls or answer.reasoning or used)
            was_cut_off = bool(cause) and not answer.stop and has_output
            elapsed_ms = round((time.monotonic() - began) * 1000)
            return Usage(elapsed_ms, used, model.cost(used), cause, begun=was_cut_off)

        try:
            await model.ask(body, answer)
            # After the calls of a settle nothing is left to say, and some models say just that.
            may_be_empty = (
                plan.purpose in ("settle", "distill") and takes_side_turn(model.target) and answer.stop == "end"
            )
            if not (answer.text or answer.wants_tools or may_be_empty):
                is_flagged = answer.stop == "refusal"
                raise ModelError("refused" if is_flagged else "empty", f"stop: {answer.stop}", is_flagged=is_flagged)
        except (ModelError, asyncio.CancelledError) as error:
            cause = error.cause if isinstance(error, ModelError) else "interrupted"
            self._live_visit.append(EntryDraft(usage(cause), cites=(request.seq,)))
            raise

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
        pause = pause_before_retry(error.cause, retries, error.retry_after)
        if pause is None:
            raise error
        if self._selector.has_fallback and not is_worth_waiting_with_fallback(retries, pause):
            raise error
        emit(Phrase("notice.retrying", why=Phrase(f"cause.{error.cause}"), seconds=pause))
        await asyncio.sleep(pause)
