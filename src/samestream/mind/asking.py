"""Getting one answer: fit the bench to the window, record the request, send it, and retry within bounds."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import TypeAlias

from msgspec.structs import replace

from samestream.core import limits, room, tokens
from samestream.core.api import Delta, Progress, Restart, ToolUse
from samestream.core.entries import Cause, Draft, MemoryCommit, ModelChoice, ModelRequest, Size, Usage
from samestream.core.transcript import RENDERER, Transcript, transcribe
from samestream.mind import head, requests
from samestream.mind.gauge import Gauge
from samestream.mind.setting import Setting
from samestream.models.model import render
from samestream.models.wire import Answer, ModelError
from samestream.words import Words

Happening: TypeAlias = Delta | Restart | ToolUse | Progress | Words
Emit: TypeAlias = Callable[[Happening], None]


class Asker:
    """It lives as long as the resident."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.gauge = Gauge(setting.stream.ledger)
        self.answer = Answer()  # the one being read, for whoever interrupts it
        self._choice = setting.stream.ledger.latest_body(ModelChoice)

    async def ask(self, messages: Sequence[int], emit: Emit) -> Draft:
        """Fills `answer`. Gives the request's usage, for the caller to append together with what was said."""
        retries, overflows, ceiling, rewrote = 0, 0, None, False
        while True:
            self.answer = Answer(lambda text: emit(Delta(text)))
            try:
                await self.setting.model.prepare(emit)
                return await self._send(*self._fit(messages, ceiling, emit), emit)
            except ModelError as error:
                if self.answer.pieces:
                    emit(Restart())
                self.answer = Answer()
                if error.cause == "overflow":
                    overflows += 1
                    ceiling = self._after_overflow(messages, error, overflows)
                elif error.cause == "stale_thinking" and not rewrote:
                    head.rewrite(self.setting.stream)
                    rewrote = True
                elif (pause := limits.pause_before_retry(error.cause, retries, error.retry_after)) is not None:
                    retries += 1
                    emit(Words("notice.retrying", why=Words(f"cause.{error.cause}"), seconds=pause))
                    await asyncio.sleep(pause)
                else:
                    raise

    def _fit(self, messages: Sequence[int], ceiling: int | None, emit: Emit) -> tuple[Transcript, Size]:
        stream, target = self.setting.stream, self.setting.model.target
        limit = min(target.window - target.reserve, ceiling or target.window)
        while True:
            transcript = transcribe(stream.bench, target.tools)
            size = tokens.size_of(transcript)
            if (used := self.gauge.rates(target).tokens(size)) <= limit:
                return transcript, size
            if any(isinstance(row.entry.body, MemoryCommit) for row in stream.bench.rows):
                head.rewrite(stream)
            elif drop := room.make_room(stream.bench, messages, self.gauge.rates(target), used, limit):
                said = [row for row in stream.bench.rows if row.entry.kind in ("message", "reply")]
                stream.append(drop)
                emit(Words("notice.dropped", count=len({row.entry.seq for row in said}.intersection(drop.cites))))
            else:
                alone = self.gauge.estimate(replace(transcript, steps=[]), target)
                raise ModelError("head_too_long" if alone > limit * 0.9 else "too_long", f"{used} > {limit} tokens")

    def _after_overflow(self, messages: Sequence[int], error: ModelError, overflows: int) -> int:
        bench, target = self.setting.stream.bench, self.setting.model.target
        used = self.gauge.estimate(transcribe(bench, target.tools), target)
        ceiling = room.after_overflow(bench, messages, self.gauge.rates(target), used)
        if not ceiling or overflows > limits.OVERFLOWS:
            raise ModelError("too_long", error.detail) from error
        return ceiling

    async def _send(self, transcript: Transcript, size: Size, emit: Emit) -> Draft:
        stream, model = self.setting.stream, self.setting.model
        target = model.target
        if (choice := ModelChoice(self.setting.role, target)) != self._choice:
            stream.append(Draft(choice))
            self._choice = choice
        body, estimate = render(transcript, target), self.gauge.rates(target).tokens(size)
        digest, upto = requests.digest(stream.bench, body), stream.ledger.tip.seq
        [request] = stream.append(
            Draft(ModelRequest(stream.bench.view, target, RENDERER, upto, digest, size, estimate))
        )
        began = time.monotonic()

        def usage(cause: Cause | None = None) -> Usage:
            used = self.answer.tokens
            return Usage(round((time.monotonic() - began) * 1000), used, model.cost(used), cause)

        try:
            await model.ask(body, self.answer)
        except (ModelError, asyncio.CancelledError) as error:
            cause = error.cause if isinstance(error, ModelError) else "interrupted"
            stream.append(Draft(usage(cause), cites=(request.seq,)))
            raise
        spent = replace(usage(), truncated=self.gauge.seems_truncated(transcript, target, size, self.answer.tokens))
        if spent.truncated:
            emit(Words("notice.truncated"))
        self.gauge.learn(request, spent)
        return Draft(spent, cites=(request.seq,))
