"""Getting one answer: fit the bench to the window, record the request, send it, and retry within bounds."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from itertools import count
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from samestream.agent.bench import head
from samestream.agent.models import requests, spend
from samestream.agent.visit_context import VisitContext
from samestream.core import limits
from samestream.core.api.events import DeltaEvent, ProgressEvent, RestartEvent, ToolEvent
from samestream.core.bench import drops, tokens
from samestream.core.bench.transcript import RENDERER, Transcript, TranscriptCache, transcribe
from samestream.core.entries import (
    Drop,
    Entry,
    EntryDraft,
    FailureCause,
    ModelChoice,
    ModelRequest,
    Purpose,
    Size,
    Usage,
)
from samestream.core.fold import Bench, audience_of, continues, has_deltas, supposing, with_errand
from samestream.core.trust import carry_over, contracts
from samestream.i18n import Phrase
from samestream.models.model import render
from samestream.models.wire import Answer, ModelError

Happening: TypeAlias = DeltaEvent | RestartEvent | ToolEvent | ProgressEvent | Phrase
Emit: TypeAlias = Callable[[Happening], None]
Relief: TypeAlias = Callable[[bool], Awaitable[bool]]  # tries to shrink the bench, told whether the provider overflowed


class RequestPlan(NamedTuple):
    bench: Bench
    transcript: Transcript
    size: Size
    drop: (
        EntryDraft | None
    )  # it reaches the ledger only if the model answers, so a failed request costs the bench nothing
    errand: int = 0
    purpose: Purpose = "chat"

    @property
    def mark(self) -> Drop | None:
        return self.drop.body if self.drop and isinstance(self.drop.body, Drop) else None


class ModelRequester:
    """It lives as long as its visit."""

    def __init__(self, context: VisitContext) -> None:
        self.context = context
        self.token_gauge = context.services.token_gauge
        self.patient = True  # no other model stands by, so retries are worth waiting for
        self.answer = Answer()  # the one being read, for whoever interrupts it
        self._asked = Bench(context.live_visit.view)
        self._earlier: TranscriptCache | None = None
        self._narrowed: EntryDraft | None = None  # what was last left out for a cramped model
        self.last_size = 0  # in tokens, of the last request of a turn and its answer

    async def ask(self, messages: Sequence[int], emit: Emit, relieve: Relief) -> EntryDraft:
        """Fills `answer`. Gives the request's usage, for the caller to append together with what was said."""
        retries, rewrote = 0, False
        cut: drops.Cut = 0
        tried: list[EntryDraft | None] = []

        async def relieved(overflowed: bool) -> bool:
            return not self.context.is_cramped and await relieve(overflowed)

        while True:
            self.answer = Answer(lambda text: emit(DeltaEvent(text)))
            try:
                await self.context.model.prepare(emit)
                plan = self._plan(messages, cut)
                if plan.drop and not tried and await relieved(False):
                    plan = self._plan(messages, cut)
                tried.append(plan.drop)
                usage = await self._send(plan, self.answer, emit)
                size = self.bench_tokens() if plan.drop else self.context.rates.tokens(plan.size)
                self.last_size = size + self.context.rates.of_text(self.answer.text)
                return usage
            except ModelError as error:
                if self.answer.pieces:
                    emit(RestartEvent())
                self.answer = Answer()
                bench = self.context.live_visit.bench
                cuts = drops.cuts_to_try(bench, error.cause)
                if error.cause == "overflow" and not cut and await relieved(True):
                    continue
                if not rewrote and (error.cause == "stale_thinking" or (cuts and has_deltas(bench))):
                    head.rewrite(self.context)  # it loses nothing, so it comes before any cut
                    rewrote = True
                elif deeper := next((each for each in cuts if self._plan(messages, each).drop not in tried), None):
                    cut = deeper
                elif error.cause == "overflow":
                    raise ModelError(self._too_long(plan.transcript), error.detail) from error
                else:
                    await self._pause(error, retries, emit)
                    retries += 1

    async def ask_aside(self, errand: Entry, purpose: Purpose, emit: Emit) -> tuple[Answer, EntryDraft]:
        """A side request: nothing of it joins the bench. Gives the answer and the usage."""
        for retries in count():
            self._bound_past()
            bench, answer = with_errand(self.context.live_visit.bench, errand), Answer()
            transcript = transcribe(bench, self.context.model.target)
            plan = RequestPlan(bench, transcript, tokens.size_of(transcript), None, errand.seq, purpose)
            try:
                return answer, await self._send(plan, answer, emit)
            except ModelError as error:
                await self._pause(error, retries, emit)
        raise AssertionError("the last pause raises")

    def bench_tokens(self) -> int:
        target = self.context.model.target
        return self.token_gauge.estimate(transcribe(self.context.live_visit.bench, target), target)

    def room_for_rows(self) -> int:
        """The tokens of the model's window that neither the head nor the answer takes."""
        target, rows = self.context.model.target, self.context.live_visit.bench.rows
        talk = self.context.rates.of_rows(row for row in rows if row.entry.kind != "memory_commit")
        return target.window - target.reserve - self.bench_tokens() + talk

    def preview(self, bench: Bench | None = None) -> Transcript:
        """The bench as the model would get it now, before any sleep."""
        target = self.context.model.target
        whole = transcribe(bench or self.context.live_visit.bench, target)
        used, limit = self.token_gauge.estimate(whole, target), target.window - target.reserve
        return self._cut_to_fit((), used, limit).transcript if used > limit and self.context.is_cramped else whole

    def _bound_past(self) -> None:
        live_visit, contract = self.context.live_visit, self.context.contract
        if contracts.is_bounded(contract):
            live_visit.append(
                *carry_over.evictions(live_visit.bench, carry_over.cautious(self.context.rates), contract.max_tokens)
            )

    def _plan(self, messages: Sequence[int], cut: drops.Cut) -> RequestPlan:
        self._bound_past()
        live_visit, target = self.context.live_visit, self.context.model.target
        rates, limit = self.context.rates, target.window - target.reserve
        whole = self._after(None)
        if (used := rates.tokens(whole.size)) <= limit:
            if isinstance(cut, str):
                return self._after(drops.set_aside_earlier(live_visit.bench, messages, cut))
            if not cut:
                return whole
        elif has_deltas(live_visit.bench):
            head.rewrite(self.context)
            return self._plan(messages, cut)
        spare = drops.spare(live_visit.bench, messages, rates)
        if used - spare > limit:
            present = self._after(drops.make_room(live_visit.bench, messages, rates, spare)).transcript
            raise ModelError(self._too_long(present), f"{used - spare} > {limit} tokens")
        if used > limit and not cut:
            return self._cut_to_fit(messages, used, limit)
        needed = max(used - limit * drops.REFILL if used > limit else 0, 0 if isinstance(cut, str) else spare * cut)
        return self._after(drops.make_room(live_visit.bench, messages, rates, needed))

    def _cut_to_fit(self, messages: Sequence[int], used: int, limit: int) -> RequestPlan:
        """A cramped model goes on with the same cut while that fits, so that its cache is kept."""
        bench, rates = self.context.live_visit.bench, self.context.rates
        if self._narrowed and set(self._narrowed.cites) <= {row.entry.seq for row in bench.rows}:
            plan = self._after(self._narrowed)
            if limit * drops.REFILL / 2 < rates.tokens(plan.size) <= limit:
                return plan
        return self._after(drops.make_room(bench, messages, rates, used - limit * drops.REFILL))

    def _too_long(self, least: Transcript) -> FailureCause:
        """What is to blame when even the least that could be sent does not fit."""
        target = self.context.model.target
        alone = self.token_gauge.estimate(replace(least, steps=[]), target)
        return "head_too_long" if alone > self.token_gauge.estimate(least, target) * 0.8 else "too_long"

    def _after(self, drop: EntryDraft | None) -> RequestPlan:
        bench, target = self.context.live_visit.bench, self.context.model.target
        if drop:
            bench = supposing(bench, drop, self.context.ledger.tip.seq)
        self._earlier = TranscriptCache(bench, target, transcript := transcribe(bench, target, self._earlier))
        return RequestPlan(bench, transcript, tokens.size_of(transcript), drop)

    async def _send(self, plan: RequestPlan, answer: Answer, emit: Emit) -> EntryDraft:
        live_visit, model = self.context.live_visit, self.context.model
        body = render(plan.transcript, model.target)
        [*_, request] = live_visit.append(*self._record(plan, body))
        self.context.services.last_choice, began = ModelChoice(self.context.choice.role, model.target), time.monotonic()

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
            live_visit.append(EntryDraft(usage(cause), cites=(request.seq,)))
            raise
        if plan.drop and not self.context.is_cramped:
            live_visit.stage(plan.drop)
        elif plan.drop and plan.drop != self._narrowed:
            self._narrowed = plan.drop
            emit(Phrase("notice.cramped", model=model.target.model))
        if truncated := self.token_gauge.seems_truncated(
            live_visit.view, plan.transcript, model.target, plan.size, answer.tokens
        ):
            emit(Phrase("notice.truncated"))
        self.token_gauge.learn(request, model.target, spent := replace(usage(), truncated=truncated))
        return EntryDraft(spent, cites=(request.seq,))

    def _record(self, plan: RequestPlan, body: bytes) -> list[EntryDraft]:
        context, target = self.context, self.context.model.target
        writer, visit_state = context.writer, context.live_visit.state
        assert writer.folded == writer.ledger.tip.seq, "a request must be the fold of the whole ledger"
        assert continues(context.live_visit.bench, self._asked), "the prefix may change only where an entry says why"
        self._asked = context.live_visit.bench
        if visit_state.is_void or visit_state.is_spent:
            raise ModelError("closed" if visit_state.is_void else "budget")
        if not target.local and context.needs_local(audience_of(plan.bench)):  # as when the config has just changed
            raise ModelError("no_local")
        spend.demand_room(self.context, reserved := self.context.model.most_cost(body))
        digest, estimate = requests.digest(plan.bench, body), self.token_gauge.rates(target).tokens(plan.size)
        made = ModelRequest(
            target.model,
            RENDERER,
            writer.folded,
            digest,
            plan.size,
            estimate,
            plan.mark,
            plan.errand,
            plan.purpose,
            reserved,
            context.choice.reason,
        )
        choice = ModelChoice(context.choice.role, target)
        changed = [] if choice == context.services.last_choice else [EntryDraft(choice)]
        return [*changed, EntryDraft(made, cites=plan.drop.cites if plan.drop else ())]

    async def _pause(self, error: ModelError, retries: int, emit: Emit) -> None:
        """Wait before a retry, or raise the error if there is to be none."""
        pause = limits.pause_before_retry(error.cause, retries, error.retry_after)
        if pause is None or (not self.patient and (retries or pause > limits.PAUSES[0])):
            raise error
        emit(Phrase("notice.retrying", why=Phrase(f"cause.{error.cause}"), seconds=pause))
        await asyncio.sleep(pause)
