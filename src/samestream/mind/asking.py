"""Getting one answer: fit the bench to the window, record the request, send it, and retry within bounds."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from itertools import count
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from samestream.core import limits, room, tokens
from samestream.core.api import Delta, Progress, Restart, ToolUse
from samestream.core.entries import Cause, Draft, Drop, Entry, ModelChoice, ModelRequest, Purpose, Size, Usage
from samestream.core.fold import Bench, aside, continues, has_deltas, without
from samestream.core.transcript import RENDERER, Transcript, transcribe
from samestream.mind import head, requests, spending
from samestream.mind.gauge import Gauge
from samestream.mind.setting import Setting
from samestream.models.model import render
from samestream.models.wire import Answer, ModelError
from samestream.words import Words

Happening: TypeAlias = Delta | Restart | ToolUse | Progress | Words
Emit: TypeAlias = Callable[[Happening], None]
Relief: TypeAlias = Callable[[bool], Awaitable[bool]]  # tries to shrink the bench, told whether the provider overflowed


class Plan(NamedTuple):
    bench: Bench
    transcript: Transcript
    size: Size
    drop: Draft | None  # it reaches the ledger only if the model answers, so a failed request costs the bench nothing
    errand: int = 0
    purpose: Purpose = "chat"

    @property
    def mark(self) -> Drop | None:
        return self.drop.body if self.drop and isinstance(self.drop.body, Drop) else None


class Asker:
    """It lives as long as the resident."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.gauge = Gauge(setting.stream.ledger)
        self.answer = Answer()  # the one being read, for whoever interrupts it
        self._choice = setting.stream.ledger.latest_body(ModelChoice)
        self._asked = setting.stream.bench
        self.last_size = 0  # in tokens, of the last request of a turn and its answer

    async def ask(self, messages: Sequence[int], emit: Emit, relieve: Relief) -> Draft:
        """Fills `answer`. Gives the request's usage, for the caller to append together with what was said."""
        retries, rewrote = 0, False
        cut: room.Cut = 0
        tried: list[Draft | None] = []
        while True:
            self.answer = Answer(lambda text: emit(Delta(text)))
            try:
                await self.setting.model.prepare(emit)
                plan = self._plan(messages, cut)
                if plan.drop and not tried and await relieve(False):
                    plan = self._plan(messages, cut)
                tried.append(plan.drop)
                usage = await self._send(plan, self.answer, emit)
                rates = self.gauge.rates(self.setting.model.target)
                self.last_size = rates.tokens(plan.size) + rates.of_text(self.answer.text)
                return usage
            except ModelError as error:
                if self.answer.pieces:
                    emit(Restart())
                self.answer = Answer()
                bench = self.setting.stream.bench
                cuts = room.cuts_to_try(bench, error.cause)
                if error.cause == "overflow" and not cut and await relieve(True):
                    continue
                if not rewrote and (error.cause == "stale_thinking" or (cuts and has_deltas(bench))):
                    head.rewrite(self.setting)  # it loses nothing, so it comes before any cut
                    rewrote = True
                elif deeper := next((each for each in cuts if self._plan(messages, each).drop not in tried), None):
                    cut = deeper
                elif error.cause == "overflow":
                    raise ModelError(self._too_long(plan.transcript), error.detail) from error
                else:
                    await _pause(error, retries, emit)
                    retries += 1

    async def ask_aside(self, errand: Entry, purpose: Purpose, emit: Emit) -> tuple[Answer, Draft]:
        """A side request: nothing of it joins the bench. Gives the answer and the usage."""
        for retries in count():
            bench, answer = aside(self.setting.stream.bench, errand), Answer()
            transcript = transcribe(bench, self.setting.model.target.tools)
            plan = Plan(bench, transcript, tokens.size_of(transcript), None, errand.seq, purpose)
            try:
                return answer, await self._send(plan, answer, emit)
            except ModelError as error:
                await _pause(error, retries, emit)
        raise AssertionError("the last pause raises")

    def bench_tokens(self) -> int:
        target = self.setting.model.target
        return self.gauge.estimate(transcribe(self.setting.stream.bench, target.tools), target)

    def _plan(self, messages: Sequence[int], cut: room.Cut) -> Plan:
        stream, target = self.setting.stream, self.setting.model.target
        rates, limit = self.gauge.rates(target), target.window - target.reserve
        whole = self._after(None)
        if (used := rates.tokens(whole.size)) <= limit:
            if isinstance(cut, str):
                return self._after(room.set_aside_earlier(stream.bench, messages, cut))
            if not cut:
                return whole
        elif has_deltas(stream.bench):
            head.rewrite(self.setting)
            return self._plan(messages, cut)
        spare = room.spare(stream.bench, messages, rates)
        if used - spare > limit:
            present = self._after(room.make_room(stream.bench, messages, rates, spare)).transcript
            raise ModelError(self._too_long(present), f"{used - spare} > {limit} tokens")
        needed = max(used - limit * room.REFILL if used > limit else 0, 0 if isinstance(cut, str) else spare * cut)
        return self._after(room.make_room(stream.bench, messages, rates, needed))

    def _too_long(self, least: Transcript) -> Cause:
        """What is to blame when even the least that could be sent does not fit."""
        target = self.setting.model.target
        alone = self.gauge.estimate(replace(least, steps=[]), target)
        return "head_too_long" if alone > self.gauge.estimate(least, target) * 0.8 else "too_long"

    def _after(self, drop: Draft | None) -> Plan:
        bench = self.setting.stream.bench
        if drop and isinstance(drop.body, Drop):
            bench = without(bench, drop.body, drop.cites, self.setting.stream.ledger.tip.seq)
        transcript = transcribe(bench, self.setting.model.target.tools)
        return Plan(bench, transcript, tokens.size_of(transcript), drop)

    async def _send(self, plan: Plan, answer: Answer, emit: Emit) -> Draft:
        stream, model = self.setting.stream, self.setting.model
        body = render(plan.transcript, model.target)
        [*_, request] = stream.append(*self._record(plan, body))
        self._choice, began = ModelChoice(self.setting.role, model.target), time.monotonic()

        def usage(cause: Cause | None = None) -> Usage:
            used = answer.tokens
            begun = bool(cause and not answer.stop and (answer.pieces or answer.calls or answer.reasoning or used))
            return Usage(round((time.monotonic() - began) * 1000), used, model.cost(used), cause, begun=begun)

        try:
            await model.ask(body, answer)
            if not answer.text and not answer.wants_tools:
                raise ModelError("refused" if answer.stop == "refusal" else "empty", f"stop: {answer.stop}")
        except (ModelError, asyncio.CancelledError) as error:
            cause = error.cause if isinstance(error, ModelError) else "interrupted"
            stream.append(Draft(usage(cause), cites=(request.seq,)))
            raise
        if plan.drop:
            stream.stage(plan.drop)
        if truncated := self.gauge.seems_truncated(plan.transcript, model.target, plan.size, answer.tokens):
            emit(Words("notice.truncated"))
        self.gauge.learn(request, model.target, spent := replace(usage(), truncated=truncated))
        return Draft(spent, cites=(request.seq,))

    def _record(self, plan: Plan, body: bytes) -> list[Draft]:
        stream, target = self.setting.stream, self.setting.model.target
        assert stream.folded == stream.ledger.tip.seq, "a request must be the fold of the whole ledger"
        assert continues(stream.bench, self._asked), "the prefix may change only where an entry says why"
        self._asked = stream.bench
        spending.demand_room(self.setting, reserved := self.setting.model.most_cost(body))
        digest, estimate = requests.digest(plan.bench, body), self.gauge.rates(target).tokens(plan.size)
        made = ModelRequest(
            plan.bench.view,
            target.model,
            RENDERER,
            stream.folded,
            digest,
            plan.size,
            estimate,
            plan.mark,
            plan.errand,
            plan.purpose,
            reserved,
        )
        choice = ModelChoice(self.setting.role, target)
        changed = [] if choice == self._choice else [Draft(choice)]
        return [*changed, Draft(made, cites=plan.drop.cites if plan.drop else ())]


async def _pause(error: ModelError, retries: int, emit: Emit) -> None:
    """Wait before a retry, or raise the error if there is to be none."""
    if (pause := limits.pause_before_retry(error.cause, retries, error.retry_after)) is None:
        raise error
    emit(Words("notice.retrying", why=Words(f"cause.{error.cause}"), seconds=pause))
    await asyncio.sleep(pause)
